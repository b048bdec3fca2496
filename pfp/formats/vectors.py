"""One vector a protein.

- `.npz` with the arrays `ids` and `embeddings`.
- `.npy`, beside `NAME_ids.npy` or `NAME_ids.txt` (for `train_embeds.npy` also `train_ids.npy`).
- `.h5` with one dataset a protein, as UniProt publishes them.
"""

from __future__ import annotations

import re
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from pfp.errors import InputError, ProgramError
from pfp.formats.text import read_text

SUFFIXES = (".npz", ".npy", ".h5", ".hdf5")


def read_vectors(path: Path) -> tuple[list[str], np.ndarray]:
    reader = {".npz": _read_npz, ".npy": _read_npy}.get(path.suffix.lower(), _read_hdf5)
    try:
        ids, vectors = reader(path)
    except InputError:
        raise
    except (OSError, ValueError, KeyError, EOFError, TypeError, BadZipFile) as error:
        raise InputError.at(
            path, "expected .npz with the text array ids and the array embeddings, .npy, or per-protein HDF5"
        ) from error
    if vectors.ndim != 2 or len(vectors) != len(ids) or vectors.dtype.kind not in "fiu":
        raise InputError.at(path, f"expected {len(ids):,} rows of numbers, one an id, not the shape {vectors.shape}")
    return ids, vectors


def _read_npz(path: Path) -> tuple[list[str], np.ndarray]:
    with np.load(path) as archive:
        return archive["ids"].astype(str).tolist(), archive["embeddings"]


def _read_npy(path: Path) -> tuple[list[str], np.ndarray]:
    stems = (path.stem, re.sub(r"_embed\w*$", "", path.stem))
    for ids in (path.with_name(f"{stem}_ids{suffix}") for stem in stems for suffix in (".npy", ".txt")):
        if ids.is_file():
            text = ids.suffix == ".txt"
            names = read_text(ids).split() if text else np.load(ids).astype(str).tolist()
            return names, np.load(path, mmap_mode="r")
    raise InputError.at(path, f"its ids are missing; put them in {path.stem}_ids.txt, one a line")


def _read_hdf5(path: Path) -> tuple[list[str], np.ndarray]:
    try:
        import h5py
    except ImportError as error:
        raise ProgramError(f"reading {path} needs h5py; run: pip install h5py") from error
    with h5py.File(path) as file:
        return list(file), np.stack([dataset[()] for dataset in file.values()])
