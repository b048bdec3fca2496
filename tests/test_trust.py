"""Right about known proteins, silent about junk, and true to the taxon and to GO's rules."""

import numpy as np
import polars as pl
import pytest
from helpers import example_files, pfp, program, sequences, shared, train, tsv, write
from references import decoys

from pfp import annotate, load_model, predict
from pfp.data.constraints import TaxonConstraints
from pfp.data.dataset import Dataset
from pfp.data.ontology import Ontology
from pfp.data.proteins import load_proteins
from pfp.data.taxonomy import RANKS, Taxonomy
from pfp.errors import SettingsError
from pfp.evidence.search import REPRESENTATIVE, TWO_STAGES, Search, as_if_searched, for_training, representatives
from pfp.external.jobs import Runner
from pfp.formats.fasta import as_fasta
from pfp.store.cache import Cache
from pfp.workflows.folding import clade_groups

NUCLEUS, MITOCHONDRION, PHOTOSYNTHESIS, BINDING = "GO:0005634", "GO:0005739", "GO:0015979", "GO:0005515"


@pytest.fixture(scope="module")
def taxonomy():
    return Taxonomy.load(shared("taxonomy/taxdump.tar.gz"), {})


@pytest.fixture(scope="module")
def release():
    return Ontology.load(shared("wild/go-basic-2021.obo.xz"), Cache.at(None))


@pytest.fixture(scope="module")
def tree_of_life(tmp_path_factory):
    """A model of a bacterium, an archaeon, a yeast and a plant: those of genomes/."""
    program("diamond")
    folder, proteins = tmp_path_factory.mktemp("life"), load_proteins([shared("genomes/proteins.fasta.gz")])
    write(folder / "known.fa", as_fasta(proteins["id"] + " OX=" + proteins["taxon"].cast(str), proteins["sequence"]))
    keys = {"sequences": "known.fa", "annotations": shared("genomes/truth.tsv.gz"), "constraints": shared("taxonomy")}
    keys |= {"ontology": shared("wild/go-basic-2021.obo.xz"), "taxonomy": shared("taxonomy/taxdump.tar.gz")}
    errors = pfp("task=train", *(f"data.{key}={each}" for key, each in keys.items()), "model=model", cwd=folder).stderr
    assert "too few clades" in errors
    return load_model(folder / "model"), proteins


def test_junk_gets_no_call(example, trained, tmp_path):
    junk = decoys(example.proteins, 300, seed=0) | {
        "short": "MKV",
        "poly": "M" + "QP" * 60,
        "masked": "MKL" + "X" * 200,
    }
    result = predict(
        trained / "model", tmp_path, sequences=write(tmp_path.parent / "junk.fa", as_fasta(junk, junk.values()))
    )
    assert result.headline == "0 of 303 proteins have a call. Support: 0 homology, 0 model, 303 none."
    assert not tsv(tmp_path / "predictions.tsv")["called"].any()


def test_a_fragment_is_called_by_its_hit_and_a_borrowed_domain_brings_less(example, trained):
    model = load_model(trained / "model")
    known = model.dataset.proteins.filter(pl.col("sequence").str.len_bytes() > 400).head(40)
    junk = list(decoys(known, 80, seed=0).values())[::2]
    parts = {"whole": known["sequence"], "fragment": known["sequence"].str.slice(100, 200)}
    parts["fused"] = pl.Series(junk) + known["sequence"].str.slice(100, 45)
    queries = {f"{name}{row}": sequence for name, each in parts.items() for row, sequence in enumerate(each)}
    rows = annotate(model, queries, taxon="bacteria").filter("called")
    calls = dict(rows.group_by(pl.col("protein").str.extract(r"^(\D+)")).len().rows())
    assert calls["fragment"] > 0.7 * calls["whole"]
    assert calls.get("fused", 0) < 0.5 * calls["whole"]


def test_the_calls_reach_the_stated_precision(example, trained):
    from pfp import evaluate

    calls = tsv(trained / "out/predictions.tsv").filter("called").select("protein", "term", score=1.0)
    truth = tsv(example_files()[1]).join(calls, on="protein", how="semi")
    assert evaluate(calls, truth, example.ontology, resamples=0).scores["precision"].mean() > 0.86


def test_taxa_are_found_by_id_or_name(taxonomy):
    assert [taxonomy.find(each) for each in ("562", "escherichia COLI", "Bacteria", "archaea")] == [562, 562, 2, 2157]
    assert taxonomy.lineages(np.array([83333]))[0, [0, RANKS.index("family"), -1]].tolist() == [2, 543, 562]
    with pytest.raises(SettingsError, match="does not know the taxon Nessie"):
        taxonomy.find("Nessie")


def test_constraints_pass_to_descendants_and_an_inferred_clade_is_taken_with_care(taxonomy, release):
    constraints = TaxonConstraints.load(shared("taxonomy"), release)
    terms = release.indices([NUCLEUS, "GO:0005730", PHOTOSYNTHESIS, "GO:0006412"])

    def ruled_out(taxon, is_cautious=False):
        return constraints.ruled_out(taxon, taxonomy, is_cautious)[terms].tolist()

    assert ruled_out(83333)[:2] == ruled_out(243232)[:2] == [True, True]
    assert ruled_out(9606) == [False, False, True, False]
    assert ruled_out(3702) == ruled_out(2759) == ruled_out(-1) == [False] * 4
    assert ruled_out(2759, is_cautious=True) == [False, False, True, False]


