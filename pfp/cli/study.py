"""task=study"""

from __future__ import annotations

from functools import partial

from pfp.cli.compose import Command, as_list
from pfp.cli.launch import launch
from pfp.cli.objects import build_objects
from pfp.cli.report import present
from pfp.errors import SettingsError
from pfp.formats.term_list import read_terms
from pfp.store.cache import Cache
from pfp.workflows.settings import Bags, Data
from pfp.workflows.study.prepare import prepare
from pfp.workflows.study.run import sweep
from pfp.workflows.study.settings import FoldScheme, Study, Terms


def run(command: Command) -> None:
    keys = command.keys
    _refuse_unused(command)
    terms = command.section("terms", Terms)
    if keys["term"] is not None:
        chosen = read_terms(as_list(keys["term"]))
        if terms.only is not None and (stray := set(chosen) - set(read_terms(terms.only))):
            raise SettingsError(f"term={min(stray)} is not in terms.only; leave one of the two keys out")
        terms = Terms(only=chosen)
    study = Study(
        data=command.section("data", Data),
        terms=terms,
        folds=command.section("folds", FoldScheme),
        bags=command.section("bags", Bags),
        unannotated=keys["labels"]["unannotated"],
        features=as_list(keys["features"]),
        learners=build_objects(command, "learners"),
        ensembles=as_list(keys["ensemble"]),
        seed=keys["seed"],
        columns=keys["columns"],
        predictors=as_list(keys["predictors"]),
        own=build_objects(command, "own"),
        focus=[str(name) for name in as_list(keys["focus"])],
    )
    plan = prepare(study, command.out, Cache.at(keys["cache"]), command.threads, keys)
    present(sweep(plan, partial(launch, command, plan)), [], command.threads)


def _refuse_unused(command: Command) -> None:
    keys = command.keys
    if not command.is_on_slurm:
        command.refuse("cluster", unless="hydra/launcher=submitit_slurm")
    if keys["data"]["table"] is not None:
        command.refuse("terms", "labels", "data.evidence", unless="data.table is left out")
    if keys["terms"]["only"] is not None or keys["term"] is not None:
        rule = ("terms.min_positives", "terms.max_positives", "terms.aspects")
        command.refuse(*rule, unless="terms.only and term are left out")
    if keys["folds"].get("groups") is not None:
        command.refuse("folds.identity", unless="folds.groups is left out")
