"""A GO slim: a few broad terms that summarise a genome."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import polars as pl

from pfp.data.ontology import Ontology
from pfp.errors import InputError, SettingsError
from pfp.formats.obo import read_obo
from pfp.workflows.inputs import Inputs

USUAL_SLIM = "goslim_generic"


def slim_terms(slim: str | None, ontology: Ontology, inputs: Inputs) -> np.ndarray:
    """From a subset's name or an OBO file. An ontology without the usual slim is summarised by the roots' children."""
    if slim is None:
        children = ontology.level == 1
        terms = np.array(ontology.subsets.get(USUAL_SLIM, np.flatnonzero(children)))
    elif slim in ontology.subsets:
        terms = np.array(ontology.subsets[slim])
    elif Path(slim).expanduser().exists():
        found = ontology.resolve(read_obo(path := inputs.file(slim), ()).values("id").select("term"))
        if not len(terms := found.filter(pl.col("index") >= 0)["index"].unique().to_numpy()):
            raise InputError.at(path, "none of its terms is in the model's ontology; give a slim of that ontology")
    else:
        names = ", ".join(name for name in ontology.subsets if "slim" in name) or "it has none"
        raise SettingsError(f"slim={slim} is neither an OBO file nor a subset of the model's ontology ({names})")
    return np.sort(terms[~ontology.is_root[terms]])


def implied_terms(calls: pl.DataFrame, ontology: Ontology, among: np.ndarray | None = None) -> pl.DataFrame:
    """Columns record, term, name and aspect: each call's term and its ancestors, without roots or only those `among`
    some.
    """
    called = calls["term"].unique().sort()
    pairs = ontology.lineages(ontology.indices(called.to_list())).tocoo()
    kept = ~ontology.is_root[pairs.col] if among is None else np.isin(pairs.col, among)
    ancestors = pl.DataFrame({"term": called.gather(pairs.row[kept]), "index": pairs.col[kept]})
    rows = calls["record", "term"].join(ancestors, on="term")["record", "index"].unique().sort("record", "index")
    about = {"term": ontology.ids, "name": ontology.names, "aspect": np.array(ontology.aspects)[ontology.aspect]}
    return rows.select("record").hstack(pl.DataFrame(about)[rows["index"]])


def slim_counts(calls: pl.DataFrame, proteins: pl.DataFrame, terms: np.ndarray, ontology: Ontology) -> pl.DataFrame:
    """Columns genome, term, name, aspect, proteins and share: a protein counts for every slim term that its calls
    imply.
    """
    rows = implied_terms(calls, ontology, terms)
    counts = rows.with_columns(genome=proteins["genome"].gather(rows["record"])).group_by(
        "genome", "term", "name", "aspect"
    )
    sizes = proteins.group_by("genome", maintain_order=True).len("size").with_row_index("place")
    table = (
        counts.len("proteins")
        .join(sizes, on="genome")
        .with_columns(share=(pl.col("proteins") / pl.col("size")).round(4))
    )
    return table.sort("place", "aspect", "proteins", "term", descending=[False, False, True, False]).drop(
        "place", "size"
    )
