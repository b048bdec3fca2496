"""What the benchmarks share: where the data are, and how a command is measured."""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple

import polars as pl

from pfp.formats.fasta import as_fasta

DATA = Path(os.environ.get("PFP_DATA", Path(__file__).parents[2] / "shared" / "data"))
ONTOLOGY = DATA / "go-basic.obo.gz"
DATASETS = {
    "bacteria19": (DATA / "bacteria19/proteins.fasta.gz", DATA / "bacteria19/annotations.tsv.gz"),
    "swissprot": (DATA / "swissprot-exp/train_sequences.fasta.gz", DATA / "swissprot-exp/train_terms.tsv.gz"),
}


class Cost(NamedTuple):
    """CPU seconds of all processes together; `peak_gb` of the largest."""

    wall: float
    cpu: float
    peak_gb: float


def run(*command: object) -> Cost:
    # A child's peak starts from its parent's size, so a small process stands between.
    script = (
        "import resource, subprocess, sys; status = subprocess.call(sys.argv[1:], stdout=sys.stderr);"
        "usage = resource.getrusage(resource.RUSAGE_CHILDREN);"
        "print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e6); sys.exit(status)"
    )
    with TemporaryFile("w+") as log:
        start = time.perf_counter()
        done = subprocess.run(
            [sys.executable, "-S", "-c", script, *map(str, command)], stdout=subprocess.PIPE, stderr=log
        )
        wall = time.perf_counter() - start
        if done.returncode:
            log.seek(0)
            sys.exit(log.read())
    return Cost(wall, *map(float, done.stdout.split()))


def pfp(*arguments: object) -> Cost:
    return run(sys.executable, "-m", "pfp", *arguments)


def keys(section: str, values: dict) -> list[str]:
    return [f"{section}.{key}={value}" for key, value in values.items()]


def fasta(proteins: pl.DataFrame, path: Path) -> Path:
    path.write_text(as_fasta(proteins["id"] + " OX=" + proteins["taxon"].cast(str), proteins["sequence"]))
    return path


def study(files: tuple[Path, Path], terms: list[str], *arguments: object) -> Cost:
    data = (f"data.sequences={files[0]}", f"data.annotations={files[1]}", f"data.ontology={ONTOLOGY}")
    return pfp("+experiment=paper", "-m", *data, f"terms.only=[{','.join(terms)}]", *arguments)


def show(rows: list[dict] | pl.DataFrame) -> None:
    options = {"tbl_rows": -1, "tbl_cols": -1, "tbl_width_chars": 200, "fmt_str_lengths": 60, "float_precision": 3}
    with pl.Config(
        tbl_formatting="MARKDOWN", tbl_hide_column_data_types=True, tbl_hide_dataframe_shape=True, **options
    ):
        print(pl.DataFrame(rows), "\n", flush=True)
