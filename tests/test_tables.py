"""Columns are found by declaration: other tools' layouts, what is refused, and what must change no result."""

import random

import numpy as np
import pandas as pd
import polars as pl
import pytest
from helpers import write

from pfp.data.ids import IdMatcher
from pfp.data.problem import load_problem
from pfp.errors import InputError, SettingsError
from pfp.formats.accretion import read_accretion
from pfp.formats.annotations import read_annotations, read_predictions
from pfp.formats.domains import read_domains
from pfp.formats.expression import read_expression
from pfp.formats.fasta import read_fasta
from pfp.formats.groups import read_groups
from pfp.formats.hits import read_hits
from pfp.formats.id_map import read_id_map
from pfp.formats.layout import ColumnNames
from pfp.formats.links import read_links, read_samples
from pfp.formats.taxa import read_taxa
from pfp.formats.tsv import write_table
from pfp.formats.vectors import read_vectors

A, B, C = "GO:0000002", "GO:0000003", "GO:0000004"


def positives(source, **columns):
    rows = pl.concat(read_annotations(source, ColumnNames(columns)))
    return sorted(rows.filter(~pl.col("negated"))["protein", "term", "evidence"].rows(), key=str)


def scores(source, **columns):
    return sorted(pl.concat(read_predictions(source, ColumnNames(columns))).drop("line").rows())


# Each gives P1 the terms A and B. The last part is the evidence that it states.
FORMATS = {
    "gpad 1.1": (
        f"!gpa-version: 1.1\nUniProtKB|P1|enables|{A}|PMID:1|ECO:0000314|||20200101|UniProt|part_of({C})|\n"
        f"UniProtKB|P1|enables|{B}|PMID:1|ECO:0009999|{C}||20200101|UniProt||go_evidence=IDA\n"
        f"UniProtKB|P1|NOT~enables|{C}|PMID:1|ECO:0000314|||20200101|UniProt||\n",
        "IDA",
    ),
    "gpad 2.0": (
        f"P1|NOT|RO:0002327|{C}|PMID:1|ECO:0000314|||2020-01-01|UniProt||\n"
        + "".join(f"P1||RO:0002327|{term}|GO_REF:1|ECO:0007322|||2020-01-01|UniProt||\n" for term in (A, B)),
        "IEA",
    ),
    "quickgo": (
        "GENE PRODUCT DB|GENE PRODUCT ID|SYMBOL|QUALIFIER|GO TERM|GO NAME|ECO ID|WITH/FROM\n"
        + "".join(f"UniProtKB|P1|tas|enables|{term}|does not|ECO:0000315|{C}\n" for term in (A, B)),
        "IMP",
    ),
    "gene2go": (
        "#tax_id|GeneID|GO_ID|Evidence|Qualifier|GO_term|PubMed|Category\n"
        f"562|P1|{A}|IDA|-|a|-|Function\n562|P1|{B}|IDA|enables|b|-|Function\n"
        f"562|P1|{C}|IDA|NOT enables|c|-|Function\n",
        "IDA",
    ),
    "biomart": (
        "Gene stable ID|Protein stable ID|GO term accession|GO term name|GO term evidence code\n"
        f"G1|P1|{A}|a|IBA\nG1|P1|{B}|b|IBA\nG1||{C}|c|IBA\nG2|P2|||\n",
        "IBA",
    ),
    "uniprot": (
        "From|Entry|Entry Name|Gene Ontology (molecular function)|Gene Ontology (cellular component)\n"
        f"x|P1|ONE|1:2 binding [{A}]|b [{B}]\ny|P2|TWO||\n",
        None,
    ),
    "topgo": (f"P0|\nP1|{A}, {B}\n", None),
    "cafa": (f"P1|{A}|MFO\nP1|{B}|F\n", None),
    "emapper 1": (
        "# emapper version: 1.0.3\n#query_name|seed_eggNOG_ortholog|seed_ortholog_score|GO_terms\n"
        f"P1|1.a|200|{A},{B}|more|cells\nP2|1.b|90|\n# 2 queries scanned\n",
        None,
    ),
    "pannzer anno": (
        "qpid|type|score|PPV|id|desc\nP1|original_DE|n.d.|n.d.|n.d.|x\nP1|DE|1.2|0.5|0.47|a kinase\n"
        "P1|MF_ARGOT|7|1|0000002|a\nP1|CC_ARGOT|7|1|3|b\nP1|EC_ARGOT|7|1|2.7.1.1|GO:0000004\n",
        None,
    ),
    "blast2go table": (f"SeqName|Description|GO IDs\nP1|a protein|F:{A}; C:{B}\n", None),
}


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("title", ["", "Supplementary table 2\n"])
def test_other_tools_layouts(tmp_path, name, title):
    text, evidence = FORMATS[name]
    path = write(tmp_path / "file", title + text.replace("|", "\t").replace("~", "|"))
    assert positives(path) == [("P1", A, evidence), ("P1", B, evidence)]
    if name != "cafa":
        assert scores(path) == [("P1", A, 1), ("P1", B, 1)]


