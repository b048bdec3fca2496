"""ESM in PyTorch: for a GPU, and for the models before ESM-2."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, cast

import numpy as np
import torch
import transformers

from pfp.external.esm.checkpoint import Checkpoint

# A processor is fastest on what fits its cache, and a GPU on large batches. Apple's shares the machine's memory.
_TOKENS_A_BATCH = {"cpu": 1024, "cuda": 32768, "mps": 4096}


class TorchEncoder:
    def __init__(self, checkpoint: Checkpoint, device: str, threads: int) -> None:
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        torch.set_num_threads(threads)
        options: dict[str, Any] = {"add_pooling_layer": False, "use_safetensors": True, "output_loading_info": True}
        model, loading = cast(Any, transformers.EsmModel.from_pretrained(checkpoint.folder, **options))
        # transformers fills what is lacking with random weights. The head for contacts takes no part in an embedding.
        checkpoint.require_whole([key for key in loading["missing_keys"] if not key.startswith("contact_head")])
        self.model, self.device, self.padding = model.to(device).eval(), device, checkpoint.vocabulary["<pad>"]
        self.is_half = device != "cpu"

    @torch.inference_mode()
    def means(self, proteins: Sequence[np.ndarray]) -> np.ndarray:
        vectors = np.empty((len(proteins), self.model.config.hidden_size), dtype=np.float32)
        for batch in _batches(list(map(len, proteins)), _TOKENS_A_BATCH[self.device]):
            unpadded = [torch.from_numpy(proteins[index]) for index in batch]
            tokens = torch.nn.utils.rnn.pad_sequence(unpadded, True, self.padding).to(self.device)
            # Only the products are in half precision, which is too coarse for positions and for sums.
            with torch.autocast(self.device, torch.float16, enabled=self.is_half):
                states = self.model(input_ids=tokens, attention_mask=tokens != self.padding).last_hidden_state
            means = [state[1 : len(each) - 1].float().mean(dim=0) for state, each in zip(states, unpadded, strict=True)]
            vectors[batch] = torch.stack(means).cpu().numpy()
        return vectors


def _batches(lengths: Sequence[int], budget: int) -> Iterator[list[int]]:
    """Longest first, so that a batch holds little padding and memory runs out at once or never."""
    order = sorted(range(len(lengths)), key=lambda index: -lengths[index])
    start = 0
    while start < len(order):
        size = max(1, budget // lengths[order[start]])
        yield order[start : start + size]
        start += size
