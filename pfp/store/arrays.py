"""Named arrays and JSON in one safetensors file, with a checksum. Reading maps the file and runs no code."""

from __future__ import annotations

import json
import zlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import save
from scipy import sparse

from pfp.errors import InputError
from pfp.store.atomic import write_bytes

# Longer notes are kept as an array of this name.
_LONGEST_NOTES, _NOTES = 1 << 20, "(notes)"


@dataclass
class Bundle:
    arrays: dict[str, np.ndarray] = field(default_factory=dict)
    notes: dict[str, Any] = field(default_factory=dict)
    _checked: dict[str, sparse.csr_array] = field(default_factory=dict, init=False, repr=False, compare=False)

    def put_sparse(self, name: str, matrix: sparse.csr_array) -> Bundle:
        parts = {"data": matrix.data, "indices": matrix.indices, "indptr": matrix.indptr}
        self.arrays |= {f"{name}.{part}": values for part, values in parts.items()}
        self.notes[f"{name}.shape"] = [int(size) for size in matrix.shape]
        self._checked.pop(name, None)
        return self

    def sparse(self, name: str) -> sparse.csr_array:
        if name not in self._checked:
            parts = tuple(self.arrays[f"{name}.{part}"] for part in ("data", "indices", "indptr"))
            matrix = sparse.csr_array(parts, shape=tuple(self.notes[f"{name}.shape"]))
            # scipy trusts indices, and a model may come from anyone.
            matrix.check_format(full_check=True)
            self._checked[name] = matrix
        return self._checked[name]


def _checksum(arrays: dict[str, np.ndarray], notes: str) -> str:
    total = zlib.crc32(notes.encode())
    for name, array in sorted(arrays.items()):
        total = zlib.crc32(array.ravel().view(np.uint8).data, zlib.crc32(f"{name}{array.shape}".encode(), total))
    return str(total)


def write_bundle(path: Path, bundle: Bundle) -> None:
    arrays = {name: np.ascontiguousarray(array) for name, array in bundle.arrays.items()}
    notes = json.dumps(bundle.notes)
    # The header may not pass 100 MB.
    if len(notes) > _LONGEST_NOTES:
        arrays[_NOTES], notes = np.frombuffer(notes.encode(), np.uint8), "null"
    write_bytes(path, save(arrays, {"notes": notes, "crc32": _checksum(arrays, notes)}))


def read_bundle(path: Path) -> Bundle:
    """The arrays are read-only views of the file, so processes share their memory."""
    try:
        content = np.asarray(np.memmap(path, mode="r"))
        start = 8 + int(content[:8].view("<u8")[0])
        header = json.loads(content[8:start].tobytes())
        metadata = header.pop("__metadata__")
        arrays = {name: _view(content[start:], entry) for name, entry in header.items()}
        if _checksum(arrays, metadata["notes"]) != metadata["crc32"]:
            raise ValueError("wrong checksum")
        notes = json.loads(arrays.pop(_NOTES).tobytes() if _NOTES in arrays else metadata["notes"])
        return Bundle(arrays, notes)
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError.at(path, "the file is missing or damaged; copy it again") from error


def _view(content: np.ndarray, entry: dict[str, Any]) -> np.ndarray:
    kind = entry["dtype"]
    dtype = "?" if kind == "BOOL" else f"<{kind[0].lower()}{int(kind[1:]) // 8}"
    return content[slice(*entry["data_offsets"])].view(dtype).reshape(entry["shape"])
