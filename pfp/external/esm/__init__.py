"""ESM-2 (Lin et al. 2023), by name from Hugging Face or from a folder."""

from __future__ import annotations

from collections.abc import Sequence
from importlib.util import find_spec
from typing import Protocol

import numpy as np

from pfp.errors import ProgramError, one_line
from pfp.external.esm.checkpoint import BY_WIDTH, MAX_RESIDUES, Checkpoint, full_name

__all__ = ["BY_WIDTH", "MAX_RESIDUES", "Esm", "full_name"]


class Encoder(Protocol):
    def means(self, proteins: Sequence[np.ndarray]) -> np.ndarray:
        """From each protein's tokens, of which the first and the last are not residues."""


def gpu() -> str | None:
    """PyTorch's name for it, if there is one."""
    if not find_spec("torch"):
        return None
    import torch

    return "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else None


class Esm:
    """It runs in half precision on a GPU, and otherwise with ONNX Runtime, which is quicker there than PyTorch."""

    def __init__(self, name: str, threads: int) -> None:
        try:
            self.checkpoint, self.device = Checkpoint.find(name), gpu() or "cpu"
            self.encoder = self._encoder(threads)
        except ImportError as error:
            raise ProgramError(
                f'computing embeddings needs {error.name}; install pfp with pip install ".[embed]"'
            ) from error
        except ProgramError:
            raise
        except Exception as error:
            cause = one_line(error)[:160]
            raise ProgramError(f"{name} is neither a file of embeddings nor an ESM model ({cause})") from error

    def _encoder(self, threads: int) -> Encoder:
        if self.device == "cpu" and self.checkpoint.is_esm2:
            from pfp.external.esm.on_onnx import OnnxEncoder

            return OnnxEncoder(self.checkpoint, threads)
        from pfp.external.esm.on_torch import TorchEncoder

        return TorchEncoder(self.checkpoint, self.device, threads)

    def embed(self, sequences: Sequence[str]) -> np.ndarray:
        """The last layer's mean over residues."""
        return self.encoder.means(list(map(self.checkpoint.tokens, sequences)))
