"""What takes long to make is kept on disk, under the fingerprint of the source that made it and with a checksum."""

import hashlib
import io
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tdgammon.files import cache_folder, replacing
from tdgammon.sources import fingerprint

_CHECKSUM_BYTES = 4


def _entry(maker: Callable[..., Any], variant: str) -> Path | None:
    if (source := fingerprint(maker.__module__)) is None:
        return None
    key = hashlib.sha256(f"{source}{maker.__qualname__}{variant}".encode()).hexdigest()
    return cache_folder() / f"{maker.__name__}-{key[:24]}"


def _checksum(entry: Path, content: bytes) -> bytes:
    return zlib.crc32(content, zlib.crc32(entry.name.encode())).to_bytes(_CHECKSUM_BYTES)


def fetch(maker: Callable[..., Any], variant: str = "") -> bytes | None:
    """What was stored for this function, if it is there and whole."""
    if entry := _entry(maker, variant):
        with suppress(OSError), entry.open("rb", buffering=0) as file:
            checksum, content = file.read(_CHECKSUM_BYTES), file.read()
            if checksum == _checksum(entry, content):
                return content
    return None


def store(maker: Callable[..., Any], content: bytes, variant: str = "") -> None:
    """A read-only home or a full disk costs only the time to make the content again."""
    if entry := _entry(maker, variant):
        with suppress(OSError):
            entry.parent.mkdir(parents=True, exist_ok=True)
            with replacing(entry, durable=False) as file:
                file.writelines([_checksum(entry, content), content])


def cached_array(compute: Callable[[], NDArray[Any]]) -> NDArray[Any]:
    """The result of one of our module-level functions, computed only if the cache lacks it. Each call reads anew."""
    if stored := fetch(compute):
        return np.load(io.BytesIO(stored), allow_pickle=False)
    np.save(packed := io.BytesIO(), array := compute(), allow_pickle=False)
    store(compute, packed.getvalue())
    return array