@pytest.mark.parametrize(
    ("read", "text", "cause", "columns"),
    [
        (positives, f"gene,id,term\nx,P1,{A}\n", "'gene' or 'id'", {"protein": "id"}),
        (positives, f"who,what,why\nP1,{A},x\n", "'why' is no aspect", {"protein": "who", "term": "what"}),
        (positives, f"protein,term,holds\nP1,{A},1\nP1,{B},0\n", "could be the label", {"label": "holds"}),
        (positives, f"protein,term,note\nP1,{A},\nP1,{B},NOT\n", "could be the qualifier", {"qualifier": "note"}),
        (positives, f"protein,term,count\nP1,{A},0\n", "could be the label", {"label": "none"}),
        (scores, f"protein,term,evalue,mine\nP1,{A},0.001,1\n", "no column is named score", {"score": "mine"}),
        (scores, f"protein,term,label\nP1,{A},0\n", "no column is named score", {"score": "none"}),
        (scores, f"protein,term,prob,confidence\nP1,{A},1,0.3\n", "'prob' or 'confidence'", {"score": "prob"}),
    ],
)
def test_doubt_is_refused_until_the_user_names_the_column(tmp_path, read, text, cause, columns):
    path = write(tmp_path / "table.csv", text)
    for source in (path, pl.read_csv(path), pd.read_csv(path)):
        if source is path or "who" not in text:
            with pytest.raises(InputError, match=cause):
                read(source)
        assert read(source, **columns) == [("P1", A, None if read is positives else 1)]


def test_a_column_name_that_no_table_has_is_refused(tmp_path):
    columns = ColumnNames({"protein": ["protein", "gene"]})
    read_annotations(write(tmp_path / "a", f"protein,term\nP1,{A}\n"), columns)
    with pytest.raises(SettingsError, match="column 'gene'"):
        columns.require_used()


@pytest.mark.parametrize("text", [f"P1\t{A}\nP2\t{A}\t0.5\n", f"P1\t{A}\t0.5\nP2\t{A}\n"])
def test_a_row_that_lost_its_score_does_not_score_one(tmp_path, text):
    with pytest.raises(InputError, match="the score must be a number"):
        scores(write(tmp_path / "a", text))


def test_what_pfp_writes_is_read_back(tmp_path):
    ids = ["=A1", "-x", "@y", "'=z", "'q", "#1", "!2", 'a"b', "model.1", "END"]
    write_table(tmp_path / "a", pl.DataFrame({"protein": ids, "term": A, "score": 0.5, "called": [True] * 9 + [False]}))
    assert scores(tmp_path / "a") == sorted((name, A, 0.5) for name in ids)
    assert {row[0] for row in positives(tmp_path / "a")} == set(ids[:9])


@pytest.mark.parametrize(("cell", "taxon"), [("83,333", 83333), ("taxon:562|taxon:1", 562), ("E. coli K-12", None)])
def test_taxa_are_read_whole(tmp_path, cell, taxon):
    assert (
        next(read_annotations(write(tmp_path / "a", f"protein\tterm\ttaxon\nP1\t{A}\t{cell}\n")))["taxon"][0] == taxon
    )


@pytest.mark.parametrize("cell", ["83 333", "٥٦٢", "562²", "8.3e4", "9" * 20])
def test_a_garbled_taxon_is_refused(tmp_path, cell):
    with pytest.raises(InputError, match=r"line 2: .* not an NCBI taxon id"):
        list(read_annotations(write(tmp_path / "a", f"protein\tterm\ttaxon\nP1\t{A}\t{cell}\n")))


@pytest.mark.parametrize("name", ["", "Unnamed: 0", "index", "X"])
def test_row_numbers_are_never_a_feature(tmp_path, name):
    path = write(tmp_path / "a.csv", f"{name},a,label\n" + "".join(f"{n},0.5,{int(n < 9)}\n" for n in range(30)))
    if name == "X":
        with pytest.raises(InputError, match="numbers the rows"):
            load_problem(path)
    assert load_problem(path, columns=ColumnNames({"protein": "X"})).features.shape == (30, 1)


def test_twenty_thousand_columns(tmp_path):
    values = np.random.default_rng(0).integers(1000, size=(4, 20_000)) / 8
    pl.DataFrame(values).with_columns(label=pl.Series([0, 1, 0, 1])).write_csv(tmp_path / "a.csv")
    assert sorted(load_problem(tmp_path / "a.csv").features.toarray().tolist()) == sorted(values.tolist())


