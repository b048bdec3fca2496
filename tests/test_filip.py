import resource

import numpy as np
import polars as pl
import pytest
from helpers import pfp, refusal, shared, tsv, write

from pfp.data.anatomy import Anatomy, match_samples
from pfp.errors import InputError
from pfp.formats.expression import read_expression
from pfp.formats.fasta import as_fasta


def obo(namespace, terms):
    return "".join(
        f"[Term]\nid: {term}\nname: {name}\nnamespace: {namespace}\n{links}\n\n"
        for term, (name, links) in terms.items()
    )


DEVELOPMENT, BRAIN, FOREBRAIN, LIVER, HEART, ORGAN, OTHER = (f"GO:000000{number}" for number in range(2, 9))
FILES = {
    "go.obo": obo(
        "biological_process",
        {"GO:0000001": ("root", "")}
        | {term: (term, "is_a: GO:0000001") for term in (DEVELOPMENT, OTHER)}
        | {term: (term, f"is_a: {DEVELOPMENT}") for term in (BRAIN, LIVER, HEART, ORGAN)}
        | {FOREBRAIN: (FOREBRAIN, f"relationship: part_of {BRAIN}")},
    ),
    "uberon.obo": obo(
        "uberon",
        {
            "UBERON:0000062": ("organ", ""),
            "UBERON:0000955": ("brain", "is_a: UBERON:0000062"),
            "UBERON:0001876": ("amygdala", "relationship: BFO:0000050 UBERON:0000955"),
            "UBERON:0002037": ("cerebellum", "relationship: part_of UBERON:0000955"),
            "UBERON:0002107": ("liver", 'is_a: UBERON:0000062\nsynonym: "iecur" EXACT []'),
            "UBERON:0001113": ("lobe of liver", "relationship: part_of UBERON:0002107"),
            "UBERON:0000948": ("heart", 'is_a: UBERON:0000062\nsynonym: "pump" RELATED []'),
        },
    ),
    "links.tsv": (
        f"go\tuberon\n{BRAIN}\tUBERON:0000955\n{LIVER}\tUBERON:0001113\n{HEART}\tUBERON:0000948\n"
        f"{ORGAN}\tUBERON:0000062\n"
    ),
    "tpm.gct": "#1.2\n3\t4\nName\tDescription\tBrain - Amygdala\tcerebellum\tiecur\tpump\n"
    "ENSG00000000001.7\tONE\t0\t100\t51\t0\nENSG00000000002.1\tTWO\t30\t30\t1\t0\nENSG00000000003.2\tTHREE\t30\t30\t1\t0\n",
    # One gene has two proteins, and one protein two genes.
    "ids.tsv": "ensembl\tuniprot\nENSG00000000001\tA\nENSG00000000001\tB\nENSG00000000002\tC\nENSG00000000003\tC\n",
    "all.tsv": "".join(
        f"{protein}\t{term}\t0.5\n"
        for protein in "ABCD"
        for term in (BRAIN, FOREBRAIN, LIVER, HEART, ORGAN, OTHER, "GO:9999999")
    ),
}
TISSUES = ("data.ontology=go.obo", "filip.expression=tpm.gct", "filip.anatomy=uberon.obo", "filip.links=links.tsv")
FILTER = ("task=filter", *TISSUES, "predictions=all.tsv")


@pytest.fixture
def folder(tmp_path):
    for name, text in FILES.items():
        write(tmp_path / name, text)
    return tmp_path


