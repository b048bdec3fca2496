"""Protein embeddings, from a file or from a language model."""

from __future__ import annotations

import logging
from functools import cached_property
from hashlib import blake2b
from pathlib import Path

import numpy as np
import polars as pl

from pfp.data.ids import IdMatcher, refuse_repeats
from pfp.errors import InputError
from pfp.external.esm import MAX_RESIDUES, Esm
from pfp.formats.layout import ColumnNames
from pfp.formats.vectors import read_vectors
from pfp.store.arrays import Bundle
from pfp.store.cache import Cache
from pfp.store.digest import digest, file_digest

log = logging.getLogger(__name__)

SAVE_EVERY = 1024


class VectorFile:
    """The vectors of a file, looked up by protein."""

    def __init__(self, path: Path, columns: ColumnNames | None = None, id_map: pl.DataFrame | None = None) -> None:
        ids, self.vectors = read_vectors(path, columns)
        self.path, self.ids, self.id_map = path, pl.Series(ids, dtype=pl.String), id_map
        refuse_repeats(path, self.ids, self.vectors, "embeddings")

    def of(self, proteins: pl.DataFrame) -> np.ndarray:
        matcher = IdMatcher(proteins, self.id_map)
        places = matcher.require_all(self.path, matcher.places_in(self.path, self.ids, "embeddings"), "embedding")
        vectors = self.vectors[places].astype(np.float32)
        if not np.isfinite(vectors).all():
            protein = proteins["id"][int(np.isfinite(vectors).all(axis=1).argmin())]
            raise InputError.at(self.path, f"the embedding of {protein} is not finite; compute it again")
        return vectors


class Embedder:
    """Vectors from a language model. Each is kept in the cache under its sequence, and saved as work goes on."""

    def __init__(self, name: str, cache: Cache, threads: int) -> None:
        self.name, self.cache, self.threads = name, cache, threads
        files = sorted(Path(name).glob("*.safetensors")) if Path(name).is_dir() else []
        self.folder = f"embeddings/{digest(list(map(file_digest, files)) or name)}"
        self._saved: dict[bytes, np.ndarray] = {}
        for path in sorted((cache.root / self.folder).glob("*.safetensors")):
            if block := cache.load(f"{self.folder}/{path.stem}"):
                self._remember(block)

    @cached_property
    def _model(self) -> Esm:
        return Esm(self.name, self.threads)

    def _remember(self, block: Bundle) -> None:
        self._saved.update(zip(map(bytes, block.arrays["keys"]), block.arrays["vectors"], strict=True))

    def of(self, proteins: pl.DataFrame) -> np.ndarray:
        sequences = proteins["sequence"].str.head(MAX_RESIDUES).to_list()
        keys = [blake2b(sequence.encode(), digest_size=16).digest() for sequence in sequences]
        missing = {key: sequence for key, sequence in zip(keys, sequences, strict=True) if key not in self._saved}
        order = sorted(missing, key=lambda key: len(missing[key]))
        for start in range(0, len(order), SAVE_EVERY):
            if len(order) > SAVE_EVERY:
                log.info(f"Embedding with {self.name}: {start:,} of {len(order):,} sequences done.")
            chunk = order[start : start + SAVE_EVERY]
            names = np.frombuffer(b"".join(chunk), np.uint8).reshape(len(chunk), -1)
            block = Bundle({"keys": names, "vectors": self._model.embed([missing[key] for key in chunk])})
            self.cache.save(f"{self.folder}/{digest(names)}", block)
            self._remember(block)
        return np.stack([self._saved[key] for key in keys])
