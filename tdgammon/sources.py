"""Fingerprints of the source that this process is running, which name what the cache keeps.

A file can be edited or upgraded after it was imported, and then no longer says what is running. So the package notes
the state of its files before it imports any of them, and a file that has changed since has no fingerprint.
"""

import hashlib
import os
import re
import sys
from contextlib import suppress
from functools import cache
from glob import glob

_IMPORT = re.compile(rb"^from (tdgammon[\w.]*) import", re.MULTILINE)
_PACKAGE = os.path.dirname(__file__)


def _stamp(path: str) -> tuple[int, ...] | None:
    with suppress(OSError):
        status = os.stat(path)
        return status.st_mtime_ns, status.st_ctime_ns, status.st_size
    return None


_first_stamps = {
    path: _stamp(path)
    for path in (os.path.join(_PACKAGE, name) for name in glob("**/*.py", root_dir=_PACKAGE, recursive=True))
}


def package_stamps() -> str:
    """It changes whenever one of the package's files does."""
    return str(sorted(_first_stamps.items()))


def _path(module: str) -> str:
    return str(getattr(sys.modules.get(module), "__file__", ""))


def note_source(module: str) -> None:
    """Note the state of a module that is being imported, in case it lies outside the package."""
    if (path := _path(module)) not in _first_stamps:
        _first_stamps[path] = _stamp(path)


@cache
def _read(path: str) -> tuple[bytes, list[str]]:
    with open(path, "rb") as file:
        source = file.read()
    return hashlib.sha256(source).digest(), [name.decode() for name in _IMPORT.findall(source)]


def fingerprint(module: str) -> str | None:
    """A hash of a module's source and of all ours that it imports from, or None if any has changed or is gone."""
    modules, hashed = [module], hashlib.sha256()
    for path in map(_path, modules):
        try:
            digest, imported = _read(path)
        except OSError:
            return None
        if path not in _first_stamps or _stamp(path) != _first_stamps[path]:
            return None
        hashed.update(digest)
        modules += [name for name in dict.fromkeys(imported) if name not in modules]
    return hashed.hexdigest()
