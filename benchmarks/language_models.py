"""ESM-2 models side by side on 2,000 yeast proteins: python benchmarks/language_models.py esm2_8M esm2_35M

Each protein's terms are predicted from the others' embeddings, by ridge regression with a Gaussian kernel.
"""

import os
import sys
from time import perf_counter

import numpy as np
from measure import DATASETS, ONTOLOGY, show
from scipy import sparse
from sklearn.preprocessing import normalize, scale

from pfp.data.dataset import Dataset
from pfp.data.loading import load_dataset
from pfp.data.ontology import Ontology
from pfp.external.esm import Esm
from pfp.model.validation import Judge

YEAST = 559292


def left_out_scores(vectors: np.ndarray, dataset: Dataset) -> sparse.csr_array:
    units, scores = normalize(scale(vectors)), np.zeros(dataset.direct.shape, dtype=np.float32)
    for aspect in dataset.aspects:
        rows, terms = np.flatnonzero(aspect.annotated), np.flatnonzero(aspect.labels.sum(axis=0) >= 3)
        labels = aspect.labels[rows][:, terms].toarray()
        inverse = np.linalg.inv(np.exp(2.5 * (units[rows] @ units[rows].T - 1)) + 0.5 * np.eye(len(rows)))
        # Ridge regression's errors on left-out rows need no refitting.
        errors = inverse @ (labels - labels.mean(axis=0)) / np.diag(inverse)[:, None]
        scores[np.ix_(rows, terms)] = (labels - errors).clip(0, 1)
    return sparse.csr_array(scores * (scores >= 0.05))


if __name__ == "__main__":
    sequences, annotations = DATASETS["swissprot"]
    dataset = load_dataset([sequences], [annotations], Ontology.load(ONTOLOGY))
    chosen = dataset.proteins.with_row_index("row").filter(taxon=YEAST).sample(2000, seed=0)
    dataset, results = dataset.subset(chosen["row"].sort().to_numpy()), []
    for name in sys.argv[1:]:
        esm, start = Esm(name, os.cpu_count()), perf_counter()
        vectors = esm.embed(dataset.proteins["sequence"].to_list())
        row = {"model": name, "proteins a second": len(dataset) / (perf_counter() - start)}
        sweeps = Judge(dataset, np.arange(len(dataset))).sweeps(left_out_scores(vectors, dataset))
        fmax = {aspect: each.curves(each.target.relevant[:, 0] > 0)["f"][:, 0].max() for aspect, each in sweeps.items()}
        results.append(row | fmax | {"mean": np.mean(list(fmax.values()))})
    show(results)
