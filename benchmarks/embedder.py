"""pfp's embedder beside a plain transformers loop, and against reference embeddings.

python benchmarks/embedder.py [PROTEINS [MODEL]]. It uses a GPU if there is one, and needs the extra embed.
"""

import gzip
import os
import sys
from pathlib import Path
from time import perf_counter

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

from pfp.external.esm import BY_WIDTH, MAX_RESIDUES, Esm

DATA = Path(os.environ.get("PFP_DATA", Path(__file__).parents[2] / "shared" / "data"))


def plain_loop(name: str, device: str, size: int):
    tokenizer, model = AutoTokenizer.from_pretrained(name), AutoModel.from_pretrained(name).to(device).eval()

    @torch.inference_mode()
    def embed(sequences: list[str]) -> np.ndarray:
        vectors = []
        for start in range(0, len(sequences), size):
            cut = [sequence[:MAX_RESIDUES] for sequence in sequences[start : start + size]]
            states = model(**tokenizer(cut, padding=True, return_tensors="pt").to(device)).last_hidden_state
            vectors += [state[1 : len(each) + 1].mean(0).cpu().numpy() for state, each in zip(states, cut, strict=True)]
        return np.array(vectors)

    return embed


def main(count: int = 150, name: str = BY_WIDTH[320]) -> None:
    text = gzip.decompress((DATA / "swissprot-exp/test_sequences.fasta.gz").read_bytes()).decode()
    entries = [entry.split("\n", 1) for entry in text[1:].split("\n>")][: int(count)]
    sequences = [sequence.replace("\n", "") for _, sequence in entries]
    with np.load(DATA / "swissprot-exp/test_esm2_8m.npz") as file:
        by_id = dict(zip(file["ids"], file["embeddings"].astype(np.float32), strict=True))
    reference = np.array([by_id[header.split("|")[1]] for header, _ in entries])
    ours = Esm(name, os.cpu_count())
    loops = {f"plain, {size} at a time": plain_loop(name, ours.device, size) for size in (1, 8)}
    for label, embed in ({"pfp": ours.embed} | loops).items():
        embed(sequences[:4])
        start = perf_counter()
        vectors = embed(sequences)
        seconds = perf_counter() - start
        cosine = torch.cosine_similarity(torch.tensor(vectors), torch.tensor(reference)).min()
        print(f"{label}: {len(sequences)} proteins on {ours.device} in {seconds:.2f} s, lowest cosine {cosine:.6f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