def term(chance):
    return f"GO:{chance.randrange(40):07}"


def gaf_row(n, chance):
    qualifier = "NOT|enables" if n > 240 else "enables"
    return [
        "DB",
        f"P{n}",
        "tas",
        qualifier,
        term(chance),
        "PMID:1",
        "IDA",
        "",
        "F",
        "",
        "",
        "protein",
        "taxon:1",
        "20200101",
        "DB",
    ]


def problem(path):
    found = load_problem(path)
    return list(zip(found.ids, np.nan_to_num(found.features.toarray(), nan=-1).tolist(), found.labels, strict=True))


def expression(path):
    table = read_expression(path)
    return sorted(zip(table.ids.rows(), np.nan_to_num(table.tpm, nan=-1).tolist(), strict=True)), table.samples


def vectors(path):
    ids, values = read_vectors(path)
    return sorted(zip(ids, values.tolist(), strict=True))


def in_order(read):
    return lambda path: sorted(read(path).drop("line", strict=False).rows(), key=str)


# A reader, a header, and the nth row. Rows past the 240th are of another kind than the first.
TABLES = {
    "annotations": (
        positives,
        "protein qualifier term evidence",
        lambda n, c: [f"P{n}", "NOT" * (n > 240), term(c), "IEA" if n > 240 else ""],
    ),
    "bare annotations": (positives, None, lambda n, c: [f"P{n}", f"{term(c)};{term(c)}" if n > 240 else term(c)]),
    "gaf": (positives, None, gaf_row),
    "predictions": (scores, "protein term score", lambda n, c: [f"P{n}", term(c), c.random() if n > 240 else 1]),
    "bare predictions": (scores, None, lambda n, c: [f"P{n}", term(c), c.random()]),
    "accretion": (in_order(read_accretion), "term ia", lambda n, c: [f"GO:{n:07}", c.random() * (n > 240)]),
    "bare accretion": (in_order(read_accretion), None, lambda n, c: [f"GO:{n:07}", c.random()]),
    "groups": (in_order(read_groups), "protein cluster", lambda n, c: [f"P{n}", "late" if n > 240 else n % 7]),
    "bare groups": (in_order(read_groups), None, lambda n, c: [f"P{n}", f"g{n % 7}"]),
    "domains": (in_order(read_domains), "protein domain start end", lambda n, c: [f"P{n}", f"PF{n % 9}", n, 2 * n]),
    "bare domains": (in_order(read_domains), None, lambda n, c: [f"P{n}", f"PF{n % 9}", n, 2 * n]),
    "hits": (in_order(read_hits), None, lambda n, c: [f"P{n}", "S", 90 if n > 240 else 1, 50, *[1] * 6, 1e-9, 80.5]),
    "named hits": (in_order(read_hits), "bits query subject identity length", lambda n, c: [9, f"P{n}", "S", 0.5, 50]),
    "samples": (in_order(read_samples), "sample uberon", lambda n, c: [f"s{n}", f"UBERON:{n:07}" * (n > 240)]),
    "links": (in_order(read_links), "go uberon", lambda n, c: [term(c), f"UBERON:{n:07}"]),
    "domains of life": (
        in_order(lambda path: read_taxa(path, ["archaea"])),
        "taxon domain",
        lambda n, c: [n, "archaea" if n > 240 else "viruses"],
    ),
    "proteins' taxa": (in_order(lambda path: read_taxa(path, [])), None, lambda n, c: [f"P{n}", n]),
}
ALL_DATA = {
    "features": (problem, "id a kind label", lambda n, c: [f"r{n}", c.random(), "late" if n > 240 else "", n % 2]),
    "expression": (expression, "gene liver brain", lambda n, c: [n, 99 * c.random(), 7 if n > 240 else "NA"]),
    "embeddings": (vectors, "protein 0 1", lambda n, c: [f"P{n}", c.random(), c.random()]),
    "bare embeddings": (vectors, None, lambda n, c: [f"P{n}", c.random(), c.random()]),
    "id map": (
        lambda path: sorted(read_id_map(path).group_by("row").agg("id")["id"].to_list()),
        "from to",
        lambda n, c: [f"G{n}", f"P{n}" if n > 240 else "NA"],
    ),
}
TITLES = ["", "note", "x", "id", "gene", "name", "label", "value", "count", "length", "source", "go_id", "target"]
FILLERS = [
    lambda c: c.random(),
    lambda c: c.randrange(1000),
    lambda c: c.randrange(2),
    term,
    lambda c: c.choice(
        ["NOT", "tas", "does not bind", "IDA", "a, b; c", "#N/A", "!", "", "-", "protein", "UBERON:0000001"]
    ),
    lambda c: c.choice(["IEA", "ND"]),
]


