"""Downloading the ontology, annotations, a proteome or a training set, and checking what came."""

from __future__ import annotations

import logging
from collections import deque
from collections.abc import Callable
from pathlib import Path

from pfp.data.ontology import Ontology
from pfp.errors import StorageError, require_choice
from pfp.external import sites
from pfp.external.downloads import NotFound, Refusal, download
from pfp.formats.fasta import read_fasta
from pfp.formats.taxdump import read_taxdump
from pfp.formats.text import blocks, head, is_blank
from pfp.workflows import training_set
from pfp.workflows.progress import Progress, no_progress

log = logging.getLogger(__name__)


def _check_ontology(path: Path) -> None:
    Ontology.load(path)


def _check_taxonomy(path: Path) -> None:
    read_taxdump(path)


def _check_text(path: Path) -> None:
    """Reading a compressed file to its end checks its sum."""
    head(path)
    deque(blocks(path), maxlen=0)


def _check_proteome(path: Path) -> None:
    if is_blank(path):
        advice = "check the id, and whether it has moved to UniParc: uniprot.org/proteomes then offers its FASTA"
        raise Refusal(f"UniProtKB has no protein of this proteome; {advice}")
    deque(read_fasta(path), maxlen=0)


_SINGLE_FILES = {
    "ontology": (sites.ONTOLOGY, _check_ontology),
    "goa": (sites.GOA, _check_text),
    "proteome": (sites.PROTEOME, _check_proteome),
}


def locate(what: str, name: str | None) -> sites.Published:
    """The main file of what is asked for."""
    require_choice("what", what, [*_SINGLE_FILES, "training"])
    return (sites.SWISSPROT if what == "training" else _SINGLE_FILES[what][0]).named(what, name)


def fetch(
    what: str, name: str | None, url: str | None, out: Path, progress: Progress = no_progress, needs_all: bool = False
) -> None:
    """`url` replaces the main file's address. The other files of a training set must then lie beside it.

    Such a mirror may lack the taxonomy and the constraints, unless the caller `needs_all`.
    """
    main = locate(what, name)
    if what != "training":
        _fetch(url or main.url, out / main.file, _SINGLE_FILES[what][1], progress)
        return
    present = [file for file in training_set.FILES if (out / file).exists()]
    if present and not (out / main.file).exists():
        raise StorageError(f"{out / present[0]} is already there; choose another out=")
    # The small files come first, so that a site that refuses one costs no long wait.
    _fetch(_address(sites.ONTOLOGY, url), out / sites.ONTOLOGY.file, _check_ontology, progress)
    try:
        _fetch(_address(sites.TAXONOMY, url), out / sites.TAXONOMY.file, _check_taxonomy, progress)
        for each in sites.CONSTRAINTS:
            _fetch(_address(each, url), out / training_set.CONSTRAINTS / each.file, _check_text, progress)
    except NotFound as error:
        if url is None or needs_all:
            raise
        log.info(f"Going on without the taxonomy or the constraints: {str(error).partition(';')[0]}.")
    _fetch(url or main.url, out / main.file, _check_text, progress)
    if len(present) == len(training_set.FILES):
        log.info(f"Kept {', '.join(present)}, which were already in {out}; delete them to make them anew.")
        return
    count = training_set.assemble(out / main.file, out)
    log.info(f"Wrote {', '.join(training_set.FILES)} for {count:,} proteins in {out}")


def _address(published: sites.Published, mirrored: str | None) -> str:
    return f"{mirrored.rpartition('/')[0]}/{published.file}" if mirrored else published.url


def _fetch(url: str, path: Path, check: Callable[[Path], None], progress: Progress) -> None:
    if path.exists():
        log.info(f"Kept {path}, which was already there; delete it to fetch it anew.")
        return
    shares = [0.0]
    with progress(path.name, lambda: shares[-1]):
        download(url, path, check, shares.append)
    log.info(f"Wrote {path}")
