import os

import pytest
from helpers import QUICK, example_files, example_keys, pfp, program, write

from pfp.data.loading import load_dataset
from pfp.data.ontology import Ontology
from pfp.formats.fasta import as_fasta


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """No test touches the user's cache."""
    os.environ.setdefault("HF_HOME", os.path.expanduser("~/.cache/huggingface"))  # noqa: PTH111
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("home"))


@pytest.fixture(scope="session")
def example():
    sequences, annotations, ontology = example_files()
    return load_dataset([sequences], [annotations], Ontology.load(ontology))


@pytest.fixture(scope="session")
def example_study(tmp_path_factory):
    """The README's first command, at full size, from an empty cache."""
    folder = tmp_path_factory.mktemp("example")
    done = pfp("+experiment=stacking", "-m", f"cache={folder}/cache", cwd=folder)
    (out,) = folder.glob("multirun/study-*")
    return out, done


@pytest.fixture(scope="session")
def quick_results(tmp_path_factory):
    """results.tsv of an undisturbed quick study."""
    folder = tmp_path_factory.mktemp("quick")
    pfp(*QUICK, f"out={folder}/out", f"cache={folder}/cache")
    return (folder / "out/results.tsv").read_text()


@pytest.fixture(scope="session")
def trained(example, tmp_path_factory):
    """A folder with a model of nine tenths of the example, the other tenth as queries, and their annotation."""
    program("diamond")
    folder, is_query = tmp_path_factory.mktemp("trained"), example.sequence_groups % 10 == 0
    for name, proteins in {
        "known.fa": example.proteins.filter(~is_query),
        "new.fa": example.proteins.filter(is_query),
    }.items():
        write(folder / name, as_fasta(proteins["word"] + " " + proteins["description"], proteins["sequence"]))
    pfp("task=train", *example_keys(sequences="known.fa"), "model=first", "out=training", cwd=folder)
    # A model can be moved.
    (folder / "first").rename(folder / "model")
    pfp("task=predict", "model=model", "query.sequences=new.fa", "out=out", cwd=folder)
    return folder