def saved(path, header, rows):
    return write(path, "".join("\t".join(map(str, row)) + "\n" for row in [header] * bool(header) + rows))


def sample(kind, chance):
    read, header, row = (TABLES | ALL_DATA)[kind]
    return read, header and header.split(), [row(n, chance) for n in range(1, 261)]


@pytest.mark.parametrize("kind", TABLES | ALL_DATA)
def test_the_order_of_rows_changes_nothing(tmp_path, kind):
    read, header, rows = sample(kind, chance := random.Random(0))
    expected = read(saved(tmp_path / "a.tsv", header, rows))
    assert len(expected) > 1
    for order in (rows[::-1], *(chance.sample(rows, len(rows)) for _ in range(3))):
        assert read(saved(tmp_path / "a.tsv", header, order)) == expected


@pytest.mark.parametrize("kind", TABLES)
def test_a_further_column_changes_nothing_or_is_refused(tmp_path, kind):
    read, header, rows = sample(kind, chance := random.Random(0))
    expected, refusals = read(saved(tmp_path / "a.tsv", header, rows)), 0
    for _ in range(40):
        place, filler, title = chance.randint(0, len(rows[0])), chance.choice(FILLERS), chance.choice(TITLES)
        # A label of 0 is meant to change annotations, and GAF's later columns have no fixed form to tell a shift by.
        if (title, read) == ("label", positives) or (kind == "gaf" and 8 < place < 15):
            continue
        wider = [[*row[:place], filler(chance), *row[place:]] for row in rows]
        try:
            found = read(saved(tmp_path / "a.tsv", header and [*header[:place], title, *header[place:]], wider))
        except InputError:
            refusals += 1
        else:
            assert found == expected, (place, title, wider[0])
    assert refusals < 40 or not header


@pytest.mark.parametrize("extra", ["Total\t4.5\t60", "Grand Total\t4.5\t60", "\t-\t-", "NA\tNA\tNA"])
@pytest.mark.parametrize("read", [expression, vectors])
def test_a_row_of_totals_or_of_nothing_is_no_protein(tmp_path, read, extra):
    rows = "id\tliver\tbrain\nP1\t1.5\t25\nP2\t3\t35\n"
    assert read(write(tmp_path / "a.tsv", f"{rows}{extra}\n")) == read(write(tmp_path / "b.tsv", rows))


def test_a_gene_named_total_is_kept(tmp_path):
    path = write(tmp_path / "a.tsv", "id\ta\tb\nP1\t1.5\t25\nTotal\t3\t35\n")
    assert vectors(path) == [("P1", [1.5, 25]), ("Total", [3, 35])]


def test_a_first_vector_with_a_gap_is_no_header(tmp_path):
    assert read_vectors(write(tmp_path / "a.tsv", "P1\tNA\t0.5\nP2\t0.25\t0.75\n"))[0] == ["P1", "P2"]


@pytest.mark.parametrize(
    "text", [f"ncbi_gene_id,hpo_id,hpo_name\n100.0,{A},x\n", f"#tax_id,GeneID,GO_ID,GO_term\n9606,100.0,{A},x\n"]
)
def test_a_gene_number_saved_as_a_decimal_is_that_gene(tmp_path, text):
    assert positives(write(tmp_path / "a.csv", text)) == [("100", A, None)]
    assert IdMatcher(pl.DataFrame({"id": ["10", "100"]})).match(pl.Series(["100.0"])).rows() == [("100.0", 1)]


@pytest.mark.parametrize("qualifier", ["NOT.", "(not)", "\uff2e\uff2f\uff34", "NOT_enables"])
def test_not_denies_however_it_is_typed(tmp_path, qualifier):
    path = write(tmp_path / "a", f"protein\tterm\tqualifier\nP1\t{A}\tnotable\nP1\t{B}\t{qualifier}\n")
    assert positives(path) == [("P1", A, None)]


def test_accents_are_the_same_whether_joined_or_apart(tmp_path):
    assert positives(write(tmp_path / "a", f"ge\u0301ne\t{A}\n")) == [("g\xe9ne", A, None)]


def test_a_header_pasted_with_unbreakable_spaces_keeps_its_fields(tmp_path):
    header = ">P1 A kinase OS=Escherichia coli OX=562 GN=abc".replace(" ", "\xa0")
    (rows,) = read_fasta(write(tmp_path / "a.fa", f"{header}\nMKVLEEFW\n"))
    assert rows["product", "organism", "taxon", "gene"].row(0) == ("A kinase", "Escherichia coli", 562, "abc")
