"""From the files about tissues to each protein's expression in the tissues that terms belong to."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse

from pfp.data.anatomy import TOO_GENERAL, Anatomy, match_samples
from pfp.data.entries import reached
from pfp.data.ids import IdMatcher, bare_id, log_rows
from pfp.data.ontology import Ontology
from pfp.errors import InputError
from pfp.evidence.expression import Expression
from pfp.formats.expression import read_expression
from pfp.formats.layout import ColumnNames
from pfp.formats.links import read_links, read_samples


class Atlas:
    """The files about tissues, read and joined. `samples` shows how each sample was mapped."""

    def __init__(
        self,
        expression: Path,
        anatomy: Path,
        links: Path,
        samples: Path | None,
        id_map: pl.DataFrame | None,
        columns: ColumnNames,
    ) -> None:
        self.expression_path, self.links_path = expression, links
        self.table, self.body = table, body = read_expression(expression, columns), Anatomy(anatomy)
        given = read_samples(samples, columns) if samples else None
        self.samples = match_samples(table.samples, body) if given is None else _given(table.samples, given, body)
        if self.samples["uberon_label"].is_null().all():
            problem = f"no sample, such as {table.samples[0]!r}, maps to Uberon; list them in filip.samples"
            raise InputError.at(samples or expression, problem)
        if samples and given is not None:
            used = self.samples["uberon_label"].count()
            log_rows(samples, used, {"name other samples or unknown tissues": max(0, len(given) - used)})
        self.links = read_links(links, columns)
        self.lookups = [_Lookup(column, id_map) for column in table.ids]


class TissueExpression:
    """A term belongs to the tissues of its own links and of its ancestors', so it never outlasts an ancestor.

    `tissues` names those that have both a term and a sample.
    """

    def __init__(self, ontology: Ontology, atlas: Atlas) -> None:
        table, body, mapped = atlas.table, atlas.body, atlas.samples.drop_nulls("uberon_label")
        self.path, self.samples, self._lookups = atlas.expression_path, atlas.samples, atlas.lookups
        self.genes = len(table.tpm)
        usable = pl.col("tissue").is_in(list(body.names.keys() - set(TOO_GENERAL))) & (pl.col("index") >= 0)
        linked = ontology.resolve(atlas.links).filter(usable)

        # A sample counts for a tissue that it is, is part of, or contains.
        tissues, places = linked["tissue"].unique().sort(), mapped["uberon"].to_list()
        related = body.within(places, tissues.to_list()) | body.within(tissues.to_list(), places).T
        counts_for = np.array([related[(mapped["sample"] == name).to_numpy()].any(axis=0) for name in table.samples])
        tissues, counts_for = (
            tissues.gather(np.flatnonzero(counts_for.any(axis=0))),
            counts_for[:, counts_for.any(axis=0)],
        )
        if not len(tissues):
            raise InputError.at(
                atlas.links_path, "no linked tissue has a sample; check the links, the samples and both ontologies"
            )
        self.tissues = pl.DataFrame({"tissue": tissues, "tissue_name": [body.names[name] for name in tissues]})
        linked = linked.join(self.tissues.with_row_index("place"), on="tissue")
        log_rows(
            atlas.links_path,
            len(linked),
            {"name an unknown term, or a tissue that is too general or has no sample": len(atlas.links) - len(linked)},
        )
        self.groups, self.group_of = _groups(ontology, linked["index"], linked["place"].to_numpy(), len(tissues))

        # Many tissues have the same samples.
        sets, column_of = np.unique(counts_for, axis=1, return_inverse=True)
        self._column_of = np.append(column_of, -1)
        weights = sparse.csr_array(np.column_stack([sets, np.ones(len(sets)), np.zeros(len(sets))]))
        with np.errstate(invalid="ignore"):
            self._means = np.ascontiguousarray((np.nan_to_num(table.tpm) @ weights) / (~np.isnan(table.tpm) @ weights))

    def levels(self, proteins: pl.Series) -> Expression:
        """Rows of one protein are summed. Each protein is sought by the first id column that knows it."""
        tpm, waiting = (
            np.full((len(proteins), self._means.shape[1]), np.nan, dtype=np.float32),
            np.arange(len(proteins)),
        )
        for lookup in self._lookups:
            rows = lookup.rows(proteins.gather(waiting))
            found = np.diff(rows.indptr) > 0
            tpm[waiting[found]], waiting = rows[found] @ self._means, waiting[~found]
        return Expression(~np.isnan(tpm[:, -2]), tpm, self._column_of, self.groups, self.group_of)


class _Lookup:
    """One id column of the expression table."""

    def __init__(self, ids: pl.Series, id_map: pl.DataFrame | None) -> None:
        names = ids.str.extract_all(r"[^,;]+").to_frame("id").with_row_index("source").explode("id").drop_nulls()
        self.names = names.with_columns(
            id=bare_id(pl.col("id").str.strip_chars().str.replace(r"^(?i:entrezgene):", ""))
        ).filter(pl.col("id") != "NA")
        self.distinct, self.height = self.names.select(pl.col("id").unique().sort()), len(ids)
        self.matcher = IdMatcher(self.distinct, id_map)

    def rows(self, proteins: pl.Series) -> sparse.csr_array:
        found = self.matcher.match(proteins)
        found = found.with_columns(id=self.distinct["id"].gather(found["row"])).join(self.names, on="id")
        found = (
            proteins.to_frame("protein").with_row_index("place").join(found, on="protein").unique(["place", "source"])
        )
        return sparse.csr_array((np.ones(len(found)), (found["place"], found["source"])), (len(proteins), self.height))


def _given(samples: list[str], given: pl.DataFrame, body: Anatomy) -> pl.DataFrame:
    key = pl.col("sample").str.normalize("NFKC").str.to_lowercase().alias("key")
    tissues = given.select(key, "tissue").unique().sort("tissue")
    rows = (
        pl.DataFrame({"sample": samples})
        .with_columns(key)
        .join(tissues, on="key", how="left", maintain_order="left_right")
    )
    label = pl.col("tissue").replace_strict(body.names, default=None)
    return rows.select(
        "sample",
        uberon="tissue",
        uberon_label=label,
        how=pl.when(pl.col("tissue").is_null()).then(pl.lit("not listed")).otherwise(pl.lit("given")),
    )


def _groups(ontology: Ontology, terms: pl.Series, tissues: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    own = sparse.csr_array((np.ones(len(terms), bool), (terms, tissues)), (len(ontology), count))
    inherited = reached(own.T.tocsr(), ontology.children).T.tocsr()
    members, numbers = inherited.indices.tolist(), {tuple[int, ...](): 0}
    # One more place, at the end, stands for every term that the ontology lacks.
    group_of, starts = np.zeros(len(ontology) + 1, dtype=np.int32), inherited.indptr.tolist()
    for term in np.flatnonzero(np.diff(starts)).tolist():
        group_of[term] = numbers.setdefault(tuple(members[starts[term] : starts[term + 1]]), len(numbers))
    width = max(map(len, numbers))
    return np.array([[*group, *[-1] * (width - len(group))] for group in numbers]), group_of
