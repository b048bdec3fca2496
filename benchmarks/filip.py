"""dcGO and the tissue filter on human proteins: python benchmarks/filip.py dcgo|chain|speed

Everything trains on the labels of 2022. The chain is scored on what those proteins had gained by 2025.
"""

import os
import shutil
import sys
from dataclasses import replace
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from measure import DATA, DATASETS, ONTOLOGY, fasta, keys, pfp, run, show

from pfp import annotate, evaluate
from pfp.data.ontology import Ontology
from pfp.data.proteins import load_proteins
from pfp.evidence.search import ONE_STAGE, Search
from pfp.external.jobs import Runner
from pfp.store.cache import Cache
from pfp.workflows.annotation.train import Trainer, Training
from pfp.workflows.benchmark import KINDS, PROTEIN_BINDING, build_sets, read_release
from pfp.workflows.inputs import Inputs
from pfp.workflows.settings import Data, Tissues

HUMAN = DATA / "human"
LABELS, DOMAINS = HUMAN / "annotations_2022.tsv.gz", HUMAN / "pfam_domains.tsv.gz"
QUERIES_A_SET = 1000
BP = "biological_process"


def tissues(table: str) -> dict:
    files = {"anatomy": "uberon.obo.gz", "links": "go_to_uberon.tsv", "id_map": "id_map.tsv.gz"}
    files |= {"expression": f"expression_{table}.tsv.gz", "samples": f"samples_{table}.tsv"}
    return {key: HUMAN / name for key, name in files.items()}


def human(folder: Path) -> tuple[pl.DataFrame, dict]:
    """The proteins of the 2022 file that have a sequence in swissprot-exp."""
    proteins = load_proteins([DATASETS["swissprot"][0], DATA / "swissprot-exp/test_sequences.fasta.gz"])
    proteins = proteins.filter(pl.col("id").is_in(pl.read_csv(LABELS, separator="\t")["protein"].implode()))
    return proteins, {
        "sequences": fasta(proteins, folder / "human.fa"),
        "annotations": LABELS,
        "ontology": ONTOLOGY,
        "domains": DOMAINS,
    }


def dcgo(folder: Path) -> None:
    """A fifth of the proteins is kept from training altogether. The cost is that of training on all."""
    (proteins, data), ontology, predictions = human(folder), Ontology.load(ONTOLOGY), {}
    unseen = np.random.default_rng(0).random(len(proteins)) < 0.2
    queries, seen = (
        fasta(proteins.filter(unseen), folder / "unseen.fa"),
        fasta(proteins.filter(~unseen), folder / "seen.fa"),
    )
    for name, stack in product(("dcgo", "naive"), (True, False)):
        method, out = f"{name} stack={stack}", folder / f"{name}-{stack}"
        training = (
            "task=train",
            f"predictors={name}",
            f"stack={stack}",
            "+experiment=cafa",
            "data.evidence=experimental",
        )
        used = {key: file for key, file in data.items() if key != "domains" or name == "dcgo"}
        print(method, pfp(*training, *keys("data", used), f"out={out}-all", f"cache={out}-cache"))
        pfp(*training, *keys("data", used | {"sequences": seen}), f"out={out}", f"cache={out}-cache")
        domains = [f"query.domains={DOMAINS}"] * (name == "dcgo")
        pfp("task=predict", f"model={out}/model", f"query.sequences={queries}", *domains, f"out={out}-predicted")
        predictions[method] = Path(f"{out}-predicted/predictions.tsv")
    truth = pl.read_csv(LABELS, separator="\t")
    truth = truth.join(proteins.filter(unseen), left_on="protein", right_on="id", how="semi")
    binding = {ontology.ids[term] for term in ontology.lineages(ontology.indices([PROTEIN_BINDING])).indices}
    for terms in (None, sorted(set(ontology.ids) - binding)):
        print("Without protein binding and its ancestors" if terms else "All terms")
        result = evaluate(predictions, truth, ontology, terms=terms, evidence="experimental")
        show(result.scores.select("method", "aspect", "fmax", "wfmax", "coverage"))
        show(result.comparisons.filter(aspect="molecular_function"))


