import os
import shutil

import pytest
from filelock import FileLock
from helpers import QUICK, example_files, example_keys, need, pfp, program, write

from pfp.data.loading import load_dataset
from pfp.data.ontology import Ontology
from pfp.formats.fasta import as_fasta


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """No test touches the user's cache."""
    os.environ.setdefault("HF_HOME", os.path.expanduser("~/.cache/huggingface"))  # noqa: PTH111
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("home"))


@pytest.fixture(scope="session")
def root(tmp_path_factory):
    """A folder that the workers of one test run share."""
    own = tmp_path_factory.getbasetemp()
    return own.parent if "PYTEST_XDIST_WORKER" in os.environ else own


@pytest.fixture
def cluster(root, monkeypatch):
    """The one-node SLURM, whose queue one test has to itself."""
    need("PFP_TEST_SLURM_CONF" in os.environ, "needs PFP_TEST_SLURM_CONF from a cluster started by .ci/slurm")
    monkeypatch.setenv("SLURM_CONF", os.environ["PFP_TEST_SLURM_CONF"])
    with FileLock(root / "cluster.lock"):
        yield


@pytest.fixture(scope="session")
def made_once(root):
    """Gives the folder that a function fills, once for all workers."""

    def folder_of(fill):
        folder = root / fill.__name__
        with FileLock(f"{folder}.lock"):
            if not (folder / "done").exists():
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir()
                fill(folder)
                (folder / "done").touch()
        return folder

    return folder_of


@pytest.fixture(scope="session")
def example():
    sequences, annotations, ontology = example_files()
    return load_dataset([sequences], [annotations], Ontology.load(ontology))


@pytest.fixture(scope="session")
def example_study(made_once):
    """The README's first command, at full size, from an empty cache: its folder, and what it printed."""

    def whole_study(folder):
        done = pfp("+experiment=stacking", "-m", f"cache={folder}/cache", cwd=folder)
        write(folder / "printed", done.stderr + done.stdout)

    (out,) = (folder := made_once(whole_study)).glob("multirun/study-*")
    return out, (folder / "printed").read_text()


@pytest.fixture(scope="session")
def quick_results(made_once):
    """results.tsv of an undisturbed quick study."""

    def quick_study(folder):
        pfp(*QUICK, f"out={folder}/out", f"cache={folder}/cache")

    return (made_once(quick_study) / "out/results.tsv").read_text()


@pytest.fixture(scope="session")
def trained(example, made_once):
    """A folder with a model of nine tenths of the example, the other tenth as queries, and their annotation."""
    program("diamond")

    def annotated(folder):
        is_query = example.sequence_groups % 10 == 0
        for name, flags in {"known.fa": ~is_query, "new.fa": is_query}.items():
            proteins = example.proteins.filter(flags)
            write(folder / name, as_fasta(proteins["word"] + " " + proteins["description"], proteins["sequence"]))
        pfp("task=train", *example_keys(sequences="known.fa"), "model=first", "out=training", cwd=folder)
        # A model can be moved.
        (folder / "first").rename(folder / "model")
        pfp("task=predict", "model=model", "query.sequences=new.fa", "out=out", cwd=folder)

    return made_once(annotated)
