"""k-mer counting and Fmax against scikit-learn, on one thread: python benchmarks/inner_loops.py"""

from time import process_time
from timeit import repeat

import numpy as np
from measure import DATASETS, show
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import precision_recall_curve

from pfp.data.proteins import load_proteins
from pfp.evidence.kmers import KmerFrequencies
from pfp.metrics.term_centric import quality


def compare(task: str, ours, theirs) -> dict:
    ours, theirs = (1000 * min(repeat(work, timer=process_time, number=1, repeat=3)) for work in (ours, theirs))
    return {"task": task, "pfp ms": ours, "scikit-learn ms": theirs, "ratio": theirs / ours}


def kmers(sequences: list[str]) -> dict:
    counter = CountVectorizer(analyzer="char", ngram_range=(3, 3), lowercase=False)
    return compare(
        f"3-mers of {len(sequences):,} proteins",
        lambda: KmerFrequencies().transform(sequences),
        lambda: counter.fit_transform(sequences),
    )


def fmax(size: int, share: float) -> dict:
    random = np.random.default_rng(0)
    labels = random.random(size) < share
    scores = 1 / (1 + np.exp(-random.normal(size=size) - labels))

    def by_curve() -> float:
        precision, recall, _ = precision_recall_curve(labels, scores)
        return np.max(2 * precision * recall / np.maximum(precision + recall, 1e-300))

    assert np.isclose(by_curve(), quality(labels, scores).fmax)
    return compare(f"Fmax of {size:,} scores, {share:.0%} positive", lambda: quality(labels, scores), by_curve)


if __name__ == "__main__":
    proteome = load_proteins([DATASETS["bacteria19"][0]])["sequence"].to_list()
    show([kmers(proteome[:1000]), kmers(proteome), fmax(3000, 0.1), fmax(68_000, 0.01), fmax(1_000_000, 0.05)])
