"""A vector for each protein, from a file or from a language model."""

from __future__ import annotations

import logging
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from hashlib import blake2b
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from pfp.data.ids import refuse_repeats
from pfp.errors import InputError
from pfp.evidence.base import Evidence, Request
from pfp.external.esm import MAX_RESIDUES, Esm
from pfp.external.jobs import Job, Runner
from pfp.formats.vectors import read_vectors
from pfp.store.arrays import Bundle
from pfp.store.cache import Cache
from pfp.store.digest import digest, file_digest

log = logging.getLogger(__name__)

SAVE_EVERY = 1024


@dataclass
class Embeddings(Evidence):
    """`vectors` has a row for each protein that has one, and only for those."""

    kind = "embeddings"
    is_kept = True

    vectors: np.ndarray

    @classmethod
    def load(cls, path: Path, request: Request) -> Self:
        names, vectors = read_vectors(path, request.columns)
        ids = pl.Series(names, dtype=pl.String)
        refuse_repeats(path, ids, vectors, "embeddings")
        places = request.matcher.places_in(path, ids, "embeddings")
        found = np.asarray(vectors[places[places >= 0]], np.float16 if vectors.dtype == np.float16 else np.float32)
        if not (is_finite := np.isfinite(found).all(axis=1)).all():
            protein = ids[int(places[places >= 0][is_finite.argmin()])]
            raise InputError.at(path, f"the embedding of {protein} is not finite; compute it again")
        return cls(places >= 0, found)

    def at(self, rows: np.ndarray) -> np.ndarray:
        """The vectors of proteins that have one, as float32."""
        return self.vectors[self.mask.cumsum()[rows] - 1].astype(np.float32, copy=False)

    def take(self, rows: np.ndarray) -> Embeddings:
        return Embeddings(self.mask[rows], self.at(rows[self.mask[rows]]))


@dataclass
class Embedder:
    """Vectors from a language model. Each is kept in the cache under its sequence, and saved as work goes on."""

    name: str
    cache: Cache
    runner: Runner

    @cached_property
    def _folder(self) -> str:
        files = sorted(Path(self.name).glob("*.safetensors")) if Path(self.name).is_dir() else []
        return f"embeddings/{digest(list(map(file_digest, files)) or self.name)}"

    def _saved(self, wanted: set[bytes]) -> dict[bytes, np.ndarray]:
        found: dict[bytes, np.ndarray] = {}
        for path in sorted((self.cache.root / self._folder).glob("*.safetensors")):
            if block := self.cache.load(f"{self._folder}/{path.stem}"):
                pairs = zip(map(bytes, block.arrays["keys"]), block.arrays["vectors"], strict=True)
                found |= {key: vector for key, vector in pairs if key in wanted}
        return found

    def of(self, proteins: pl.DataFrame) -> Embeddings:
        sequences = proteins["sequence"].str.head(MAX_RESIDUES).to_list()
        keys = [blake2b(sequence.encode(), digest_size=16).digest() for sequence in sequences]
        vectors = self._saved(set(keys))
        missing = {key: sequence for key, sequence in zip(keys, sequences, strict=True) if key not in vectors}
        if missing:
            log.info(f"Embedding {len(missing):,} sequences with {self.name}.")
            self.runner.run("Embedding", self._jobs(missing))
            vectors = self._saved(set(keys))
        stacked = np.stack([vectors[key] for key in keys]) if keys else np.empty((0, 0), np.float32)
        return Embeddings(np.ones(len(keys), dtype=bool), stacked)

    def _jobs(self, missing: dict[bytes, str]) -> list[Job]:
        order, jobs = sorted(missing, key=lambda key: len(missing[key])), []
        for piece in self.runner.pieces(len(order), SAVE_EVERY):
            chunk = {order[place]: missing[order[place]] for place in piece}
            entry = f"{self._folder}/{digest(b''.join(chunk).hex())}"
            # What stands under this name is damaged, or its sequences would not be missing.
            self.cache.path(entry).unlink(missing_ok=True)
            embed = partial(_embed, self.name, self.runner.threads, chunk, self.cache, entry)
            jobs.append(Job(embed, self.cache.path(entry).exists))
        return jobs


def _embed(name: str, threads: int, sequences: dict[bytes, str], cache: Cache, entry: str) -> None:
    keys = np.frombuffer(b"".join(sequences), np.uint8).reshape(len(sequences), -1)
    cache.save(entry, Bundle({"keys": keys, "vectors": _language_model(name, threads).embed(list(sequences.values()))}))


@lru_cache(1)
def _language_model(name: str, threads: int) -> Esm:
    return Esm(name, threads)
