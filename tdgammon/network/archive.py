"""Networks in files: an `.npz` of named arrays with JSON metadata, read without pickle and checked before use."""

import io
import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import Any, BinaryIO, get_type_hints

import numpy as np
from numpy.lib import format as npy

from tdgammon.errors import CheckpointError
from tdgammon.files import replacing
from tdgammon.network.model import Network
from tdgammon.vectors import Array

FORMAT_VERSION = 1
MAX_UNPACKED_BYTES = 64 * 2**20
_PACKINGS = zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED

Metadata = dict[str, Any]


class _Entries(dict[str, Any]):
    """Part of a file. An entry that it lacks is the file's fault, where a KeyError would be ours."""

    def __missing__(self, name: str) -> Any:
        raise ValueError(f"it lacks {name!r}")


def write_archive(
    path: Path,
    kind: str,
    metadata: Metadata,
    networks: Mapping[str, Network],
    arrays: Mapping[str, Array] | None = None,
) -> None:
    """Save atomically. Layer k of the network `name` becomes the array `name.k`, with the biases as its last row."""
    shapes = {name: {"sizes": network.sizes, "units": network.units} for name, network in networks.items()}
    text = json.dumps({"format": f"tdgammon {kind}", "version": FORMAT_VERSION, "networks": shapes, **metadata})
    contents: dict[str, Any] = {"metadata": np.array(text), **(arrays or {})}
    for name, network in networks.items():
        contents |= {f"{name}.{layer}": matrix for layer, matrix in enumerate(network.matrices())}
    # Packed in memory first, because older numpy leaves a half-written zip open when the disk fills.
    np.savez(packed := io.BytesIO(), **contents)
    with replacing(path) as file:
        file.write(packed.getbuffer())


def restore(into: Array, stored: Array) -> None:
    """Copy a stored array over the live one that it must match."""
    if stored.shape != into.shape or stored.dtype != into.dtype:
        raise ValueError(f"an array is {stored.dtype} {stored.shape} where {into.dtype} {into.shape} belongs")
    if not np.isfinite(stored).all():
        raise ValueError("some of its numbers are not finite")
    into[...] = stored


def of_kind(kind: type, value: Any) -> Any:
    """Return a part of the metadata if it is of this kind."""
    if not isinstance(value, kind):
        raise ValueError(f"its metadata has {value!r:.40} where a {kind.__name__} belongs")
    return value


def record[Record](kind: type[Record], values: Any) -> Record:
    """A dataclass from the part of the metadata that has its fields."""
    if odd := of_kind(dict, values).keys() ^ get_type_hints(kind).keys():
        raise ValueError(f"its {kind.__name__.lower()} should {'not ' * (min(odd) in values)}have {min(odd)!r}")
    return kind(**values)


def _read_arrays(content: BinaryIO, max_bytes: int) -> dict[str, Array]:
    """Every array. All the ways in which zipfile and numpy report damage become a ValueError."""
    if not zipfile.is_zipfile(content):
        raise ValueError("it is cut off, or not an .npz file")
    try:
        with zipfile.ZipFile(content) as archive:
            if sum(member.file_size for member in archive.infolist()) > max_bytes:
                raise ValueError(f"it unpacks to more than the limit of {max_bytes >> 20} MB")
            if any(each.header_offset < 0 or each.compress_type not in _PACKINGS for each in archive.infolist()):
                raise ValueError("its list of contents is damaged")
            names = [name for name in archive.namelist() if name.endswith(".npy")]
            return {name.removesuffix(".npy"): _read_array(archive.read(name)) for name in names}
    # zipfile raises RuntimeError for a flag that asks for a password or for a feature that it lacks.
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise ValueError(str(error) or "it is cut off") from None


def _read_array(content: bytes) -> Array:
    """A read-only view of an `.npy` file's bytes, so that a header cannot claim more memory than the file has."""
    file = io.BytesIO(content)
    read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    try:
        shape, fortran_order, dtype = read_header(file)
    except SyntaxError, TokenError, TypeError:
        raise ValueError("an array's header is damaged") from None
    if dtype.hasobject:
        raise ValueError("it holds pickled objects, which are never loaded (allow_pickle is off)")
    return np.frombuffer(content, dtype, offset=file.tell()).reshape(shape, order="F" if fortran_order else "C")


def _read_networks(metadata: Metadata, arrays: Mapping[str, Array]) -> dict[str, Network]:
    networks = {}
    for name, shape in of_kind(dict, metadata["networks"]).items():
        networks[name] = Network(of_kind(list, of_kind(dict, shape)["sizes"]), of_kind(list, shape["units"]))
        for layer, matrix in enumerate(networks[name].matrices()):
            restore(matrix, arrays[f"{name}.{layer}"])
    return networks


@contextmanager
def read_archive(
    path: Path, kind: str, max_bytes: int = MAX_UNPACKED_BYTES
) -> Iterator[tuple[Metadata, dict[str, Network], Mapping[str, Array]]]:
    """Open a file as (metadata, networks, arrays). A missing entry or a ValueError in the block is the file's fault."""
    if not path.is_file():
        raise CheckpointError(f"there is no {kind} file at {path}")
    try:
        with path.open("rb") as file:
            arrays = _Entries(_read_arrays(file, max_bytes))
        metadata = json.loads(str(arrays.get("metadata", "{}")), object_hook=_Entries)
        if not isinstance(metadata, dict) or metadata.get("format") != f"tdgammon {kind}":
            raise ValueError("it is some other kind of .npz file")
        if metadata["version"] != FORMAT_VERSION:
            raise ValueError(f"it has format version {metadata['version']!r}, so it needs a newer tdgammon")
        yield metadata, _Entries(_read_networks(metadata, arrays)), arrays
    except (ValueError, RecursionError) as error:  # The second is for JSON that is nested too deeply.
        raise CheckpointError(f"{path} is not a usable tdgammon {kind}: {error}") from None
