"""Every task through the command line and the API, on a small input and on ten times as much.

python benchmarks/tasks.py [TASK ...]. Each run starts from an empty cache. The API's time leaves out imports and,
except for task=report, the report.
"""

import shutil
import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import polars as pl
from filip import LABELS, random_rows, tissues
from measure import DATASETS, ONTOLOGY, fasta, keys, pfp, show
from mirror import serving, swissprot_file
from prediction_files import noisy

from pfp import Ontology, annotate, evaluate, filter_by_tissue, train
from pfp.data.proteins import load_proteins
from pfp.formats.annotations import read_annotations
from pfp.report.study import write_study_report
from pfp.store.cache import Cache
from pfp.workflows.benchmark import build_sets, read_release
from pfp.workflows.fetch import fetch
from pfp.workflows.inputs import Inputs
from pfp.workflows.settings import Data
from pfp.workflows.study.collect import collect
from pfp.workflows.study.run import run_study
from pfp.workflows.study.settings import Study, Terms

TERM = "GO:0016301"


class Tasks:
    """Each task gives its input's size, its keys, and the same job as a function of a scratch folder."""

    def __init__(self, folder: Path, step: int, shared: Path, servers: ExitStack) -> None:
        self.folder, self.step, self.shared, self.servers = folder, step, shared, servers
        self.everyone = load_proteins([DATASETS["bacteria19"][0]])
        self.proteins = self.everyone[::step]
        self.rows = pl.concat(read_annotations(DATASETS["bacteria19"][1]))
        self.rows = self.rows.join(self.proteins, left_on="protein", right_on="id", how="semi")["protein", "term"]
        self.data = {
            "sequences": fasta(self.proteins, folder / "proteins.fa"),
            "annotations": self.saved(self.rows, "rows"),
        }
        self.data["ontology"] = ONTOLOGY

    def saved(self, rows: pl.DataFrame, name: str) -> Path:
        rows.write_csv(path := self.folder / f"{name}.tsv", separator="\t")
        return path

    def study(self):
        given, settings = [*keys("data", self.data), f"term={TERM}"], Study(Data(**self.data), Terms([TERM]))
        return f"{len(self.proteins):,} proteins", given, lambda at: run_study(settings, at / "out", at)

    def report(self):
        from made_up_study import make_up

        make_up(out := self.folder / "made-up", terms := 200 // self.step, 5000)
        return f"{terms} terms", [f"out={out}"], lambda _: write_study_report(collect(out))

    def train(self):
        size = f"{len(self.proteins):,} proteins"
        return size, keys("data", self.data), lambda at: train(**self.data, cache=at).save(at / "model")

    def predict(self):
        if not (model := self.shared / "model").exists():
            train(
                fasta(self.everyone[5::10], self.shared / "known.fa"),
                *DATASETS["bacteria19"][1:],
                ONTOLOGY,
                cache=self.shared,
            ).save(model)
        given = [f"model={model}", f"query.sequences={self.data['sequences']}"]
        return f"{len(self.proteins):,} queries", given, lambda at: annotate(model, self.data["sequences"], cache=at)

    def evaluate(self):
        truth = pl.read_csv(DATASETS["swissprot"][1], separator="\t")
        truth = truth.filter(pl.col("EntryID").rank("dense") % (10 * self.step) == 0)
        rows = noisy(truth, Ontology.load(ONTOLOGY), 900, 1)
        files = self.saved(rows, "method"), self.saved(truth, "truth"), ONTOLOGY
        given = [f"{key}={file}" for key, file in zip(("predictions", "truth", "data.ontology"), files, strict=True)]
        return f"{len(rows):,} rows", given, lambda _: evaluate(*files)

    def benchmark(self):
        releases = (pl.read_csv(path, separator="\t") for path in (LABELS, DATASETS["swissprot"][1]))
        parts = [rows.filter(pl.nth(0).hash() % self.step == 0) for rows in releases]
        files = list(map(self.saved, parts, ("before", "after")))

        def job(at: Path) -> None:
            ontology = Ontology.load(ONTOLOGY)
            build_sets(*(read_release([file], ontology, "experimental", Inputs(Cache(at))) for file in files), ontology)

        return (
            f"{sum(map(len, parts)):,} rows",
            [f"before={files[0]}", f"after={files[1]}", f"data.ontology={ONTOLOGY}"],
            job,
        )

    def filter(self):
        path = self.saved(rows := random_rows(10**7 // self.step), "scores")

        def job(at: Path) -> None:
            filter_by_tissue(path, ONTOLOGY, at / "out", cache=at, **tissues("fantom5"))

        given = [f"predictions={path}", f"data.ontology={ONTOLOGY}", *keys("filip", tissues("fantom5"))]
        return f"{len(rows):,} rows", given, job

    def fetch(self):
        (site := self.folder / "site").mkdir()
        (site / "sprot").write_bytes(swissprot_file(self.proteins, self.rows.with_columns(evidence=pl.lit("IDA"))))
        shutil.copy(ONTOLOGY, site / "go-basic.obo")
        url = self.servers.enter_context(serving(site)).address + "/sprot"
        given = ["what=training", f"url={url}"]
        return f"{len(self.proteins):,} entries", given, lambda at: fetch("training", None, url, at)


def measure(task: str, tasks: Tasks) -> dict:
    size, given, job = getattr(tasks, task)()
    with TemporaryDirectory() as first, TemporaryDirectory() as second:
        cost = pfp(f"task={task}", f"out={first}/out", f"cache={first}", *given)
        start = perf_counter()
        job(Path(second))
        return {"task": task, "input": size, "command": cost.wall, "GB": cost.peak_gb, "API": perf_counter() - start}


def quick_answers() -> list[dict]:
    rows = []
    for word in ("--help", "data.sequence=a", "task=evalute", "my.fasta"):
        start = perf_counter()
        with suppress(SystemExit):
            pfp(word)
        rows.append({"argument": word, "seconds": perf_counter() - start})
    return rows


if __name__ == "__main__":
    sys.path.append(str(Path(__file__).parents[1] / "tests"))
    show(quick_answers())
    with ExitStack() as stack:
        shared, *folders = (Path(stack.enter_context(TemporaryDirectory())) for _ in range(3))
        sizes = [Tasks(folder, step, shared, stack) for folder, step in zip(folders, (10, 1), strict=True)]
        names = sys.argv[1:] or ("study", "report", "train", "predict", "evaluate", "benchmark", "filter", "fetch")
        show([measure(task, tasks) for task in names for tasks in sizes])
