"""The files of task=predict."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from pfp.data.ontology import Ontology
from pfp.formats.enrichment import as_gmt, as_topgo_map
from pfp.formats.gaf_writer import as_gaf
from pfp.formats.submissions import FILES, SCORE_FORMATS, CafaEntry, submission
from pfp.formats.tsv import write_table
from pfp.model.calls import NONE, SUPPORTS
from pfp.store.atomic import write_text
from pfp.workflows.annotation.pieces import Piece
from pfp.workflows.annotation.proteins import SEPARATOR
from pfp.workflows.annotation.queries import QuerySet
from pfp.workflows.annotation.slim import implied_terms

PROTEINS, SPECIFIC, NO_CALL, SLIM = TABLES = ("proteins.tsv", "most_specific.tsv", "no_call.tsv", "slim.tsv")
# These have no column for the genome, so with several each goes in a folder of its own.
GENOME_FILES = {
    "gaf": FILES["gaf"],
    "gff3": "annotated.gff3",
    "genbank": "annotated.gbk",
    "gmt": "terms.gmt",
    "topgo": "topgo.map",
}
FORMATS = (*SCORE_FORMATS, *GENOME_FILES)
GENOMES = "genomes"
_COMPLEX = "GO:0032991"


@dataclass
class Findings:
    """`proteins` has a row for each record. The most specific `calls` and the best `hits` name theirs by `record`."""

    proteins: pl.DataFrame
    calls: pl.DataFrame
    hits: pl.DataFrame


def output_patterns(formats: Sequence[str], has_several: bool) -> list[str]:
    folder = f"{GENOMES}/*/" if has_several else ""
    return [*(folder + GENOME_FILES[each] if each in GENOME_FILES else FILES[each] for each in formats), *TABLES]


def shown_rows(rows: pl.DataFrame, queries: QuerySet) -> pl.DataFrame:
    """With the genome in place of the `record`, if there are several."""
    genome = {"genome": queries.records["genome"].gather(rows["record"])} if len(queries.genomes) > 1 else {}
    return rows.with_columns(**genome).drop("record")


def write_scores(
    pieces: Sequence[Piece], queries: QuerySet, formats: Sequence[str], entry: CafaEntry, out: Path
) -> tuple[Findings, list[str]]:
    """Writes the formats that hold every score, a piece at a time.

    Returns what the others need, and the files' names.
    """
    calls = []
    with ExitStack() as files:
        writers = [files.enter_context(submission(out, each, entry)) for each in formats if each in SCORE_FORMATS]
        for piece in pieces:
            rows = piece.read("rows")
            calls.append(rows.filter("specific").drop("called", "specific"))
            for writer in writers:
                writer.write(shown_rows(rows, queries) if writer.format == "tsv" else _as_entered(rows, queries))
    found, hits = (pl.concat(piece.read(table) for piece in pieces) for table in ("proteins", "hits"))
    proteins = queries.records.select("genome", "description", protein="shown").with_row_index("record")
    proteins = proteins.join(found, on="record", how="left", maintain_order="left")
    proteins = proteins.select("protein", pl.exclude("protein", "record")).with_columns(
        pl.col("support").fill_null(SUPPORTS[NONE])
    )
    return Findings(proteins, pl.concat(calls), hits), [name for writer in writers for name in writer.files]


def _only_new(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.filter("new") if "new" in rows.columns else rows


def _as_entered(rows: pl.DataFrame, queries: QuerySet) -> pl.DataFrame:
    """CAFA gives nothing for a term that is known."""
    rows = _only_new(rows)
    return rows.select("protein", "term", "score", taxon=queries.records["taxon"].gather(rows["record"]))


def write_tables(found: Findings, queries: QuerySet, slim: pl.DataFrame, out: Path) -> None:
    write_table(out / PROTEINS, found.proteins.drop("clade_id"), decimals=None)
    write_table(out / SPECIFIC, shown_rows(found.calls, queries), decimals=None)
    silent = found.proteins.with_row_index("record").filter(support=SUPPORTS[NONE])
    write_table(out / NO_CALL, shown_rows(silent["protein", "record"], queries))
    write_table(out / SLIM, slim)


def write_genomes(
    found: Findings, queries: QuerySet, formats: Sequence[str], ontology: Ontology, out: Path
) -> list[str]:
    """Writes the formats that go by genome, and returns the files' names."""
    wanted = [each for each in formats if each in GENOME_FILES]
    by_genome = found.calls.with_columns(genome=found.proteins["genome"].gather(found.calls["record"]))
    parts = by_genome.partition_by("genome", as_dict=True) if wanted else {}
    for name in queries.genomes:
        folder = out / GENOMES / name if len(queries.genomes) > 1 else out
        genome = _Genome(name, parts.get((name,), by_genome.clear()), found.proteins, queries, ontology)
        for format in wanted:
            write_text(folder / GENOME_FILES[format], getattr(genome, format)())
    return output_patterns(wanted, len(queries.genomes) > 1)[: len(wanted)]


@dataclass
class _Genome:
    """One genome's `calls` as the text of each format. `proteins` are those of all genomes."""

    name: str
    calls: pl.DataFrame
    proteins: pl.DataFrame
    queries: QuerySet
    ontology: Ontology

    def gaf(self) -> str:
        """The user's own names stand before those from the hits. A known term is not pfp's to claim."""
        calls = _only_new(self.calls)
        own, found = self.queries.records[calls["record"]], self.proteins[calls["record"]]
        is_complex = pl.col("term").is_in(list(self._complexes()))
        is_nameless = own["product"].str.contains("(?i)^hypothetical protein$")
        about: dict[str, pl.Series | pl.Expr] = {
            "product": own["product"].set(is_nameless.fill_null(False), None).fill_null(found["name"]),
            "gene": own["gene"].fill_null(found["gene"]),
            "taxon": own["taxon"].fill_null(found["clade_id"]),
            "best_hit": pl.col("best_hit") if "best_hit" in self.calls.columns else pl.lit(None, pl.String),
        }
        return as_gaf(calls.with_columns(is_complex=is_complex, **about))

    def _complexes(self) -> Iterator[str]:
        called = self.calls.select(pl.col("term").unique()).with_row_index("record")
        yield from called["term"].gather(implied_terms(called, self.ontology).filter(term=_COMPLEX)["record"])

    def gmt(self) -> str:
        rows = implied_terms(self.calls, self.ontology)
        return as_gmt(rows.with_columns(protein=self.proteins["protein"].gather(rows["record"])))

    def topgo(self) -> str:
        return as_topgo_map(self.calls)

    def gff3(self) -> str:
        return self.queries.genomes[self.name].as_gff3(self._additions())  # type: ignore[union-attr]

    def genbank(self) -> str:
        return self.queries.genomes[self.name].as_genbank(self._additions())  # type: ignore[union-attr]

    def _additions(self) -> dict[str, Any]:
        from pfp.formats.genomes.genes import Additions

        terms = dict(self.calls.group_by("record").agg("term").iter_rows())
        rows = (
            self.proteins.with_columns(id=self.queries.records["id"]).with_row_index("record").filter(genome=self.name)
        )
        return {
            id: Additions(terms.get(record, ()), ec.split(SEPARATOR) if ec else (), name, gene)
            for record, id, ec, name, gene in rows["record", "id", "ec", "name", "gene"].iter_rows()
        }
