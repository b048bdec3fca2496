"""task=predict as one call: from a model and queries to a folder of files."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import polars as pl

from pfp.errors import InputError, SettingsError, require_choices
from pfp.external.jobs import Runner
from pfp.formats.files import Sources
from pfp.formats.submissions import CafaEntry
from pfp.model.calls import SUPPORTS
from pfp.model.model import Model
from pfp.model.stored import CARD
from pfp.workflows.annotation import outputs
from pfp.workflows.annotation.annotator import Annotator
from pfp.workflows.annotation.queries import Query, QuerySet, read_queries
from pfp.workflows.annotation.slim import slim_counts, slim_terms
from pfp.workflows.destination import REPORT_FILES, Destination
from pfp.workflows.inputs import Inputs
from pfp.workflows.settings import Tissues


@dataclass(frozen=True)
class Predicting:
    """The keys of task=predict."""

    query: Query
    formats: Sequence[str] = ("tsv",)
    question: str | None = None
    threshold: float | None = None
    slim: str | None = None
    tissues: Tissues = field(default_factory=Tissues)
    entry: CafaEntry = field(default_factory=CafaEntry)
    targets: Sources | None = None

    def __post_init__(self) -> None:
        require_choices("format", self.formats, outputs.FORMATS)
        if self.targets and not (self.query.sequences or self.query.genome):
            object.__setattr__(self, "query", replace(self.query, sequences=self.targets))
        for format in {"gff3", "genbank"}.intersection(self.formats):
            if self.query.sequences:
                raise SettingsError(
                    f"format={format} needs the genes' positions; give query.genome in place of proteins"
                )

    def queries(self, inputs: Inputs, threads: int) -> QuerySet:
        """Read before the model, which may take long to build."""
        queries = read_queries(self.query, inputs, threads, inputs.targets(self.targets))
        for format in {"kaggle", "cafa3"}.intersection(self.formats):
            for repeated in queries.records.filter(pl.col("shown").is_duplicated())["shown"].head(1):
                raise InputError(
                    f"format={format} cannot tell the proteins named {repeated} apart; make the ids unique"
                )
        for unplaced in queries.proteins.filter(pl.col("taxon").is_null())["shown"].head("cafa3" in self.formats):
            if self.query.taxon is None:
                raise InputError(
                    f"CAFA3 files go by taxon, and that of {unplaced} is unknown; give cafa.targets or a taxon"
                )
        return queries


@dataclass
class Prediction:
    """What a run found, and the `files` that it wrote in `out`.

    `genomes` counts each one's proteins by support, and `notes` say what evidence was lacking.
    """

    out: Path
    files: list[str]
    found: outputs.Findings
    slim: pl.DataFrame
    genomes: pl.DataFrame
    thresholds: dict[str, float]
    notes: list[str]

    @property
    def proteins(self) -> pl.DataFrame:
        """The rows of proteins.tsv."""
        return self.found.proteins.drop("clade_id")

    @property
    def headline(self) -> str:
        none, model, homology = (int(self.genomes[support].sum()) for support in SUPPORTS)
        return (
            f"{model + homology:,} of {none + model + homology:,} proteins have a call. "
            f"Support: {homology:,} homology, {model:,} model, {none:,} none."
        )


def require_question(model: Model, question: str | None) -> None:
    if question not in (None, model.card["question"]):
        advice = "train one with +experiment=cafa" if question == "cafa" else "leave question out"
        raise SettingsError(f"the model answers the question {model.card['question']}, not {question}; {advice}")


def run_prediction(
    settings: Predicting, queries: QuerySet, model: Model, inputs: Inputs, destination: Destination, runner: Runner
) -> Prediction:
    require_question(model, settings.question)
    ontology, formats = model.dataset.ontology, list(dict.fromkeys(settings.formats))
    inputs.optional(model.origin and model.origin[0] / CARD)
    annotator = Annotator(model, queries, settings.query, inputs, runner, settings.threshold, settings.tissues)
    slim = slim_terms(settings.slim, ontology, inputs)
    out = destination.claim(inputs, [*outputs.output_patterns(formats, len(queries.genomes) > 1), *REPORT_FILES])
    with annotator.kept_pieces(destination.identity) as pieces:
        found, files = outputs.write_scores(pieces, queries, formats, settings.entry, out)
        counts = slim_counts(found.calls, found.proteins, slim, ontology)
        outputs.write_tables(found, queries, counts, out)
        files = [*outputs.TABLES, *files, *outputs.write_genomes(found, queries, formats, ontology, out)]
    genomes = _by_genome(found.proteins, annotator.clades)
    return Prediction(out, files, found, counts, genomes, annotator.thresholds, annotator.gathered.shortfalls())


def _by_genome(proteins: pl.DataFrame, inferred: dict[str, str]) -> pl.DataFrame:
    given = pl.when(pl.col("clade").n_unique() == 1).then(pl.col("clade").first()).otherwise(pl.lit("several"))
    table = proteins.group_by("genome", maintain_order=True).agg(
        clade=given,
        proteins=pl.len(),
        **{support: (pl.col("support") == support).sum() for support in reversed(SUPPORTS)},
        named=pl.col("name").count(),
        with_gene=pl.col("gene").count(),
        with_ec=pl.col("ec").count(),
    )
    said = pl.col("genome").replace_strict(inferred, default=None, return_dtype=pl.String) + " (inferred)"
    return table.with_columns(clade=pl.coalesce(said, "clade"))