def test_clade_folds_part_no_genus(taxonomy, example):
    taxa = taxonomy.nodes.filter(rank=RANKS.index("species"))["taxon"].sample(3000, seed=0)
    dataset = Dataset(example.proteins.with_columns(taxon=taxa), example.ontology, example.direct, taxonomy)
    clades = pl.DataFrame(taxonomy.lineages(dataset.taxa), RANKS).with_columns(group=clade_groups(dataset, 0))
    whole = {
        rank: clades.filter(pl.col(rank) > 0)
        .group_by(rank)
        .agg(pl.col("group").n_unique(), pl.len())
        .filter(pl.col("len") > 3)["group"]
        .eq(1)
        .mean()
        for rank in ("genus", "family", "order")
    }
    assert 0.2 < whole["order"] < whole["family"] < whole["genus"] == 1


def test_a_files_clade_is_inferred_and_a_mixed_file_is_judged_protein_by_protein(tree_of_life, tmp_path):
    model, proteins = tree_of_life
    (files := tmp_path / "genomes").mkdir()
    parts = {str(taxon): part.head(150) for (taxon,), part in proteins.group_by("taxon", maintain_order=True)}
    for name, part in (parts | {"mixed": pl.concat(part.head(20) for part in parts.values())}).items():
        write(files / f"{name}.faa", as_fasta(part["id"], part["sequence"].str.slice(1)))
    result = predict(model, tmp_path / "out", sequences=files)
    assert result.genomes.filter(genome="mixed")["clade"].item().startswith("mixed")
    placed = result.found.proteins.join(proteins.select("taxon", protein="id"), on="protein").drop_nulls("clade_id")
    assert len(placed) > 0.95 * len(result.proteins)
    assert all(
        clade in model.dataset.taxonomy.ancestors(taxon) for clade, taxon in placed["clade_id", "taxon"].unique().rows()
    )
    calls = tsv(tmp_path / "out/predictions.tsv", schema_overrides={"genome": pl.String}).filter("called")
    organelles = calls.filter(pl.col("term").is_in([NUCLEUS, MITOCHONDRION]))["genome"]
    assert {"284812", "39947"} <= set(organelles) <= {"284812", "39947", "mixed"}


def test_a_given_taxon_rules_terms_out(tree_of_life):
    model, proteins = tree_of_life
    queries = sequences(proteins.filter(taxon=284812).head(40))
    assert NUCLEUS in annotate(model, queries, taxon="Schizosaccharomyces pombe")["term"]
    assert NUCLEUS not in annotate(model, queries, taxon="Escherichia coli")["term"]


def test_the_gaf_keeps_gos_rules(tree_of_life, release, tmp_path):
    from goatools.anno.gaf_reader import GafReader

    model, proteins = tree_of_life
    headers = proteins.select(pl.format("{}-2 My name OX={} GN=abc1", "id", "taxon")).to_series()
    queries = write(tmp_path / "q.fa", as_fasta(headers[::3], proteins["sequence"][::3]))
    predict(model, tmp_path / "out", sequences=queries, format=["tsv", "gaf"])
    rows = pl.read_csv(
        tmp_path / "out/predictions.gaf", separator="\t", has_header=False, comment_prefix="!", quote_char=None
    )
    rows = rows.rename(dict(zip(rows.columns, map(str, range(1, 18)), strict=True)))
    banned = {BINDING, "GO:0005488", *(release.ids[term] for term in release.subsets["gocheck_do_not_annotate"])}
    assert BINDING in tsv(tmp_path / "out/predictions.tsv").filter("called")["term"]
    assert not banned & {*rows["5"], *tsv(tmp_path / "out/most_specific.tsv")["term"]}
    relations = dict(rows["5", "4"].rows())
    assert [relations[term] for term in ("GO:0015935", NUCLEUS, "GO:0006412")] == [
        "part_of",
        "located_in",
        "involved_in",
    ]
    assert rows["3", "10"].unique().rows() == [("abc1", "My name")]
    assert ("UniProtKB:" + rows["2"] + "-2" == rows["17"]).all()
    assert rows["8"].drop_nulls().str.contains(r"^UniProtKB:\w+$").sum() == rows["8"].count() > 0.9 * len(rows)
    assert len(GafReader(str(tmp_path / "out/predictions.gaf"), prt=None).associations) == len(rows)


def test_a_deep_search_cut_down_is_the_search_itself(example, tmp_path):
    program("diamond")
    reference, queries, cache = example.proteins[:2700], example.proteins[2700:], Cache(tmp_path)
    reference = reference.with_columns(**{REPRESENTATIVE: representatives(reference["sequence"], cache, 2)})
    own, deep = (
        Search(reference, stages, cache, Runner(2)).of(queries) for stages in (TWO_STAGES, for_training(TWO_STAGES))
    )
    assert as_if_searched(deep, TWO_STAGES, example.lengths[2700:]).rows().equals(own.rows())
    # The second stage finds relatives of queries that the first left without.
    assert len(np.unique(own.query)) > len(np.unique(own.query[own.stage == 0])) + 10


def test_a_domain_of_life_that_training_hardly_saw_keeps_its_calls(example, tmp_path):
    program("diamond")
    known = example.subset(np.arange(1500)).with_columns(taxon=np.r_[243232, example.taxa[1:1500]])
    model, queries = train(known, tmp_path), sequences(example.proteins[1500:1700])
    calls = [annotate(model, queries, taxon=taxon)["called"].sum() for taxon in ("bacteria", "archaea", "eukaryota")]
    assert min(calls) > 0.75 * max(calls) > 1000
