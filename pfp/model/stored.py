"""A model as plain values, in the present format. A migration gives this for an earlier one."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar

import polars as pl

from pfp.data.ontology import Ontology

FORMAT_VERSION = 2
CARD = "model.json"
PROTEIN_COLUMNS = ("id", "sequence", "taxon", "product", "gene", "organism")


@dataclass
class Stored:
    """The `card` holds each part's parameters, and `states` what each learnt."""

    # The card's keys that say how the model is built.
    STRUCTURE: ClassVar = ("format", "predictors", "parts", "stages", "optional_sources", "checksums")

    card: dict[str, Any]
    ontology: Ontology
    proteins: pl.DataFrame
    taxonomy: pl.DataFrame
    states: dict[str, dict[str, Any]]
