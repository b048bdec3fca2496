"""What the report needs from the dataset, so that it can be written from the output folder alone."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from pfp.data.dataset import Dataset
from pfp.metrics.accretion import information_accretion
from pfp.store.arrays import Bundle
from pfp.workflows.folding import species_names


def study_context(dataset: Dataset, terms: list[str]) -> Bundle:
    """Counts by species, and for the studied terms their accretion and which are each one's ancestors."""
    ontology = dataset.ontology
    indices = np.array(ontology.indices(terms))
    species = species_names(dataset.proteins).fill_null("unknown").to_numpy().astype(str)
    names, members, sizes = np.unique(species, return_inverse=True, return_counts=True)
    membership = sparse.csr_array((np.ones(len(members)), (members, np.arange(len(members)))))
    arrays = {
        "species_sizes": sizes,
        "positives_by_species": (membership @ dataset.propagated[:, indices]).toarray().astype(np.int32),
        "accretion": information_accretion(dataset.propagated, ontology, indices),
    }
    return Bundle(arrays, {"species": names.tolist()}).put_sparse("lineages", ontology.lineages(indices)[:, indices])
