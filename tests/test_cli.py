import json
import shutil
from dataclasses import asdict

import pytest
from helpers import QUICK, TERMS, example_files, example_keys, pfp, refusal, tsv, write

from pfp.cli.compose import commands
from pfp.cli.main import run as run_task
from pfp.cli.objects import build_objects
from pfp.errors import SettingsError
from pfp.learners import paper_learners
from pfp.workflows.settings import Bags, Data
from pfp.workflows.study.settings import FoldScheme, Study, Terms

LIGHT = (f"term={TERMS[0]}", "learners=nb", "ensemble=mean", "bags.count=1", "threads=1")


def test_the_example_says_so_and_ranks_the_methods(example_study):
    out, printed = example_study
    assert "bundled example" in printed
    assert "2,999 of 2,999 annotated proteins found one" in printed
    assert "stack_lr" in printed
    record = json.loads((out / "run.json").read_text())
    assert (record["config"]["seed"], len(record["inputs"]), record["folds"]) == (0, 4, {"outer": 5, "inner": 5})
    assert "scikit-learn" in record["versions"]
    assert list(out.glob("jobs/*/multirun.yaml"))


@pytest.mark.parametrize("experiment", ["stacking", "paper"])
def test_the_configs_hold_the_defaults_of_the_python_api(experiment):
    (command,) = commands([f"+experiment={experiment}", "-m"])
    sections = {"data": Data, "terms": Terms, "folds": FoldScheme, "bags": Bags}
    assert {name: asdict(command.section(name, kind)) for name, kind in sections.items()} == {
        name: asdict(getattr(Study(), name)) for name in sections
    }
    assert tuple(command.keys["ensemble"]) == Study().ensembles
    assert repr(build_objects(command, "learners")) == repr(paper_learners())


def test_overrides_stand_anywhere_and_paths_hold_anything():
    path = "/a b,c=d (é)/~'x'/${y}"
    (command,) = commands(
        [
            f"data.sequences={path}",
            "+experiment=stacking",
            "-m",
            "data.annotations=[a b.gaf, 'c,d']",
            "ensemble=mean,ces",
        ]
    )
    assert (command.keys["data"]["sequences"], command.keys["data"]["annotations"]) == (path, ["a b.gaf", "c,d"])
    assert command.keys["ensemble"] == ["mean", "ces"]


def test_a_swept_key_gets_a_folder_for_each_value():
    assert [(str(each.out), each.keys["seed"]) for each in commands(["-m", "seed=1,2", "out=o"])] == [
        ("o/seed=1", 1),
        ("o/seed=2", 2),
    ]


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("data.sequence=a", "did you mean data.sequences"),
        ("+terms.onyl=a", "did you mean terms.only"),
        ("task=evalute", "choose from .*evaluate"),
        ("seed=1,2", "add -m"),
        ("~seed", "cannot be removed"),
        ("terms=3", "group of keys"),
        ("learners=[nope]", "no learners=nope"),
        ("my.fasta", "key=value"),
        ("task=evaluate +folds=cluster", "task=evaluate has no key folds"),
        ("task=predict +learners.mine._target_=a.B", "task=predict has no key learners"),
        ("task=fetch +filip=tissues", "task=fetch has no key filip"),
        ("task=evaluate hydra/launcher=submitit_slurm", "uses no launcher"),
        ("task=report hydra.launcher.n_jobs=2", "uses no launcher"),
        ("hydra.sweep.dir=here", "does not use hydra.sweep.dir"),
    ],
)
def test_mistyped_arguments(argument, message):
    with pytest.raises(SettingsError, match=message):
        commands(argument.split())


@pytest.mark.parametrize("task", ["study", "train", "predict", "evaluate", "benchmark", "filter", "fetch", "report"])
def test_every_task_takes_the_common_keys(task):
    (command,) = commands([f"task={task}", "out=o", "cache=c", "seed=3", "threads=1"])
    assert (str(command.out), command.keys["seed"], command.threads) == ("o", 3, 1)


@pytest.mark.parametrize(
    "arguments",
    [
        "data.embeddings=e.npz",
        "data.hits=hits.tsv",
        "data.label=cls",
        "cluster.jobs=3",
        "terms.only=GO:0005215 terms.min_positives=9",
        "task=filter known=k.tsv",
        "task=evaluate resamples=0 confidence=0.9",
    ],
)
def test_a_key_that_this_run_would_not_use_is_refused(arguments):
    with pytest.raises(SettingsError, match=f"{arguments.split()[-1].split('=')[0]} is not used unless"):
        run_task(arguments.split())


