"""An ESM model's files, in the layout of transformers."""

from __future__ import annotations

import json
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from pfp.errors import ProgramError

# The models were trained on no more; a longer protein is represented by its start.
MAX_RESIDUES = 1022
BY_WIDTH = {
    320: "facebook/esm2_t6_8M_UR50D",
    480: "facebook/esm2_t12_35M_UR50D",
    640: "facebook/esm2_t30_150M_UR50D",
    1280: "facebook/esm2_t33_650M_UR50D",
    2560: "facebook/esm2_t36_3B_UR50D",
}
_BY_SIZE = {f"esm2_{name.split('_')[2].lower()}": name for name in BY_WIDTH.values()}
_ADVICE = "name an ESM-2 model such as esm2_8M, or give a file of embeddings"


def full_name(name: str) -> str:
    """`esm2_35M` and its like stand for the names on Hugging Face."""
    return name if Path(name).is_dir() else _BY_SIZE.get(name.lower().replace("-", "_"), name)


@dataclass
class Checkpoint:
    name: str
    config: dict[str, Any]
    vocabulary: dict[str, int]

    @classmethod
    def find(cls, name: str) -> Self:
        """Refuses any other kind of model, before its weights are downloaded."""
        config = json.loads(_file(name, "config.json").read_bytes())
        if (kind := config.get("model_type")) != "esm":
            raise ProgramError(f"{name} is a {kind} model, not ESM; {_ADVICE}")
        words = _file(name, "vocab.txt").read_text("utf-8").split()
        if unknown := [letter for letter in "ACDEFGHIKLMNPQRSTVWY" if letter not in words]:
            raise ProgramError(f"{name} has no token for the amino acid {unknown[0]}; {_ADVICE}")
        return cls(name, config, {word: number for number, word in enumerate(words)})

    @cached_property
    def folder(self) -> Path:
        """With the weights."""
        return _file(self.name, "model.safetensors").parent

    @property
    def is_esm2(self) -> bool:
        return self.config.get("position_embedding_type") == "rotary" and not self.config.get("emb_layer_norm_before")

    def require_whole(self, lacking: Collection[str]) -> None:
        if lacking:
            raise ProgramError(f"{self.name} lacks some of its weights, such as {min(lacking)}; download it again")

    @cached_property
    def _by_letter(self) -> np.ndarray:
        return np.array([self.vocabulary.get(chr(code), self.vocabulary["<unk>"]) for code in range(128)])

    def tokens(self, sequence: str) -> np.ndarray:
        residues = self._by_letter[np.frombuffer(sequence[:MAX_RESIDUES].encode(), np.uint8)]
        return np.r_[self.vocabulary["<cls>"], residues, self.vocabulary["<eos>"]]


def _file(name: str, file: str) -> Path:
    if Path(name).is_dir():
        return Path(name, file)
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download(full_name(name), file))
