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
from pfp.external.esm import MAX_RESIDUES, Esm, full_name
from pfp.external.jobs import Job, Runner
from pfp.formats.vectors import read_vectors
from pfp.store.arrays import Bundle
from pfp.store.cache import Cache
from pfp.store.digest import digest, file_digest

log = logging.getLogger(__name__)

SAVE_EVERY = 1024
# A model keeps no more dimensions than ESM-2 35M has.
WIDEST = 480


def principal_axes(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A mean, axes and rising variances: `(vectors - mean) @ axes` are the components of the standardised columns."""
    vectors = vectors.astype(np.float32, copy=False)
    mean = vectors.mean(axis=0, dtype=np.float64).astype(np.float32)
    scale = vectors.std(axis=0) + np.float32(1e-6)
    standard = (vectors - mean) / scale
    variances, axes = np.linalg.eigh((standard.T @ standard).astype(np.float64) / len(vectors))
    return mean, axes / scale[:, None], variances


@dataclass
class Embeddings(Evidence):
    """`vectors` has a row for each protein that has one, and only for those.

    If they were narrowed, the `projection` has the mean that was taken off, and then a row for each component.
    """

    kind = "embeddings"
    is_kept = True

    vectors: np.ndarray
    projection: np.ndarray | None = None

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
        return Embeddings(self.mask[rows], self.at(rows[self.mask[rows]]), self.projection)

    @property
    def width(self) -> int:
        """Before any narrowing."""
        return self.vectors.shape[1] if self.projection is None else self.projection.shape[1]

    def narrowed(self) -> Embeddings:
        """If they are wider than WIDEST, so many leading principal components, in half precision."""
        if self.width <= WIDEST:
            return self
        mean, axes, _ = principal_axes(self.vectors[:: 1 + len(self.vectors) // 50_000])
        return self.projected(np.vstack([mean, axes[:, -WIDEST:].T], dtype=np.float32))

    def projected(self, projection: np.ndarray | None) -> Embeddings:
        """Narrowed as others were."""
        if projection is None or self.projection is not None:
            return self
        blocks = np.array_split(self.vectors.reshape(-1, projection.shape[1]), 1 + len(self.vectors) // 10_000)
        vectors = np.vstack([((block - projection[0]) @ projection[1:].T).astype(np.float16) for block in blocks])
        return Embeddings(self.mask, vectors, projection)

    def resembles(self, other: Embeddings) -> bool:
        """Whether one language model could have given both, for the same proteins."""
        if other.width != self.width:
            return False
        difference = other.projected(self.projection).vectors.astype(np.float32) - self.vectors
        # Narrowing takes away what all vectors have in common, which leaves their noise a larger share.
        return bool(
            np.linalg.norm(difference) <= (0.05 if self.projection is None else 0.2) * np.linalg.norm(self.vectors)
        )


@dataclass
class Embedder:
    """Vectors from a language model. Each is kept in the cache under its sequence, and saved as work goes on."""

    name: str
    cache: Cache
    runner: Runner

    @cached_property
    def _folder(self) -> str:
        files = sorted(Path(self.name).glob("*.safetensors")) if Path(self.name).is_dir() else []
        return f"embeddings/{digest(list(map(file_digest, files)) or full_name(self.name))}"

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
