"""Runs the commands and the Python that the manual shows, on small files under the names that it uses."""

import gzip
import os
import re
import shlex
import shutil
from pathlib import Path

import polars as pl
import pytest
from helpers import TERMS, example_files, pfp, program, shared, tsv, write
from mirror import serving, swissprot_file

from pfp import train
from pfp.formats.fasta import as_fasta

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
SMALLER_STUDY = ("folds.outer=2", "folds.inner=2", "bags.count=1", "ensemble=mean,stack_lr")


def code(page, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", page.read_text())


def commands(page):
    return [line.strip() for block in code(page, "sh") for line in block.replace("\\\n", "").strip().splitlines()]


def gaf(rows):
    line = "UniProtKB\t{protein}\tx\tenables\t{term}\tPMID:1\tIDA\t\tF\t\t\tprotein\ttaxon:562\t{date}\tUniProt\n"
    return "".join(line.format(**row) for row in rows.iter_rows(named=True))


@pytest.fixture(scope="module")
def user_files(example, tmp_path_factory):
    folder, proteins = tmp_path_factory.mktemp("user"), example.proteins.gather_every(7)
    rows = tsv(example_files()[1]).select(protein=pl.nth(0), term=pl.nth(1), evidence=pl.lit("IDA"))
    rows = rows.join(proteins, left_on="protein", right_on="id", how="semi")
    rows = rows.with_columns(date=20220101 + 20000 * (pl.int_range(pl.len()) % 2))
    scores = rows.select("protein", "term", score=0.5).write_csv(separator="\t")
    ontology = gzip.decompress(example_files()[2].read_bytes()).decode()
    same = {
        "download/Train/train_sequences.fasta my.fasta proteins/a.fa bacteria19/proteins.fasta.gz": as_fasta(
            proteins["id"], proteins["sequence"]
        ),
        "new.faa prokka.faa": as_fasta(["a", "b"], example.proteins["sequence"][1:3]),
        "my.gaf gaf/a.gaf.gz 2025.gaf.gz dated.gaf.gz truth.tsv bacteria19/annotations.tsv.gz": gaf(rows),
        "2023.gaf.gz": gaf(rows.filter(date=20220101)),
        "go-basic.obo go-basic.obo.gz site/go-basic.obo download/Train/go-basic.obo": ontology,
        "benchmarks/bacteria19_terms.txt": "\n".join(TERMS),
        "download/Test/testsuperset.fasta targets.fasta": as_fasta(proteins["id"][:50], proteins["sequence"][:50]),
        "download/Train/train_terms.tsv": rows["protein", "term"].write_csv(separator="\t"),
        "mine.tsv methods/mine.tsv": scores,
        "IA.tsv": "".join(f"{term}\t1\n" for term in example.ontology.ids),
        "problem.arff": "@attribute a real\n@attribute cls {pos,neg}\n@data\n" + "9,pos\n1,neg\n2,neg\n" * 20,
        "tpm.gct.gz": "#1.2\n1\t1\nName\tDescription\tliver\nENSG00000000001\tONE\t3\n",
        "uberon.obo": "[Term]\nid: UBERON:0002107\nname: liver\n",
        "links.tsv": f"{TERMS[1]}\tUBERON:0002107\n",
        "ids.tsv": f"ENSG00000000001\t{proteins['id'][0]}\n",
        "configs/experiment/mine.yaml": code(ROOT / "docs/study.md", "yaml")[0],
    }
    for names, text in same.items():
        for path in (folder / name for name in names.split()):
            path.parent.mkdir(parents=True, exist_ok=True)
            write(path, gzip.compress(text.encode()) if path.suffix == ".gz" else text)
    write(folder / "site/sprot", swissprot_file(proteins, rows))
    shutil.copytree(shared("taxonomy"), folder / "site", dirs_exist_ok=True, copy_function=shutil.copyfile)
    (folder / "site").chmod(0o755)
    for name in ("genome.gbk.gz", "genomes/a.gbk.gz", "genomes/b.gbk.gz"):
        (folder / name).parent.mkdir(exist_ok=True)
        shutil.copyfile(example_files()[0].with_name("genome.gb.gz"), folder / name)
    if shutil.which("diamond"):
        train(folder / "my.fasta", folder / "my.gaf", folder / "go-basic.obo").save(folder / "my-model")
    with serving(folder / "site") as mirror:
        yield folder, mirror.address


@pytest.mark.parametrize("page", [page for page in PAGES if code(page, "sh")], ids=lambda page: page.stem)
def test_a_page_works_as_shown(page, user_files, example, tmp_path, monkeypatch, request):
    monkeypatch.chdir(folder := shutil.copytree(user_files[0], tmp_path / "work"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(user_files[0].with_name("manual")))
    monkeypatch.setenv("SCRATCH", str(folder))
    if page.stem in ("README", "annotate", "cafa", "cluster", "evaluate", "model", "study"):
        program("diamond")
    if page.stem == "model":
        shutil.rmtree("my-model")
    if page.stem == "cluster":
        request.getfixturevalue("cluster")
    for line in commands(page):
        name, *words = shlex.split(os.path.expandvars(line))
        if name != "pfp":
            # .ci/run installs and tests as the README does, and the fixture example_study runs its example.
            assert page.stem == "README"
            assert "pip install -e" in line
            continue
        if not any(word.startswith(("task=", "cafa.folder=")) for word in words):
            words += SMALLER_STUDY
            words += [f"term={TERMS[1]}"] * (not re.search(r"data\.table|terms\.only", line))
        assert (
            "Wrote"
            in pfp(
                *words, *[f"url={user_files[1]}/sprot"] * bool({"task=fetch", "model=swissprot"} & set(words))
            ).stderr
        )

    scores, sequences = tsv("mine.tsv"), example.proteins["sequence"].to_list()
    names = {"mine": scores, "naive": scores, "truth": "truth.tsv", "ia": "IA.tsv", "new_sequences": sequences[:3]}
    for block in code(page, "python"):
        exec(block, names | {"sequences": sequences[:30], "labels": [0, 0, 1] * 10})