def test_what_is_dropped_and_what_is_kept(folder):
    write(folder / "truth.tsv", f"A\t{LIVER}\nB\t{BRAIN}\nC\t{BRAIN}\n")
    pfp(*FILTER, "filip.id_map=ids.tsv", "truth=truth.tsv", "out=out", cwd=folder)
    # A and B average exactly 50 in the brain, which is not above the cut-off; C's two genes sum to 60 there.
    # The liver sample contains the lobe. The heart has no sample, an organ is too general, and D has no data.
    brain = [(protein, term, "brain", 50) for protein in "AB" for term in (BRAIN, FOREBRAIN)]
    assert tsv(folder / "out/removed.tsv")["protein", "term", "tissue_name", "tpm"].rows() == [
        *brain,
        ("C", LIVER, "lobe of liver", 2),
    ]
    kept = tsv(folder / "out/predictions.tsv")
    assert len(kept) == 4 * 7 - 5
    # Nothing under a dropped term is left to bring it back.
    assert kept.filter(pl.col("term").is_in([BRAIN, FOREBRAIN]))["protein"].unique().sort().to_list() == ["C", "D"]
    assert tsv(folder / "out/samples.tsv")["how"].to_list() == ["label", "label", "exact synonym", "ambiguous: heart"]
    assert tsv(folder / "out/tables/dropped.tsv")["dropped", "true", "true by chance"].row(0) == pytest.approx(
        (5, 1, 5 * 3 / 18)
    )

    # The mapping that was written for review is taken back.
    write(folder / "reviewed.tsv", (folder / "out/samples.tsv").read_text().replace("pump\t", "pump\tUBERON:0000948"))
    pfp(*FILTER, "filip.id_map=ids.tsv", "filip.samples=reviewed.tsv", "out=again", cwd=folder)
    assert tsv(folder / "again/removed.tsv").filter(term=HEART)["protein"].to_list() == ["A", "B", "C"]


def test_nothing_mapping_is_an_error(folder):
    assert "no proteins with expression" in refusal(*FILTER, "out=out", cwd=folder)
    assert not (folder / "out/predictions.tsv").exists()


def test_a_full_disk_is_one_clear_error_and_leaves_no_half_file(folder):
    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    write(folder / "all.tsv", f"A\t{LIVER}\t0.5\n" * 20_000)
    line = refusal(*FILTER, "filip.id_map=ids.tsv", "out=out", "cache=cache", cwd=folder, preexec_fn=little_room)
    assert "free some space" in line
    assert [path.name for path in (folder / "out").iterdir()] == ["run.json"]


def test_cafa_targets_are_looked_up_by_their_names_and_keep_their_ids(folder):
    write(folder / "targets.fa", ">T96060000001 A\nMKE\n")
    write(folder / "all.tsv", f"T96060000001\t{BRAIN}\t0.5\nT96060000001\t{LIVER}\t0.456\n")
    pfp(
        *FILTER,
        "filip.id_map=ids.tsv",
        "cafa.targets=targets.fa",
        "format=cafa3",
        "cafa.model=2",
        "out=out",
        cwd=folder,
    )
    assert (folder / "out/pfp_2_9606.txt").read_text() == f"AUTHOR pfp\nMODEL 2\nT96060000001\t{LIVER}\t0.46\nEND\n"


def test_expression_as_it_is_published(tmp_path):
    fantom = (
        "##ColumnVariables[00Annotation]=CAGE peak id\n"
        "00Annotation\tentrezgene_id\tuniprot_id\ttpm.liver%2c%20adult%2c%20pool1.CNhs10624.10018\n"
        "01STAT:MAPPED\tNA\tNA\t5000000\n02STAT:NORM_FACTOR\tNA\tNA\t1.1\nchr1:5..9,+\tentrezgene:1\tuniprot:P1,uniprot:P2\t2.5\n"
    )
    peaks = read_expression(write(tmp_path / "a", fantom))
    assert (peaks.samples, peaks.tpm.tolist()) == (["liver, adult, pool1.CNhs10624.10018"], [[2.5]])
    newer = read_expression(write(tmp_path / "a", fantom.replace("uniprot:P1,uniprot:P2", "P1 P2")))
    assert newer.ids[0, -1] == "P1,P2"
    logarithms = "gene\tliver\n" + "".join(f"G{number}\t{number / 3}\n" for number in range(40))
    with pytest.raises(InputError, match="log scale"):
        read_expression(write(tmp_path / "a", logarithms))
    atlas = read_expression(
        write(tmp_path / "b", "Gene\tGene name\tTissue\tTPM\nE1\tONE\tliver\t2.5\nE1\tONE\tbrain\t4\n")
    )
    assert (atlas.ids.rows(), atlas.samples, atlas.tpm.tolist()) == ([("E1", "ONE")], ["brain", "liver"], [[4, 2.5]])
    assert read_expression(shared("wild/rnaseqc_chr1.gene_tpm.gct.gz")).tpm.shape == (5234, 1)
    uberon = shared("human/uberon.obo.gz")
    assert match_samples([*peaks.samples, "skin"], Anatomy(uberon))["uberon"].to_list() == ["UBERON:0002107", None]


