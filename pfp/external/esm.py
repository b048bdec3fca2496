"""ESM-2 (Lin et al. 2023), by name from Hugging Face or from a folder."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, cast

import numpy as np

from pfp.errors import ProgramError, one_line

# The models were trained on no more; a longer protein is represented by its start.
MAX_RESIDUES = 1022
BY_WIDTH = {
    320: "facebook/esm2_t6_8M_UR50D",
    480: "facebook/esm2_t12_35M_UR50D",
    640: "facebook/esm2_t30_150M_UR50D",
    1280: "facebook/esm2_t33_650M_UR50D",
    2560: "facebook/esm2_t36_3B_UR50D",
}
# A processor is fastest on what fits its cache, and a GPU on large batches.
_TOKENS_A_BATCH = {"cpu": 1024, "cuda": 32768}


def _batches(lengths: Sequence[int], budget: int) -> Iterator[list[int]]:
    """Longest first, so that a batch holds little padding and memory runs out at once or never."""
    order = sorted(range(len(lengths)), key=lambda index: -lengths[index])
    start = 0
    while start < len(order):
        size = max(1, budget // (lengths[order[start]] + 2))
        yield order[start : start + size]
        start += size


def _load(name: str) -> tuple[Any, Any]:
    """transformers would fill what a checkpoint lacks with random weights, and turn unknown letters into one token."""
    import transformers

    advice = f"name an ESM-2 model such as {BY_WIDTH[320]}, or give a file of embeddings"
    if (kind := transformers.AutoConfig.from_pretrained(name).model_type) != "esm":
        raise ProgramError(f"{name} is a {kind} model, not ESM; {advice}")
    tokenizer = transformers.EsmTokenizer.from_pretrained(name)
    if unknown := [letter for letter in "ACDEFGHIKLMNPQRSTVWY" if letter not in tokenizer.get_vocab()]:
        raise ProgramError(f"{name} has no token for the amino acid {unknown[0]}; {advice}")
    options: dict[str, Any] = {"add_pooling_layer": False, "use_safetensors": True, "output_loading_info": True}
    model, loading = cast(Any, transformers.EsmModel.from_pretrained(name, **options))
    # The head for contacts takes no part in an embedding.
    if lacking := sorted(key for key in loading["missing_keys"] if not key.startswith("contact_head")):
        raise ProgramError(f"{name} lacks {len(lacking)} of its weights, such as {lacking[0]}; download it again")
    return tokenizer, model


class Esm:
    def __init__(self, name: str, threads: int) -> None:
        try:
            import torch
            import transformers
        except ImportError as error:
            raise ProgramError('computing embeddings needs PyTorch; install pfp with pip install ".[embed]"') from error
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        torch.set_num_threads(threads)
        self.device = "cuda" if torch.cuda.is_available() else "cpu"
        try:
            tokenizer, model = _load(name)
        except ProgramError:
            raise
        except Exception as error:
            cause = one_line(error)[:160]
            raise ProgramError(f"{name} is neither a file of embeddings nor an ESM model ({cause})") from error
        self.model = model.to(self.device).eval()
        self.special = tokenizer.cls_token_id, tokenizer.eos_token_id, tokenizer.pad_token_id
        self.tokens = np.array(tokenizer.convert_tokens_to_ids([chr(code) for code in range(128)]))

    def embed(self, sequences: Sequence[str]) -> np.ndarray:
        """The last layer's mean over residues."""
        import torch

        start, end, padding = self.special
        residues = [self.tokens[np.frombuffer(sequence[:MAX_RESIDUES].encode(), np.uint8)] for sequence in sequences]
        vectors = np.empty((len(sequences), self.model.config.hidden_size), dtype=np.float32)
        for batch in _batches(list(map(len, residues)), _TOKENS_A_BATCH[self.device]):
            ids = np.full((len(batch), len(residues[batch[0]]) + 2), padding)
            for row, index in zip(ids, batch, strict=True):
                row[: len(residues[index]) + 2] = np.r_[start, residues[index], end]
            with torch.inference_mode():
                tokens = torch.from_numpy(ids).to(self.device)
                states = self.model(input_ids=tokens, attention_mask=tokens != padding).last_hidden_state
                counted = ((tokens != padding) & (tokens != start) & (tokens != end)).to(states.dtype)
                vectors[batch] = (
                    ((counted[:, None] @ states)[:, 0] / counted.sum(1, keepdim=True)).float().cpu().numpy()
                )
        return vectors