def chain(folder: Path) -> None:
    (proteins, data), ontology = human(folder), Ontology.load(ONTOLOGY)
    inputs = Inputs(Cache.at(folder / "cache"))
    later = read_release([DATASETS["swissprot"][1], DATA / "swissprot-exp/test_terms.tsv.gz"], ontology, "cafa", inputs)
    sets = build_sets(
        read_release([LABELS], ontology, "cafa", inputs),
        later.join(proteins, left_on="protein", right_on="id", how="semi"),
        ontology,
    )
    truths = {kind: sets[kind].filter(aspect=BP) for kind in KINDS}
    print({kind: truth["protein"].n_unique() for kind, truth in truths.items()})
    for kind, truth in truths.items():
        chosen = truth["protein"].unique().sort().shuffle(0).head(QUERIES_A_SET)
        truths[kind] = truth.filter(pl.col("protein").is_in(chosen.implode()))
    queries = proteins.join(pl.concat(truths.values()), left_on="id", right_on="protein", how="semi")
    path = fasta(queries, folder / "queries.fa")
    sets["known"].write_csv(folder / "known.csv")
    pl.concat(truths.values()).write_csv(folder / "truth.csv")
    given = (
        f"query.sequences={path}",
        f"truth={folder}/truth.csv",
        f"known={folder}/known.csv",
        f"cache={folder}/cache",
    )
    pfp("+experiment=filip", *keys("data", data), *keys("filip", tissues("fantom5")), *given, f"out={folder}/chain")

    settings = Data(**data, evidence="cafa")
    dataset, rows = inputs.dataset(settings), []
    known = dataset.proteins.filter(np.diff(dataset.direct.indptr) > 0)
    hits = Search(known, ONE_STAGE, inputs.cache, Runner(2)).of(queries).rows()
    hits = hits.with_columns(query=queries["id"].gather(hits["query"]), subject=known["id"].gather(hits["subject"]))
    hits.write_csv(folder / "hits.tsv", separator="\t")
    for predictor, evidence in {"dcgo": {"domains": DOMAINS}, "alignment_knn": {"hits": folder / "hits.tsv"}}.items():

        def predict(filip: Tissues, stack: bool, predictor=predictor, evidence=evidence) -> pl.DataFrame:
            names = [predictor, *["expression"] * bool(filip.expression)]
            used = replace(settings, domains=evidence.get("domains"))
            training = Training(used, "cafa", names, stack=stack, held_out=2500, filip=filip)
            model = Trainer(training, dataset, inputs, Runner(2)).train()
            return annotate(model, path, filip=filip, **evidence).filter(aspect=BP)["protein", "term", "score"]

        plain, stacked = predict(Tissues(), False), predict(Tissues(), True)
        plain.write_csv(folder / "plain.csv")
        for table in ("fantom5", "gtex"):
            out = folder / f"{predictor}-{table}"
            pfp(
                "task=filter",
                f"data.ontology={ONTOLOGY}",
                f"predictions={folder}/plain.csv",
                *keys("filip", tissues(table)),
                *given[1:],
                f"out={out}",
            )
            print(predictor, table, pl.read_csv(out / "tables/dropped.tsv", separator="\t").to_dicts())
            pairs = {
                "hard": (out / "predictions.tsv", plain),
                "learnt": (predict(Tissues(**tissues(table)), True), stacked),
            }
            for how, (after, before) in pairs.items():
                row = {"predictor": predictor, "table": table, "filter": how}
                for kind, truth in truths.items():
                    known = None if kind == "NK" else sets["known"]
                    result = evaluate({"after": after, "before": before}, truth, ontology, known=known)
                    gap, (new, old) = result.comparisons.row(0, named=True), result.scores["fmax"]
                    row[kind] = f"{old:.3f} → {new:.3f} ({gap['low']:+.3f} to {gap['high']:+.3f})"
                rows.append(row)
    show(rows)


def random_rows(count: int) -> pl.DataFrame:
    """600 rows a protein, with terms as frequent as in the human annotations."""
    labels, random = pl.read_csv(LABELS, separator="\t"), np.random.default_rng(0)
    proteins = labels["protein"].unique().sort().gather(np.arange(count) // 600)
    terms = labels["term"].gather(random.integers(len(labels), size=count))
    return pl.DataFrame({"protein": proteins, "term": terms, "score": random.random(count).round(3)})


def speed(folder: Path) -> None:
    """Ten million rows, against a program that only reads and writes them with pfp's reader and writer."""
    random_rows(10**7).write_csv(folder / "rows.tsv", separator="\t")
    copy = (
        "import sys, pathlib; from pfp.formats import annotations, submissions as s\n"
        "with s.submission(pathlib.Path(sys.argv[2]), 'tsv', s.CafaEntry()) as writer:\n"
        " for rows in annotations.read_predictions(pathlib.Path(sys.argv[1])): writer.write(rows.drop('line'))"
    )
    bare = "import sys, polars; polars.read_csv(sys.argv[1], separator='\\t').write_csv(sys.argv[2], separator='\\t')"
    filtering = (
        "task=filter",
        f"data.ontology={ONTOLOGY}",
        f"predictions={folder}/rows.tsv",
        *keys("filip", tissues("gtex")),
    )
    given, out = folder / "rows.tsv", folder / "out"
    commands = {
        "read and write": lambda _: run(sys.executable, "-c", copy, given, out),
        "the same by polars, unchecked": lambda _: run(sys.executable, "-c", bare, given, out / "copy.tsv"),
        "filter": lambda turn: pfp(*filtering, f"out={out}", f"cache={folder}/cache{turn}"),
        "filter, ontology cached": lambda _: pfp(*filtering, f"out={out}", f"cache={folder}/cache0"),
    }
    rows = []
    for turn, (name, command) in product(range(7), commands.items()):
        out.mkdir()
        # No command is to pay for the writes of the one before.
        os.sync()
        rows.append({"command": name, **command(turn)._asdict()})
        shutil.rmtree(out)
    medians = pl.DataFrame(rows).group_by("command", maintain_order=True).median()
    show(medians.with_columns(ratio=pl.col("wall") / pl.col("wall").first()))


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        {"dcgo": dcgo, "chain": chain, "speed": speed}[sys.argv[1]](Path(scratch))
