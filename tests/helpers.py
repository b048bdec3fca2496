import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import polars as pl
import pytest

from pfp.workflows.settings import Data

DATA = Path(os.environ.get("PFP_DATA", Path(__file__).parents[2] / "shared" / "data"))
FIXTURES = Path(__file__).parent / "fixtures"
COMMAND = (sys.executable, "-m", "pfp")
TERMS = ("GO:0005215", "GO:0006412")
WITHOUT_DIAMOND = {"PATH": str(Path(sys.executable).parent)}
# Every learner and ensemble, on fewer terms, folds and bags.
QUICK = (f"term={','.join(TERMS)}", "folds.outer=3", "folds.inner=2", "bags.count=2")

TOY_OBO = """format-version: 1.2

[Term]
id: GO:0000001
name: root
namespace: molecular_function

[Term]
id: GO:0000002
name: left
namespace: molecular_function
alt_id: GO:0000020
is_a: GO:0000001 ! root

[Term]
id: GO:0000003
name: right
namespace: molecular_function
is_a: GO:0000001
relationship: regulates GO:0000002

[Term]
id: GO:0000004
name: leaf
namespace: molecular_function
is_a: GO:0000002
relationship: part_of GO:0000003
relationship: part_of GO:0000006

[Term]
id: GO:0000005
name: other root
namespace: biological_process

[Term]
id: GO:0000006
name: process
namespace: biological_process
is_a: GO:0000005

[Term]
id: GO:0000007
name: gone
namespace: molecular_function
is_obsolete: true

[Term]
id: GO:0000008
name: moved twice
namespace: molecular_function
is_obsolete: true
replaced_by: GO:0000009

[Term]
id: GO:0000009
name: moved
namespace: molecular_function
is_obsolete: true
replaced_by: GO:0000003
"""


def need(present, reason):
    if not present:
        (pytest.fail if os.environ.get("PFP_TEST_ALL") else pytest.skip)(reason)


def shared(name):
    need((DATA / name).exists(), f"needs {name} in the data folder, PFP_DATA")
    return DATA / name


def program(name):
    need(shutil.which(name), f"needs the program {name}")
    return shutil.which(name)


def example_files():
    data = Data().with_example()
    return data.sequences, data.annotations, data.ontology


def example_keys(**changes):
    files = dict(zip(("sequences", "annotations", "ontology"), example_files(), strict=True)) | changes
    return [f"data.{key}={path}" for key, path in files.items()]


def pfp(*arguments, status=0, **options):
    done = subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=900, **options)
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


def refusal(*arguments, **options):
    """The one line of a command that fails."""
    (line,) = [line for line in pfp(*arguments, status=1, **options).stderr.splitlines() if line.startswith("error: ")]
    return line


def start(*arguments, **options):
    return subprocess.Popen(
        [*COMMAND, *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, **options
    )


def tsv(path, **options):
    return pl.read_csv(path, separator="\t", infer_schema_length=None, **options)


def write(path, text):
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    return path


def fitted(*outs):
    """The pieces that runs logged as fitted, by term."""
    logs = [log for out in outs for log in out.glob("logs/*.log")]
    return [
        (log.stem, line.split(" fitted ")[1])
        for log in logs
        for line in log.read_text().splitlines()
        if " fitted " in line
    ]


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)
    return found


@contextmanager
def opened(path):
    """The page in headless Chromium. It must log no error and ask for nothing."""
    from playwright.sync_api import sync_playwright

    chromium, trouble = program("chromium"), []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", trouble.append)
        page.on(
            "request",
            lambda request: (
                request.url == path.as_uri() or request.url.startswith("data:") or trouble.append(request.url)
            ),
        )
        page.goto(path.as_uri())
        yield page
    assert trouble == []


def sequences(proteins):
    return dict(proteins["id", "sequence"].rows())


def train(dataset, folder, **settings):
    """On one thread, saved in folder/model and opened again."""
    from pfp import load_model
    from pfp.external.jobs import Runner
    from pfp.store.cache import Cache
    from pfp.workflows.annotation.train import Trainer, Training
    from pfp.workflows.inputs import Inputs

    Trainer(Training(**settings), dataset, Inputs(Cache(folder / "cache")), Runner(1)).train().save(folder / "model")
    return load_model(folder / "model")
