"""The migration from format 1, which found its features by alphabetical place and its constants in the code.

The names and numbers here are those of release 0.1.0. They must not follow today's defaults.
"""

from __future__ import annotations

from itertools import count, takewhile
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from pfp.data.ontology import Ontology
from pfp.data.taxa import DOMAINS
from pfp.data.taxonomy import UNKNOWN, Taxonomy
from pfp.ensembles.stack import on_raw_inputs
from pfp.errors import ModelError
from pfp.model.stored import Stored
from pfp.store.arrays import Bundle, read_bundle

_COMMON = {"source": None, "floor": 0.002, "least_support": 0, "random_state": 0}
_ALIGNMENT = {"n_hits": 50, "least_coverage": 0}
_NETWORK = {
    "n_proteins": 10**9,
    "n_taxa": 24,
    "blurred_share": 0.12,
    "origin_scale": 3,
    "length_scale": 2,
    "usual_length": 400,
}
_PARAMETERS: dict[str, dict[str, Any]] = {
    "naive": {"fewest_terms": 5},
    "naive_taxon": {"fewest_terms": 5, "prior_proteins": 20},
    "blast": _ALIGNMENT,
    "diamond_score": _ALIGNMENT,
    "alignment_knn": _ALIGNMENT | {"same_taxon": 4, "same_domain": 1, "fewest_terms": 5},
    "embedding_knn": {
        "n_dimensions": 192,
        "n_listed": 200,
        "n_wide": 100,
        "n_neighbors": 32,
        "sharp": 0.06,
        "soft": 0.15,
    }
    | {
        "other_taxon": 0.2,
        "other_domain": 0.1,
        "reach": 0.6,
        "aligned_share": 0.5,
        "noise_terms": 240,
        "fewest_terms": 5,
    },
    "embedding_network": _NETWORK
    | {
        "width": 768,
        "fewest_positives": 50,
        "penalty": 0.1,
        "noise": 0.4,
        "schedule": [[2e-3, 12], [5e-4, 3], [1e-4, 1]],
    },
    "kmer_network": _NETWORK
    | {"width": 192, "fewest_positives": 150, "penalty": 0.3, "noise": 0, "schedule": [[2e-3, 4], [3e-4, 1]]}
    | {"n_components": 96, "n_sampled": 10_000},
    "dcgo": {"fdr": 0.001, "least_share": 0.02},
    "expression": {"usual_level": 2},
    "outside": {},
    "term_ensemble": {"features": ["3mers"], "n_folds": 5, "drops_unannotated": True, "aligners": {}},
}
_PARTS: dict[str, dict[str, Any]] = {
    "stack": {"widths": [64, 32], "n_networks": 2, "schedule": [[2e-3, 3], [5e-4, 2], [1e-4, 1]], "penalty": 0.01}
    | {
        "n_candidates": 250,
        "least_blend": 0.008,
        "odds_floor": 0.002,
        "fewest_terms": 5,
        "calibration_bins": 40,
        "highest_cut": None,
    }
    | {"random_state": 0},
    "statistics": {"n_proteins": 10**9, "deepest": 15},
    "cooccurrence": {"n_proteins": 10**9, "fewest_holders": 5, "least_share": 0.04, "fewest_terms": 5, "n_terms": 24},
    "calls": {"precision": None, "needs_support": False, "decoy_share": 0, "fewest_residues": 0, "least_entropy": 0}
    | {"close_identity": 0, "silences_uninformative": False, "least_score": 0.01},
}
_STAGE = {
    "sensitivity": "more-sensitive",
    "n_hits": 100,
    "representatives_only": False,
    "indexes_queries": False,
    "below": None,
    "evalue": 0.001,
}
# Today's names, in the alphabetical order of format 1's.
_SCORES = (
    *("alignment_knn.alike", "alignment_knn.score", "blast.score", "dcgo.score", "diamond_score.score", "dcgo.share"),
    *("embedding_knn.alike", "embedding_knn.score", "embedding_network.score", "kmer_network.score"),
    *("embedding_knn.kriging", "naive.score", "naive.sparse", "naive_taxon.score", "naive_taxon.sparse"),
    *("outside.score", "term_ensemble.score"),
)
_HINTS = (
    *("alignment_knn.best_bits", "embedding_knn.best_cosine", "embedding_knn.best_cosine_in_taxon"),
    *("alignment_knn.best_overall_identity", "alignment_knn.hits_with_term"),
)
_CONTEXTS = (
    *("{aligner}.bits", "embedding_knn.crowding", "dcgo.holders", "dcgo.strength", "embedding_knn.explained"),
    *("{aligner}.hits", "{aligner}.identity", "{aligner}.overall_identity", "embedding_knn.similarity"),
    "naive_taxon.usual_terms",
)
_TERM_COLUMNS = ("holders", "accretion", "level", "children")


