"""pfp's own predictors of the whole ontology, by name."""

from __future__ import annotations

from pfp.predictors.alignment_knn import AlignmentKnn
from pfp.predictors.base import Predictor
from pfp.predictors.blast import Blast
from pfp.predictors.closest_hits import ClosestHits
from pfp.predictors.composition import Composition
from pfp.predictors.dcgo import DcGo
from pfp.predictors.diamond_score import DiamondScore
from pfp.predictors.embedding_knn import EmbeddingKnn
from pfp.predictors.embedding_network import EmbeddingNetwork
from pfp.predictors.expression import TissueLevel
from pfp.predictors.feature_network import FeatureNetwork
from pfp.predictors.kmer_network import KmerNetwork
from pfp.predictors.known_knn import KnownKnn
from pfp.predictors.known_terms import KnownTerms
from pfp.predictors.naive import Naive
from pfp.predictors.naive_lineage import NaiveLineage
from pfp.predictors.naive_taxon import NaiveTaxon
from pfp.predictors.outside import Outside

PREDICTORS: dict[str, type[Predictor]] = {
    "naive": Naive,
    "naive_taxon": NaiveTaxon,
    "naive_lineage": NaiveLineage,
    "blast": Blast,
    "diamond_score": DiamondScore,
    "alignment_knn": AlignmentKnn,
    "closest_hits": ClosestHits,
    "composition": Composition,
    "embedding_knn": EmbeddingKnn,
    "embedding_network": EmbeddingNetwork,
    "kmer_network": KmerNetwork,
    "feature_network": FeatureNetwork,
    "dcgo": DcGo,
    "expression": TissueLevel,
    "outside": Outside,
    "known_terms": KnownTerms,
    "known_knn": KnownKnn,
}
# What a study's features=[alignment] stands for.
ALIGNMENT_PREDICTORS = ("blast", "diamond_score", "alignment_knn")
