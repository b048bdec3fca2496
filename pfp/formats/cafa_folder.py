"""A CAFA's data as they are downloaded, found by the files' names at any depth.

Kaggle's has `Train/` with `train_sequences.fasta`, `train_terms.tsv`, `train_taxonomy.tsv` and `go-basic.obo`, and
`testsuperset.fasta` in `Test/` or `Test (Targets)/`. A release of LAFA's has the first three beside
`go-basic-DATE.obo`, `test_sequences.fasta` and `goa_uniprot_sprot.gaf.RELEASE.gz`.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

from pfp.errors import InputError

_NAMES = {
    "sequences": r"train_sequences\.fa(sta)?",
    "annotations": r"train_terms\.tsv",
    "ontology": r"go(-basic)?(-[\d-]+)?\.obo",
    "taxa": r"train_taxonomy\.tsv",
    "targets": r"(testsuperset|test_sequences)\.fa(sta)?",
    "goa": r"goa_uniprot\w*\.gaf(\.\d+)?",
}


@dataclass(frozen=True)
class CafaFolder:
    """A file that it lacks is None."""

    sequences: Path | None = None
    annotations: Path | None = None
    ontology: Path | None = None
    taxa: Path | None = None
    targets: Path | None = None
    goa: Path | None = None


def read_cafa_folder(folder: Path) -> CafaFolder:
    if not folder.is_dir():
        raise InputError.at(folder, "this is no folder; unpack the download, and give its folder")
    files = sorted(path for path in folder.rglob("*") if path.is_file() and not _is_hidden(path.relative_to(folder)))
    found = {}
    for role, name in _NAMES.items():
        named = [path for path in files if re.fullmatch(rf"{name}(\.(gz|bz2|xz|zst))?", path.name, re.IGNORECASE)]
        # A file may lie beside what it was unpacked from.
        named = [path for path in named if path.with_suffix("") not in named]
        if len(named) > 1:
            both = " and ".join(str(path.relative_to(folder)) for path in named[:2])
            raise InputError.at(folder, f"it holds both {both}; give the folder of one release")
        found[role] = named[0] if named else None
    return CafaFolder(**found)


def _is_hidden(path: Path) -> bool:
    return any(part.startswith(".") for part in path.parts)