@pytest.fixture
def proteome(folder):
    """600 proteins. Those with the domain N have the brain term, but only where the brain expresses them."""
    random, ids = np.random.default_rng(0), [f"P{number}" for number in range(600)]
    domains, expressed = random.choice(["N", "L", "O"], 600), random.random(600) < 0.5
    terms = np.select([(domains == "N") & expressed, domains == "N", domains == "L"], [BRAIN, ORGAN, LIVER], OTHER)
    sequences = ["".join(random.choice(list("DEFKL"), 20)) for _ in ids]
    write(folder / "known.fa", as_fasta(ids[:500], sequences[:500]))
    write(folder / "new.fa", as_fasta(ids[500:], sequences[500:]))
    write(
        folder / "targets.fa",
        as_fasta([f"T9606{number:07} {name}" for number, name in enumerate(ids[500:])], sequences[500:]),
    )
    table = pl.DataFrame(
        {
            "protein": ids,
            "term": terms,
            "domain": domains,
            "start": 1,
            "end": 9,
            "amygdala": 200.0 * expressed,
            "liver": 99.0,
        }
    )
    table[:500]["protein", "term"].write_csv(folder / "labels.csv")
    table[500:]["protein", "term"].write_csv(folder / "truth.csv")
    table["protein", "domain", "start", "end"].write_csv(folder / "domains.csv")
    table["protein", "amygdala", "liver"].write_csv(folder / "tpm.gct")
    return table[500:], ("data.sequences=known.fa", "data.annotations=labels.csv", "data.domains=domains.csv", *TISSUES)


def test_the_chain_writes_both_models_of_the_entry(folder, proteome):
    pfp(
        "+experiment=filip",
        *proteome[1],
        "query.sequences=new.fa",
        "cafa.targets=targets.fa",
        "truth=truth.csv",
        "out=out",
        cwd=folder,
    )
    plain, filtered = (set((folder / f"out/pfp_{model}_9606.txt").read_text().splitlines()[2:]) for model in (1, 2))
    assert filtered < plain
    assert {line.split("\t")[1] for line in plain - filtered} == {BRAIN}
    assert tsv(folder / "out/predict/predictions.tsv").filter(term=LIVER)["domain"].unique().to_list() == ["L"]
    assert tsv(folder / "out/filter/tables/effect.tsv")["low"].item() > 0
    assert len(tsv(folder / "out/evaluate/scores.tsv")) == 2


def test_the_stack_learns_what_a_low_tpm_is_worth(folder, proteome):
    queries, keys = proteome
    pfp("task=train", "+experiment=cafa", *keys, "predictors=[naive,dcgo,expression]", "model=model", cwd=folder)
    predict = ("task=predict", "model=model", "query.sequences=new.fa", "query.domains=domains.csv")
    assert "proteins lack expression" in pfp(*predict, "out=without", cwd=folder).stderr
    pfp(*predict, *TISSUES[1:], "out=out", cwd=folder)
    scores = queries.filter(domain="N").join(
        tsv(folder / "out/predictions.tsv").filter(term=BRAIN), on="protein", how="left"
    )
    silent, expressed = (scores.filter(amygdala=tpm)["score"].fill_null(0).mean() for tpm in (0, 200))
    assert expressed - silent > 0.5
