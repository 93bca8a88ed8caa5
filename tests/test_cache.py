"""The cache never gives what the running source would not make."""

import os
import shutil
import subprocess
import sys

import pytest
from conftest import ROOT

from tdgammon import warming

KERNEL = "from tdgammon.constant import VALUE\nfrom tdgammon.jit import kernel\n@kernel\ndef get(): return VALUE"
TABLE = (
    "import numpy\nfrom tdgammon.cache import cached_array\nfrom tdgammon.constant import VALUE\n"
    "def compute(): return numpy.full(9999, VALUE)\ndef get(): return cached_array(compute).min()"
)
GET = "from tdgammon.user import get; print(get())"
EDIT = "open('tdgammon/constant.py', 'w').write('VALUE = 22')"


@pytest.fixture(params=[KERNEL, TABLE], ids=["kernel", "table"])
def run(request, tmp_path):
    """Run a script beside a copy of the package, which has one more cached function and the constant that it gives."""
    shutil.copytree(ROOT / "tdgammon", tmp_path / "tdgammon", ignore=shutil.ignore_patterns("*.npz", "__pycache__"))
    (tmp_path / "tdgammon" / "user.py").write_text(request.param)
    (tmp_path / "tdgammon" / "constant.py").write_text("VALUE = 1")
    options = {"cwd": tmp_path, "env": os.environ | {"NUMBA_CACHE_DIR": "cache"}}
    return lambda script: int(subprocess.check_output([sys.executable, "-B", "-c", script], **options))


@pytest.mark.parametrize("imported", ["user", "constant"])
def test_an_edit_after_the_import_does_not_file_old_code_as_new(run, imported):
    assert run(f"import tdgammon.{imported}; {EDIT}; {GET}") == 1
    assert run(GET) == 22


def test_an_entry_is_used_until_it_is_damaged_or_its_source_changes(run, tmp_path):
    assert run(GET) == 1
    entries = {path: (path.read_bytes(), path.stat().st_ino) for path in (tmp_path / "cache").glob("*/*")}
    assert run(GET) == 1 and entries and all(path.stat().st_ino == entries[path][1] for path in entries)
    for damage in lambda whole: whole[:20], lambda whole: whole[:300] + bytes(1000) + whole[1300:]:
        for path, (whole, _) in entries.items():
            path.write_bytes(damage(whole))
        assert run(GET) == 1 and all(path.read_bytes() != damage(entries[path][0]) for path in entries)
    (tmp_path / "tdgammon" / "constant.py").write_text("VALUE = 2")
    assert run(GET) == 2


def test_a_second_process_compiles_for_a_game_once():
    for job in warming.JOBS:
        warming._mark(job).unlink(missing_ok=True)
        assert warming._start(job).wait() == 0 and warming._start(job) is None
    script = (
        "import logging, tdgammon; logging.basicConfig(level='INFO');"
        "tdgammon.play(vs='master', cube=True, seed=0, tutor=True)"
    )
    typed = "hint\nroll\nhint\nwhy\nboard\n13/10\nresign backgammon\nyes\n"
    result = subprocess.run([sys.executable, "-c", script], input=typed, capture_output=True, encoding="utf-8")
    assert "You resign" in result.stdout and "Compiling" not in result.stderr


@pytest.mark.parametrize("cache", ["/dev/null/unwritable", "shared by two é"])
def test_two_processes_compile_at_once_with_or_without_a_cache(tmp_path, cache):
    script = "from tdgammon import Position; print(len(Position.start().legal_plays((3, 1))))"
    options = {"env": os.environ | {"NUMBA_CACHE_DIR": cache}, "cwd": tmp_path, "stdout": subprocess.PIPE}
    for count in 2, 1:
        processes = [subprocess.Popen([sys.executable, "-c", script], **options) for _ in range(count)]
        assert [process.communicate()[0] for process in processes] == [f"16{os.linesep}".encode()] * count
