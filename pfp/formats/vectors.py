"""One vector a protein.

- `.npz` with the arrays `ids` and `embeddings`.
- `.npy`, beside `NAME_ids.npy` or `NAME_ids.txt` (for `train_embeds.npy` also `train_ids.npy`).
- HDF5 with one dataset a protein. UniProt names it by the id, and bio_embeddings keeps that in `original_id`.
- A table of an id and numbers, as text with or without a header, or as Parquet, where the numbers may be one list.
"""

from __future__ import annotations

import re
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from pfp.errors import InputError, ProgramError
from pfp.formats.cells import is_number
from pfp.formats.grid import Grid, Opening
from pfp.formats.layout import ColumnNames
from pfp.formats.parquet import is_parquet, parquet_titles
from pfp.formats.text import head, plain_suffix, read_text
from pfp.formats.wide import ID_NAMES, id_places, open_wide, read_wide, read_wide_parquet

_OTHER_KINDS = {
    **dict.fromkeys((".pt", ".pth", ".ckpt", ".bin"), "a PyTorch file"),
    **dict.fromkeys((".pkl", ".pickle", ".joblib"), "a Python pickle"),
    **dict.fromkeys((".feather", ".arrow"), "an Arrow file"),
    **dict.fromkeys((".rds", ".rdata"), "an R file"),
    **{".safetensors": "a safetensors file", ".json": "JSON", ".mat": "a MATLAB file", ".h5ad": "an AnnData file"},
}
SUFFIXES = (".npz", ".npy", ".h5", ".hdf5", ".csv", ".tsv", ".txt", ".parquet", ".pq", *_OTHER_KINDS)
_KINDS = "save the embeddings as .npz with the arrays ids and embeddings, or as .npy, HDF5, CSV or Parquet"


def read_vectors(path: Path, columns: ColumnNames | None = None) -> tuple[list[str], np.ndarray]:
    """The ids, and a row for each."""
    if kind := _OTHER_KINDS.get(plain_suffix(path)):
        raise InputError.at(path, f"this is {kind}; {_KINDS}")
    with path.open("rb") as file:
        start = file.read(8)
    readers = {b"PK": _read_npz, b"\x93NUMPY": _read_npy, b"\x89HDF": _read_hdf5}
    reader = next((reader for magic, reader in readers.items() if start.startswith(magic)), None)
    try:
        ids, vectors = reader(path) if reader else _read_table(path, columns or ColumnNames())
    except InputError:
        raise
    except (OSError, ValueError, KeyError, EOFError, TypeError, BadZipFile) as error:
        raise InputError.at(path, f"it is damaged, or holds something else; {_KINDS}") from error
    if vectors.ndim != 2 or len(vectors) != len(ids) or vectors.dtype.kind not in "fiu" or not vectors.size:
        raise InputError.at(path, f"expected {len(ids):,} rows of numbers, one an id, not the shape {vectors.shape}")
    return ids, vectors


def _read_npz(path: Path) -> tuple[list[str], np.ndarray]:
    with np.load(path) as archive:
        if not {"ids", "embeddings"} <= set(archive.files):
            raise InputError.at(path, f"this zip file holds {', '.join(archive.files[:3])}; {_KINDS}")
        return archive["ids"].astype(str).tolist(), archive["embeddings"]


def _read_npy(path: Path) -> tuple[list[str], np.ndarray]:
    stems = (path.stem, re.sub(r"_embed\w*$", "", path.stem))
    for ids in (path.with_name(f"{stem}_ids{suffix}") for stem in stems for suffix in (".npy", ".txt")):
        if ids.is_file():
            names = read_text(ids).split() if ids.suffix == ".txt" else np.load(ids).astype(str).tolist()
            return names, np.load(path, mmap_mode="r")
    raise InputError.at(path, f"its ids are missing; put them in {path.stem}_ids.txt, one a line")


def _read_hdf5(path: Path) -> tuple[list[str], np.ndarray]:
    try:
        import h5py
    except ImportError as error:
        raise ProgramError(f"reading {path} needs h5py; run: pip install h5py") from error
    ids, vectors = [], []
    with h5py.File(path) as file:
        for name, dataset in file.items():
            if not isinstance(dataset, h5py.Dataset) or len(dataset.shape) != 1:
                advice = "give one vector a protein, as in bio_embeddings' reduced_embeddings_file.h5"
                raise InputError.at(path, f"{name} is not one vector, and may be one a residue; {advice}")
            given = dataset.attrs.get("original_id", name)
            ids.append((given.decode() if isinstance(given, bytes) else str(given)).split()[0])
            vectors.append(dataset[()])
    return ids, np.stack(vectors)


def _read_table(path: Path, columns: ColumnNames) -> tuple[list[str], np.ndarray]:
    if is_parquet(path):
        titles = parquet_titles(path)
        table = read_wide_parquet(path, titles, _id_places(titles, columns))
    elif head(path)[0].startswith(">"):
        raise InputError.at(path, f"this is FASTA; name an ESM-2 model to embed it with, or {_KINDS}")
    else:
        titles, grid = open_wide(Opening(path), ID_NAMES)
        is_row = any(map(is_number, titles[1:])) and titles[1:3] not in (["0", "1"], ["1", "2"])
        if is_row and not _id_places(titles, columns):
            titles = ["id", *map(str, range(1, len(titles)))]
            grid = Grid(path, grid.separator, grid.first_line - 1, grid.width, full_comments="keep")
        table = read_wide(grid, titles, _id_places(titles, columns))
    place = columns.one(path, "protein", ID_NAMES, table.titles)
    if place is None and len(table.text) != 1:
        raise InputError.at(path, "no column is named protein or id; name it with columns.protein")
    ids = table.text[min(table.text) if place is None else place]
    return ids.fill_null("").to_list(), np.delete(table.values, list(table.text), axis=1)


def _id_places(titles: list[str], columns: ColumnNames) -> list[int]:
    return sorted({*id_places(titles), *columns.places("protein", (), titles)})