def test_a_thirteenth_learner_is_one_entry_and_odd_paths_reach_the_jobs(tmp_path):
    (folder := tmp_path / "a b,c=é").mkdir()
    (folder / "experiment").mkdir()
    write(
        folder / "experiment/mine.yaml",
        "# @package _global_\nlearners:\n  extra: {_target_: sklearn.ensemble.ExtraTreesClassifier, n_estimators: 3}\n",
    )
    keys = example_keys(sequences=shutil.copy(example_files()[0], folder))
    pfp(
        "--config-dir",
        folder,
        "+experiment=mine",
        *keys,
        *LIGHT,
        "threads=2",
        f"out={folder}/out",
        f"cache={folder}/cache",
    )
    assert tsv(folder / "out/results.tsv")["method"].to_list() == ["nb", "extra", "mean"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("data.sequences=absent.fa", "absent.fa: no such file"),
        ("data.annotations=empty", "empty: the file is empty"),
        ("data.sequences=dna", "looks like DNA"),
        ("data.sequences=strangers", "match a sequence"),
        ("terms.only=[GO:9999999]", "GO:9999999 is not in the ontology"),
        ("bags.cuont=3", "did you mean bags.count"),
        ("terms.only=[GO:0004618]", "too small for random folds"),
        ("data.ontology=null", "data.ontology is missing"),
        ("ensemble=stack_xx", "ensemble must be one of"),
    ],
)
def test_bad_input_stops_before_any_fitting(tmp_path, change, message):
    for name, text in {"empty": "", "dna": ">a\n" + "ACGT" * 30, "strangers": ">a\nMKEF\n"}.items():
        write(tmp_path / name, text)
    assert message in refusal("+experiment=stacking", "-m", *example_keys(), change, "cache=cache", cwd=tmp_path)
    assert not (tmp_path / "cache/scores").exists()
    assert not (tmp_path / "multirun").exists()


def test_out_is_never_mixed_into(tmp_path):
    pfp(*LIGHT, "out=out", cwd=tmp_path)
    first = (tmp_path / "out/results.tsv").read_text()
    assert "different run" in refusal(*LIGHT, "seed=1", "out=out", cwd=tmp_path)
    write(tmp_path / "results.tsv", "the user's own")
    assert "different run" in refusal(*QUICK, "out=.", cwd=tmp_path)
    assert ((tmp_path / "out/results.tsv").read_text(), (tmp_path / "results.tsv").read_text()) == (
        first,
        "the user's own",
    )


def test_help_fits_a_screen():
    assert len(pfp("--help").stdout.splitlines()) <= 24
    assert pfp("--version").stdout.startswith("pfp 0.")


def test_a_largegopred_folder_runs(tmp_path):
    rows = "".join(f"{row % 7 + 5 * (row < 15)},{'pos' if row < 15 else 'neg'},p{row}\n" for row in range(80))
    write(
        tmp_path / "real.arff",
        "@relation r\n@attribute a numeric\n@attribute cls {pos,neg}\n@attribute who string\n@data\n" + rows,
    )
    write(
        tmp_path / "classifiers.txt",
        "weka.classifiers.bayes.NaiveBayes -D\n#weka.classifiers.lazy.IBk\nweka.classifiers.trees.J48 -C 0.1\n",
    )
    settings = {
        "inputFilename": "data.arff",
        "classAttribute": "cls",
        "idAttribute": "who",
        "foldCount": 3,
        "nestedFoldCount": 2,
        "bagCount": 2,
    }
    write(tmp_path / "weka.properties", "".join(f"{key} = {value}\n" for key, value in settings.items()))
    assert (
        "flags for trees.J48"
        in pfp(f"data.table={tmp_path}", "ensemble=mean", "threads=1", f"out={tmp_path}/out").stderr
    )
    assert tsv(tmp_path / "out/results.tsv")["method", "positives"].rows() == [("nb", 15), ("c45", 15), ("mean", 15)]
    assert json.loads((tmp_path / "out/run.json").read_text())["folds"] == {"outer": 3, "inner": 2}