def migrated(folder: Path, card: dict[str, Any]) -> Stored:
    if unknown := set(card["predictors"]) - _PARAMETERS.keys():
        raise ModelError(f"a newer pfp wrote this model, with the predictor {min(unknown)}; upgrade pfp")
    bundles = {
        name: read_bundle(folder / f"{name}.safetensors")
        for name in ("ontology", "proteins", "stack", *card["predictors"])
    }
    ontology, proteins = Ontology.from_bundle(bundles["ontology"]), bundles["proteins"]
    taxa = pl.Series(proteins.arrays["taxa"], dtype=pl.Int64).replace(UNKNOWN, None)
    table = pl.DataFrame({"id": proteins.notes["id"], "sequence": proteins.notes["sequence"], "taxon": taxa})
    states = {f"predictor-{name}": _predictor_state(name, bundles[name]) for name in card["predictors"]}
    states["reference"] = _reference(proteins, card["predictors"])
    states["calls"] = {"thresholds_": {name: card["thresholds"][name] for name in ontology.aspects}}
    states["calls"]["least_support_"] = dict.fromkeys(card["predictors"], 0.0)
    if card["stacked"]:
        states |= _stack_states(bundles["stack"], card["predictors"], np.unique(taxa.drop_nulls()))
    new_card = {
        "question": "cafa",
        **{key: card[key] for key in ("pfp", "proteins", "ontology", "settings", "thresholds")},
        "validation": {name: card["validation"][name] for name in ("scores", "calibration")},
        "predictors": {
            name: {"class": name, "parameters": _parameters(name, card, ontology, states)}
            for name in card["predictors"]
        },
        "parts": {name: given for name, given in _PARTS.items() if name in states},
        "stages": [_STAGE],
        "optional_sources": [],
    }
    taxonomy = Taxonomy.load(None, {int(taxon): place for taxon, place in card["domains_of_life"].items()})
    return Stored(new_card, ontology, table, taxonomy.nodes, states)


def _parameters(name: str, card: dict[str, Any], ontology: Ontology, states: dict[str, Any]) -> dict[str, Any]:
    given = _COMMON | _PARAMETERS[name]
    if name != "term_ensemble":
        return given
    settings, terms = card["settings"], [ontology.ids[term] for term in states[f"predictor-{name}"]["fits_"]]
    bags = {"n_bags": settings["bags"]["count"], "bootstrap": settings["bags"]["bootstrap"]}
    return given | bags | {"terms": terms, "ensemble": settings["ensemble"], "study_seed": settings["seed"]}


def _reference(proteins: Bundle, predictors: list[str]) -> dict[str, Any]:
    """A term that no training protein of a domain of life had was ruled out there, if the domain had any protein."""
    labels = proteins.sparse("labels").astype(np.uint8)
    members = proteins.arrays["domains"] == np.arange(len(DOMAINS))[:, None]
    is_seen = (members.astype(np.float32) @ labels) > 0
    never = sparse.csr_array(~is_seen & is_seen.any(axis=1, keepdims=True))
    constraints = {"is_only": [False] * len(DOMAINS), "taxa": [[taxon] for taxon in DOMAINS.values()], "terms": never}
    evidence = {}
    if any(name.startswith("embedding") for name in predictors):
        evidence["embeddings"] = {
            "mask": np.ones(labels.shape[0], dtype=bool),
            "vectors": proteins.arrays["embeddings"],
        }
    return {"direct": labels, "evidence": evidence, "constraints": constraints}


