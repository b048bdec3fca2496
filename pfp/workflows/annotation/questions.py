"""The two questions that a model can be trained to answer, and what each implies."""

from __future__ import annotations

from dataclasses import dataclass

from pfp.ensembles.stack import KnownStack, Stack
from pfp.model.calls import CallRules


@dataclass(frozen=True)
class Question:
    """`predictors` are used by default, as far as their evidence is at hand. `evidence` names the codes that count.

    For `new_genomes`, held-out proteins lose their clade, and a large reference is searched in two stages.
    """

    evidence: str
    predictors: tuple[str, ...]
    stack: Stack
    known_stack: KnownStack
    calls: CallRules
    new_genomes: bool


_ON_DEMAND = ("embedding_knn", "embedding_network", "feature_network", "dcgo", "expression", "outside")
_ON_KNOWN = ("known_terms", "known_knn")
FUNCTION, CAFA = "function", "cafa"
QUESTIONS = {
    # What does this protein do?
    FUNCTION: Question(
        "all",
        ("naive_lineage", "alignment_knn", "closest_hits", "composition", *_ON_DEMAND, *_ON_KNOWN),
        # Weights that favour proteins with few terms would make the scores too low for a well-studied genome.
        Stack(fewest_terms=1000),
        KnownStack(fewest_terms=1000, n_networks=1, sampled_below=0.1, n_proteins=3000),
        CallRules(),
        True,
    ),
    # What will experiments show about it next?
    CAFA: Question(
        "cafa",
        ("naive", "naive_taxon", "alignment_knn", "closest_hits", "composition", *_ON_DEMAND, *_ON_KNOWN),
        Stack(fewest_terms=1, highest_cut=0.65),
        KnownStack(highest_cut=0.65, sampled_below=0.06),
        CallRules(precision=None, silences_uninformative=False),
        False,
    ),
}
