"""The terms that `terms.*` chooses."""

from __future__ import annotations

from pfp.data.dataset import Dataset
from pfp.data.labels import select_terms
from pfp.errors import SettingsError
from pfp.formats.term_list import read_terms
from pfp.workflows.study.settings import Terms


def chosen_terms(dataset: Dataset, rule: Terms) -> list[int]:
    """Their numbers, in the order of their ids."""
    ontology = dataset.ontology
    if rule.only is None:
        aspects = [ontology.aspect_index(name) for name in rule.aspects]
        if terms := select_terms(dataset, aspects, rule.min_positives, rule.max_positives):
            return terms
        raise SettingsError(f"no term has {rule.min_positives} positives or more; lower terms.min_positives")
    terms = sorted(ontology.indices(read_terms(rule.only)), key=ontology.ids.__getitem__)
    if roots := [ontology.ids[term] for term in terms if ontology.is_root[term]]:
        raise SettingsError(f"{roots[0]} is a root, which every annotated protein has; choose a term under it")
    return terms
