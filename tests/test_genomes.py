"""From a genome to its annotation: the inputs, the outputs, the report and the standard model."""

import gzip
import re
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest
from Bio import SeqIO
from Bio.Seq import Seq
from helpers import example_files, opened, pfp, program, refusal, shared, start, tsv, wait_for, write
from mirror import serving, swissprot_file

from pfp import load_model, predict
from pfp.data.proteins import load_proteins
from pfp.errors import InputError
from pfp.formats.fasta import as_fasta
from pfp.store.cache import Cache
from pfp.workflows.annotation.names import GENE
from pfp.workflows.annotation.queries import Query, genome_names, read_queries
from pfp.workflows.annotation.rows import may_be_annotated
from pfp.workflows.inputs import Inputs
from pfp.workflows.settings import EXAMPLE

CHLOROPLAST = EXAMPLE / "genome.gb.gz"
HOSTILE = '<img src=x onerror="window.attacked=1"></script>; a=b,c%20&"/'


def records(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as file:
        return list(SeqIO.parse(file, "genbank"))


def proteins_of(genome, folder, **keys):
    return read_queries(Query(genome=genome, **keys), Inputs(Cache(folder)), 1).records


def assert_valid_gff3(path):
    done = subprocess.run([program("gt"), "gff3validator", path], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.fixture(scope="module")
def shown(tmp_path_factory):
    """What task=predict writes with no keys."""
    program("diamond")
    out = tmp_path_factory.mktemp("shown")
    assert re.search(r"of 85 proteins have a call. Support: \d+ homology", pfp("task=predict", f"out={out}").stderr)
    return out


def test_the_table_has_a_row_for_every_gene_with_names_and_links(shown):
    table = tsv(shown / "proteins.tsv")
    assert table.columns[:7] == ["protein", "genome", "description", "support", "name", "gene", "ec"]
    assert len(table) == 85
    row = table.filter(description="ATP synthase CF1 beta subunit").row(0, named=True)
    assert (row["support"], row["gene"], row["hit_organism"] is not None) == ("homology", "atpD", True)
    assert table.filter(description="RNA polymerase beta subunit")["ec"].item() == "2.7.7.6"
    assert "GO:0005524 ATP binding" in row["molecular_function"]
    assert set(table.filter(support="none")["protein"]) == set(tsv(shown / "no_call.tsv")["protein"])


def test_genbank_comes_back_with_every_original_feature(shown):
    (before,), (after,) = records(CHLOROPLAST), records(shown / "annotated.gbk")
    assert (after.seq, after.id, after.annotations["references"]) == (
        before.seq,
        before.id,
        before.annotations["references"],
    )
    calls = tsv(shown / "most_specific.tsv")
    for old, new in zip(before.features, after.features, strict=True):
        assert (old.type, old.location) == (new.type, new.location)
        assert all(new.qualifiers[key][: len(values)] == values for key, values in old.qualifiers.items())
        terms = [link for link in new.qualifiers.get("db_xref", ()) if link.startswith("GO:")]
        assert terms == calls.filter(protein=old.qualifiers.get("protein_id", [""])[0])["term"].to_list()


def test_genbank_as_gff3_is_valid_and_gives_the_same_proteins(shown, tmp_path):
    assert_valid_gff3(shown / "annotated.gff3")
    bare = write(tmp_path / "bare.gff3", re.sub(r";translation=\w+", "", (shown / "annotated.gff3").read_text()))
    ours, theirs = proteins_of(bare, tmp_path), proteins_of(CHLOROPLAST, tmp_path)
    assert ours["id"].equals(theirs["id"])
    # One start codon is made by RNA editing.
    assert (ours["sequence"] != theirs["sequence"]).sum() == 1


def test_the_enrichment_files_and_the_slim_agree_with_the_calls(shown, example):
    calls = tsv(shown / "most_specific.tsv")
    mapped = [line.split("\t") for line in (shown / "topgo.map").read_text().splitlines()]
    assert [(protein, term) for protein, terms in mapped for term in terms.split(", ")] == calls[
        "protein", "term"
    ].rows()
    sets = {
        term: set(members)
        for term, _, *members in (line.split("\t") for line in (shown / "terms.gmt").read_text().splitlines())
    }
    called = tsv(shown / "predictions.tsv").filter("called")
    slim = tsv(shown / "slim.tsv")
    assert len(slim) > 5
    for term, count in slim["term", "proteins"].rows():
        (index,), holders = example.ontology.indices([term]), set(called.filter(term=term)["protein"])
        assert sets[term] == holders if may_be_annotated(example.ontology)[index] else sets[term] <= holders
        assert len(sets[term]) == count
        assert index in example.ontology.subsets["goslim_generic"]


def test_a_slim_of_ones_own_counts_as_goatools_maps_it(trained, tmp_path):
    from goatools.mapslim import mapslim
    from goatools.obo_parser import GODag

    slim = shared("wild/goslim_generic.obo")
    result = predict(trained / "model", tmp_path / "out", genome=CHLOROPLAST, slim=str(slim))
    whole = GODag(str(write(tmp_path / "go.obo", gzip.decompress(example_files()[2].read_bytes()))), prt=None)
    part, expected = GODag(str(slim), prt=None), set()
    # goatools follows only is_a, as molecular function all but does.
    for protein, term in result.found.calls.filter(aspect="molecular_function")["protein", "term"].rows():
        expected |= {(protein, each) for each in mapslim(term, whole, part)[1] - {"GO:0003674"}}
    counts = pl.DataFrame(list(expected), ["protein", "term"], orient="row").group_by("term").len()
    assert dict(result.slim.filter(aspect="molecular_function")["term", "proteins"].rows()) == dict(counts.rows())


def test_contigs_come_back_as_valid_gff3_and_as_genbank(trained, tmp_path):
    contig = shared("wild/contig_MIIJ01000039.fna.gz")
    table = predict(trained / "model", tmp_path / "out", genome=contig, format=["gff3", "genbank"]).proteins
    assert_valid_gff3(tmp_path / "out/annotated.gff3")
    assert (
        (tmp_path / "out/annotated.gff3").read_text().count("Ontology_term=")
        == (table["support"] != "none").sum()
        > 100
    )
    ours = [each.qualifiers["translation"][0] for each in records(tmp_path / "out/annotated.gbk")[0].features]
    theirs = load_proteins([shared("wild/prodigal_MIIJ01000039.meta.faa.gz")])["sequence"]
    assert len(ours) == len(table)
    # Prodigal ran in its other mode there, and chose other starts for some genes.
    assert len({each[-20:] for each in ours} & set(theirs.str.tail(20))) > 0.85 * len(theirs)


def coded(protein, tryptophan="TGG"):
    table = {str(Seq(a + b + c).translate()): a + b + c for a in "ACGT" for b in "ACGT" for c in "ACGT"}
    return "".join((table | {"W": tryptophan})[residue] for residue in protein) + "TAA"


@pytest.fixture
def spliced(trained, tmp_path):
    """A GFF3 and its FASTA, with a spliced gene on the minus strand, one in the genetic code 4, and a pseudogene."""
    known = load_model(trained / "model").dataset.proteins
    first, second = known.filter(pl.col("sequence").str.contains("^M.{150,}W"))["sequence"][:2]
    one, two = coded(first), coded(second, "TGA")
    minus = str(Seq(one[:100] + "GT" + "A" * 46 + "AG" + one[100:]).reverse_complement())
    end, last = len(minus), len(minus) + len(two)
    rows = [
        ("gene", 1, end, "-", ".", "ID=g1;Name=A%3BB"),
        ("mRNA", 1, end, "-", ".", "ID=t1;Parent=g1"),
        ("CDS", 1, end - 150, "-", 2, "ID=c1.2;Parent=t1;protein_id=one;Ontology_term=GO:0000001;"),
        ("CDS", end - 99, end, "-", 0, "ID=c1.1;Parent=t1;protein_id=one"),
        (
            "CDS",
            end + 1,
            last,
            "+",
            0,
            "ID=two;transl_table=4;product=" + re.sub("[;=,%&]", lambda m: f"%{ord(m[0]):02X}", HOSTILE),
        ),
        ("pseudogene", last + 1, last + 90, "+", ".", "ID=g3"),
        ("CDS", last + 1, last + 90, "+", 0, "ID=c3;Parent=g3"),
    ]
    lines = ["\t".join(map(str, ("chr", "mine", *row[:3], ".", *row[3:]))) for row in rows]
    write(tmp_path / "genes.gff3", "\r\n".join(["##gff-version 3", "# my comment", *lines, ""]))
    write(tmp_path / "assembly.fa.gz", gzip.compress(f">chr one\n{minus}{two}{'ACG' * 30}\n".lower().encode()))
    return [tmp_path / "genes.gff3", tmp_path / "assembly.fa.gz"], first, second


def test_a_gff3_with_a_separate_fasta_comes_back_whole(trained, spliced, tmp_path):
    files, first, second = spliced
    assert proteins_of(files, tmp_path)["id", "sequence", "description"].rows() == [
        ("one", first, None),
        ("two", second, HOSTILE),
    ]
    predict(trained / "model", tmp_path / "out", genome=files, format=["gff3", "genbank"])
    before, after = (path.read_text().splitlines() for path in (files[0], tmp_path / "out/annotated.gff3"))
    assert [number for number, (old, new) in enumerate(zip(before, after, strict=True)) if old != new] == [4, 5, 6]
    assert all(
        new.startswith(old.rstrip(";")) and ",GO:" in new for old, new in zip(before[4:7], after[4:7], strict=True)
    )
    assert_valid_gff3(tmp_path / "out/annotated.gff3")
    (record,) = records(tmp_path / "out/annotated.gbk")
    assert [each.type for each in record.features] == ["gene", "mRNA", "CDS", "CDS", "pseudogene", "CDS"]
    assert record.features[3].qualifiers["product"] == [HOSTILE]
    assert str(record.features[2].extract(record.seq).translate(to_stop=True)) == first


def test_hostile_names_from_the_reference_stay_text(spliced, tmp_path):
    from pfp.formats.genomes.genes import Additions

    files = read_queries(Query(genome=spliced[0]), Inputs(Cache(tmp_path)), 1).genomes["genes"]
    found = {"one": Additions(["GO:0000002"], ["1.1.1.1"], HOSTILE, "a;b")}
    assert_valid_gff3(again := write(tmp_path / "again.gff3", files.as_gff3(found)))
    assert proteins_of([again, spliced[0][1]], tmp_path)["description", "gene"].row(0) == (HOSTILE, "a;b")
    assert proteins_of(write(tmp_path / "again.gbk", files.as_genbank(found)), tmp_path)["description", "gene"].row(
        0
    ) == (HOSTILE, "a;b")


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.gff", "##gff-version 3\nc\t.\tCDS\t1\t9\t.\t+\t0\tID=a\n", "it has no sequences; put a.fna beside it"),
        ("a.gff", "##gff-version 3\nc\t.\tCDS\t1\t9\t.\t+\t0\tID=a\n>d\nACGT\n", "line 2: there is no sequence c"),
        (
            "a.gff",
            "##gff-version 3\nc\t.\tCDS\t1\t9\t.\t+\t0\tID=a\n>c\nACGT\n",
            "line 2: this lies beyond the end of c",
        ),
        ("a.gff", "##gff-version 3\nc . CDS 1 9\n>c\nACGT\n", "line 2: expected GFF3's nine columns"),
        ("a.gtf", 'c\t.\tCDS\t1\t3\t.\t+\t0\tgene_id "a";\n>c\nACGT\n', "this is GTF"),
        ("a.gbk", "LOCUS       a   9 bp    DNA\nFEATURES", "cut short"),
        ("a.fa", ">a\nMKEFLLEEQQ\n", "give proteins as query.sequences"),
        ("a.fa", ">a\nACGT\n", "no coding sequence"),
        ("a.dat", "hello\n", "neither GenBank, GFF3 nor FASTA"),
    ],
)
def test_a_faulty_genome_gets_one_clear_line(tmp_path, name, text, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        proteins_of(write(tmp_path / name, text), tmp_path)


def test_genomes_are_told_apart(trained, tmp_path):
    assert genome_names([tmp_path / "a/x.faa", tmp_path / "b/x.faa.gz"]) == ["a_x", "b_x"]
    strains = [shutil.copy(CHLOROPLAST, tmp_path / f"strain.{number}.gz") for number in (1, 2)]
    assert proteins_of(strains, tmp_path)["genome"].n_unique() == 2
    (folder := tmp_path / "genomes").mkdir()
    write(folder / "one.fna", ">contig\nACGT\n")
    for name in ("one.gb.gz", "two.gbk.gz"):
        shutil.copy(CHLOROPLAST, folder / name)
    write(folder / "one.faa", ">a\nMKV\n")
    pfp(
        "task=predict",
        f"model={trained}/model",
        "query.genome=genomes",
        "format=[tsv,gaf,gmt,genbank]",
        "out=out",
        cwd=tmp_path,
    )
    assert tsv(tmp_path / "out/proteins.tsv").group_by("genome", maintain_order=True).len().rows() == [
        ("one", 85),
        ("two", 85),
    ]
    for table in ("predictions.tsv", "most_specific.tsv", "no_call.tsv", "slim.tsv"):
        one, two = tsv(tmp_path / "out" / table).partition_by("genome", include_key=False)
        assert one[:, :2].equals(two[:, :2])
    assert sorted(path.name for path in tmp_path.glob("out/genomes/two/*")) == [
        "annotated.gbk",
        "predictions.gaf",
        "terms.gmt",
    ]
    assert "needs the genes' positions" in refusal(
        "task=predict", "model=model", "query.sequences=new.fa", "format=gff3", cwd=trained
    )
    assert "give it as query.genome" in refusal(
        "task=predict", "model=model", f"query.sequences={CHLOROPLAST}", cwd=trained
    )


def test_a_name_needs_whole_hits_that_agree():
    rows = [
        (0, "recA", 300, 1),
        (0, "RecA", 290, 1),
        (0, "radA", 150, 1),
        (4, "lone", 300, 1),
        (1, "tufA", 300, 1),
        (1, "tufB", 299, 1),
        (2, "gyrB", 300, 0.3),
        *[(3, "MJ0042", 300, 1)] * 2,
    ]
    hits = pl.DataFrame(rows, ["record", "gene", "bits", "coverage"], orient="row")
    assert GENE.names(hits.with_columns(hit_coverage=1, identity=0.6, best_bits=300)).rows() == [(0, "recA")]


def test_the_report_finds_any_protein_and_keeps_text_as_text(trained, tmp_path):
    known = load_proteins([trained / "known.fa"])
    headers = [*known["id"][:-1], f"<b>last {HOSTILE}"]
    write(tmp_path / "<i>many.fa", as_fasta(headers, known["sequence"]))
    pfp(
        "task=predict",
        f"model={trained}/model",
        f"query.sequences=[*many.fa,{trained}/new.fa]",
        "out=out",
        cwd=tmp_path,
    )
    table, calls = tsv(tmp_path / "out/proteins.tsv"), tsv(tmp_path / "out/predictions.tsv").filter("called")
    with opened(tmp_path / "out/report.html") as page:
        assert re.search(r"of 3,000 proteins have a call. Support: [\d,]+ homology", page.inner_text(".answer"))
        assert page.locator(".bars .legend span").all_inner_texts() == [" <i>many (1)", " new (2)"]
        (search := page.locator(".browser input")).fill("<b>last")
        assert page.inner_text(".protein h3").startswith("<b>last")
        assert HOSTILE in page.inner_text(".protein p")
        links = page.locator(".protein a").evaluate_all("links => links.map((link) => link.href)")
        assert f"https://www.uniprot.org/uniprotkb/{known['id'][-1]}" in links
        assert f"https://www.ebi.ac.uk/QuickGO/term/{calls.filter('specific', protein='<b>last')['term'][0]}" in links
        # A general term finds the proteins that have one under it.
        search.fill("GO:0016301")
        assert page.inner_text("[role=status]").startswith(f"{len(calls.filter(term='GO:0016301'))} of 3,000")
        search.fill(named := table.drop_nulls("name")["name"][-1])
        assert named in page.inner_text(".browser .scroll")
        assert page.evaluate("window.attacked") is None


def test_a_killed_run_goes_on_from_its_finished_pieces(trained, tmp_path):
    queries = load_proteins([trained / "new.fa"])
    write(tmp_path / "q.fa", "".join(as_fasta(queries["id"] + f"_{copy}", queries["sequence"]) for copy in range(35)))
    command = ("task=predict", f"model={trained}/model", "query.sequences=q.fa", "cache=cache", "format=gaf", "out=out")
    run = start(*command, cwd=tmp_path)
    wait_for(lambda: list(tmp_path.glob("cache/pieces/*/*.proteins.parquet")))
    run.kill()
    run.communicate()
    assert re.search(r"Scoring: [12] of 3 pieces were done before", pfp(*command, cwd=tmp_path).stderr)
    assert len(tsv(tmp_path / "out/proteins.tsv")) == 10_500
    assert not list(tmp_path.glob("cache/pieces/*/"))


def test_the_standard_model_is_built_once_and_then_needs_no_network(example, tmp_path):
    program("diamond")
    site = shutil.copytree(shared("taxonomy"), tmp_path / "site", copy_function=shutil.copyfile)
    site.chmod(0o755)
    write(site / "go-basic.obo", gzip.decompress(example_files()[2].read_bytes()))
    write(
        site / "sprot",
        swissprot_file(example.proteins[::3], tsv(example_files()[1]).with_columns(evidence=pl.lit("IEA"))),
    )
    write(tmp_path / "q.fa", as_fasta(example.proteins["id"][:30], example.proteins["sequence"][:30]))
    # As task=fetch may have left one. It holds no model.
    (tmp_path / "swissprot").mkdir()
    command = ("task=predict", "model=swissprot", "query.sequences=q.fa", "cache=cache")
    with serving(site) as mirror, ThreadPoolExecutor(2) as pool:
        runs = pool.map(
            lambda out: pfp(*command, f"url={mirror.address}/sprot", f"out={out}", cwd=tmp_path).stderr, "ab"
        )
        assert sum("This downloads Swiss-Prot" in errors for errors in runs) == 1
    assert len(mirror.requests) == 6
    begun = time.time()
    assert "downloads" not in pfp(*command, "out=c", cwd=tmp_path).stderr
    assert (tmp_path / "cache/models/swissprot/model.json").stat().st_mtime < begun
    assert len({(tmp_path / out / "proteins.tsv").read_text() for out in "abc"}) == 1
    assert "Swiss-Prot: last changed 2014-01-22. GO: releases/2022-07-01." in (tmp_path / "c/report.html").read_text()