def _predictor_state(name: str, bundle: Bundle) -> dict[str, Any]:
    arrays = bundle.arrays
    plain = ("fitted", "mean", "basis", "taxa", "components", "holders")
    state: dict[str, Any] = {f"{key}_": arrays[key] for key in plain if key in arrays}
    if name.endswith("_network"):
        state["terms_"] = {aspect: arrays[f"{aspect}.terms"] for aspect in _aspects_with("terms", arrays)}
        state["layers_"] = {aspect: _layers(arrays, str(aspect)) for aspect in state["terms_"]}
    elif name == "dcgo":
        state |= {
            "features_": bundle.notes["features"],
            "h_scores_": bundle.sparse("h"),
            "shares_": bundle.sparse("shares"),
        }
    elif name == "term_ensemble":
        fits = {int(term): _term_fit(term, groups, arrays) for term, groups in bundle.notes["terms"].items()}
        state |= {"fits_": fits, "columns_": {"3mers": None}, "matrices_": {}}
    return state


def _term_fit(term: str, groups: list[Any], arrays: dict[str, np.ndarray]) -> dict[str, Any]:
    """Each group is one learner's bags, and the last is the ensemble."""
    by_owner: dict[str, dict[str, np.ndarray]] = {}
    for key in (key for key in arrays if key.startswith(f"{term}.")):
        owner, _, name = key.rpartition(".")
        by_owner.setdefault(owner, {})[name] = arrays[key]
    *learners, (ensemble,) = (
        [{"kind": kind} | plain | by_owner[f"{term}.{group}.{bag}"] for bag, (kind, plain) in enumerate(bags)]
        for group, bags in enumerate(groups)
    )
    return {"learners": {"3mers": learners}, "ensemble": ensemble}


def _aspects_with(suffix: str, arrays: dict[str, np.ndarray]) -> list[int]:
    return sorted(int(key.partition(".")[0]) for key in arrays if key.partition(".")[2] == suffix)


def _layers(arrays: dict[str, np.ndarray], prefix: str) -> list[list[np.ndarray]]:
    depths = takewhile(lambda depth: f"{prefix}.weights{depth}" in arrays, count())
    return [[arrays[f"{prefix}.weights{depth}"], arrays[f"{prefix}.bias{depth}"]] for depth in depths]


def _stack_states(bundle: Bundle, predictors: list[str], taxa: np.ndarray) -> dict[str, dict[str, Any]]:
    arrays, networks = bundle.arrays, {}
    for aspect in _aspects_with("mean", arrays):
        units = arrays[f"{aspect}.mean"], arrays[f"{aspect}.scale"]
        networks[aspect] = [on_raw_inputs(_layers(arrays, f"{aspect}.{number}"), *units) for number in range(2)]
    proposers, features = _feature_names(predictors)
    aspects = _aspects_with("rarity", arrays)
    return {
        "stack": {
            "proposers_": proposers,
            "features_": features,
            "networks_": networks,
            "calibration_": {aspect: arrays[f"{aspect}.calibration"] for aspect in networks},
        },
        "statistics": {"columns_": dict(zip(_TERM_COLUMNS, arrays["terms"].T.copy(), strict=True)), "taxa_": taxa},
        "cooccurrence": {
            "shares_": {aspect: bundle.sparse(f"{aspect}.companions") for aspect in aspects},
            "rarity_": {aspect: arrays[f"{aspect}.rarity"] for aspect in aspects},
        },
    }


def _feature_names(predictors: list[str]) -> tuple[list[str], list[str]]:
    """The scores that propose terms, and all the stack's features in order."""
    aligner = next((name for name in ("alignment_knn", "blast", "diamond_score") if name in predictors), "none")

    def present(names: tuple[str, ...]) -> list[str]:
        return [full for name in names if (full := name.format(aligner=aligner)).partition(".")[0] in predictors]

    proposers = present(_SCORES)
    scores = [
        *proposers,
        "cooccurrence.within",
        "cooccurrence.across",
        "blend.score",
        "blend.lowest_parent",
        "blend.best_child",
    ]
    return proposers, [
        *scores,
        *(f"{name}.odds" for name in scores),
        *present(_HINTS),
        "blend.rank",
        *(f"term.{name}" for name in _TERM_COLUMNS),
        *present(_CONTEXTS),
        *(f"protein.{name}" for name in ("taxon_known", *DOMAINS, "length")),
        *("blend.highest", "blend.total"),
        *present(("expression.has_tissue", "expression.level", "expression.relative_level")),
    ]
