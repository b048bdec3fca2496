"""Composes the configuration with Hydra, and explains what it refuses."""

from __future__ import annotations

import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass, fields
from difflib import get_close_matches
from itertools import product
from pathlib import Path
from typing import Any, TypeVar

from hydra import compose, initialize_config_module
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException, MissingConfigException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from pfp.cli.arguments import parse, quoted
from pfp.errors import SettingsError, require_count
from pfp.workflows.settings import SOURCE_KEYS, thread_count, with_further

T = TypeVar("T")
CONFIG_MODULE, CONFIG_NAME = "pfp.conf", "config"
_GROUPS = ("task", "experiment", "folds", "learners", "site", "hydra/launcher", "hydra.searchpath")
_OPEN_GROUPS = ("folds.", "learners.", "own.")
LAUNCHED_TASKS = ("study", "train", "predict", "cafa")


@dataclass
class Command:
    """One run: `keys` is its resolved configuration, and `hydra` Hydra's own."""

    overrides: list[str]
    keys: dict[str, Any]
    hydra: DictConfig
    show_only: bool

    @property
    def threads(self) -> int:
        return thread_count(self.keys["threads"])

    @property
    def out(self) -> Path | None:
        return None if self.keys["out"] is None else Path(str(self.keys["out"])).expanduser()

    @property
    def is_on_slurm(self) -> bool:
        return self.hydra.runtime.choices["hydra/launcher"] == "submitit_slurm"

    def refuse(self, *keys: str, unless: str) -> None:
        """Raise if any of these keys, or a key under one, was given a value: this run would not use it."""
        for override in self.overrides:
            key = _key(override)
            if not override.endswith("=null") and any(key == each or key.startswith(f"{each}.") for each in keys):
                raise SettingsError(f"{key} is not used unless {unless}; leave it out")

    def as_yaml(self) -> str:
        return OmegaConf.to_yaml(self.keys)

    def section(self, name: str, settings: type[T]) -> T:
        """The keys under `name` as a dataclass."""
        known = [each.name for each in fields(settings)]  # type: ignore[arg-type]
        if "further" in known and _has_own_code(self.keys):
            return with_further(settings, self.keys[name])
        for key in self.keys[name].keys() - known:
            raise _unknown(f"{name}.{key}", [f"{name}.{each}" for each in known], self.keys["task"])
        return settings(**self.keys[name])


def _has_own_code(keys: Any) -> bool:
    """A user's own predictor may bring a kind of evidence, which has a key of its own under data and query."""
    return bool(keys.get("own") or keys.get("allow"))


def _is_source(key: str, keys: Any) -> bool:
    """Whether it names a further source of evidence, or one of a user's own kind."""
    group, kind, *word = (*key.split("."), "")
    if group not in ("data", "query") or "sequences" not in keys.get(group, ()):
        return False
    return (kind in SOURCE_KEYS and len(word) == 2) or _has_own_code(keys)


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def commands(words: list[str]) -> list[Command]:
    """One command, or with a swept key one for each value, each in a folder of its own."""
    arguments = parse(_with_project(words))
    choices = [_choices(override) for override in arguments.overrides]
    swept = [index for index, values in enumerate(choices) if len(values) > 1]
    if swept and not arguments.multirun:
        raise SettingsError(f"{arguments.overrides[swept[0]]} lists several values; add -m to run them all")
    found = []
    for overrides in map(list, product(*choices)):
        command = _compose(overrides, arguments.show_only)
        if swept and command.out:
            folder = command.out / re.sub(r"[^\w=,.+-]", "_", ",".join(overrides[index] for index in swept))
            command = _compose([*overrides, f"out={quoted(str(folder))}"], arguments.show_only)
        found.append(command)
    return found


def _with_project(words: list[str]) -> list[str]:
    """A LargeGOPred folder given as data.table stands for the keys that it sets; those typed beside it win."""
    tables = [word for word in words if word.startswith("data.table=") and Path(word.partition("=")[2]).is_dir()]
    if not tables:
        return words
    from pfp.formats.largegopred import read_project

    keys, notes = read_project(Path(tables[-1].partition("=")[2]))
    for note in notes:
        logging.getLogger(__name__).info(note)
    typed = [word for word in words if word not in tables]
    return [*(f"{key}={value}" for key, value in keys.items() if key not in map(_key, typed)), *typed]


def _choices(override: str) -> list[str]:
    try:
        parsed = OverridesParser.create().parse_override(override)
        if not parsed.is_sweep_override():
            return [override]
        return [f"{parsed.get_key_element()}={value}" for value in parsed.sweep_string_iterator()]
    except HydraException as error:
        raise SettingsError(f"cannot understand {override!r}; put the value in quotes, as in key=\"'a b'\"") from error


def _key(override: str) -> str:
    return override.partition("=")[0].lstrip("+~")


def _names(node: dict[str, Any], prefix: str = "") -> Iterator[str]:
    for key, value in node.items():
        yield prefix + key
        if isinstance(value, dict):
            yield from _names(value, f"{prefix}{key}.")


def _unknown(key: str, known: list[str], task: str) -> SettingsError:
    close = [name for name in known if name.endswith(f".{key}")] or get_close_matches(key, known, 1)
    advice = f"did you mean {close[0]}?" if close else f"pfp task={task} --cfg lists them"
    return SettingsError(f"task={task} has no key {key}; {advice}")


def _compose(overrides: list[str], show_only: bool) -> Command:
    with initialize_config_module(CONFIG_MODULE, version_base=None):
        try:
            config = _checked(overrides)
            if config.hydra.runtime.choices["hydra/launcher"] == "submitit_slurm":
                config = _checked(overrides := ["site=slurm", *overrides])
            keys = _own_keys(config, resolve=True)
            _refuse_foreign_keys(overrides, keys)
            _refuse_idle_launcher(overrides, config)
        except MissingConfigException as error:
            group, _, name = (error.missing_cfg_file or "").rpartition("/")
            raise SettingsError(f"there is no {group}={name}; choose from {', '.join(error.options or [])}") from error
        except (HydraException, OmegaConfBaseException) as error:
            raise SettingsError(" ".join(str(error).splitlines()[:2])) from error
    require_count("seed", keys["seed"], 0)
    return Command(overrides, keys, config.hydra, show_only)


def _refuse_foreign_keys(overrides: list[str], keys: dict[str, Any]) -> None:
    """A config group or an experiment can add keys that the task never reads."""
    if all(is_plain(each) or _key(each) == "task" for each in overrides):
        return
    own = list(_names(_own_keys(compose(CONFIG_NAME, [f"task={keys['task']}"]), resolve=False)))
    for key in _names(keys):
        # Each kind of folds and each learner has keys of its own, which are checked where they are used.
        is_open = key.startswith(_OPEN_GROUPS) and key.partition(".")[0] in own
        if key not in own and not is_open and not _is_source(key, keys):
            raise _unknown(key, own, keys["task"])


def _refuse_idle_launcher(overrides: list[str], config: DictConfig) -> None:
    typed = [_key(each) for each in overrides if _key(each).startswith(("hydra", "site"))]
    for key in typed:
        if not key.startswith(("hydra/launcher", "hydra.launcher.", "hydra.searchpath", "site")):
            raise SettingsError(f"pfp does not use {key}; leave it out, and choose the folder with out=")
    is_chosen = set(typed) - {"hydra.searchpath"} or config.hydra.runtime.choices["hydra/launcher"] != "joblib"
    if (
        config.task in LAUNCHED_TASKS[1:]
        and is_chosen
        and config.hydra.runtime.choices["hydra/launcher"] != "submitit_slurm"
    ):
        raise SettingsError(
            f"task={config.task} uses no launcher but hydra/launcher=submitit_slurm; leave this one out"
        )
    if is_chosen and config.task not in LAUNCHED_TASKS:
        raise SettingsError(
            f"task={config.task} runs where it is typed, and uses no launcher; leave hydra/launcher out"
        )


def is_plain(override: str) -> bool:
    """Whether it only sets one of pfp's keys.

    Those are set after composing. Hydra would add any key that is typed with a plus, would have to compose twice to
    list the keys beside a misspelt one, and would take `out=` for a group if --config-dir held such a folder.
    """
    is_open = bool(re.match(r"[+~]+(learners|own)\.", override)) or _key(override).startswith("hydra")
    return not is_open and _key(override) not in _GROUPS


def _checked(overrides: list[str]) -> DictConfig:
    config = compose(CONFIG_NAME, [each for each in overrides if not is_plain(each)], return_hydra_config=True)
    known = [*_names(_own_keys(config, resolve=False)), "experiment"]
    OmegaConf.set_struct(config, False)
    # The keys that allow further ones come first.
    typed = sorted(filter(is_plain, overrides), key=lambda each: _key(each) not in ("own", "allow"))
    for plain in OverridesParser.create().parse_overrides(typed):
        key, value = plain.key_or_group, plain.value()
        if plain.is_delete():
            raise SettingsError(f"{key} cannot be removed; give it the value null instead")
        if key not in known and not _is_source(key, config):
            raise _unknown(key, known, config.task)
        if any(name.startswith(f"{key}.") for name in known) and not isinstance(value, dict):
            raise SettingsError(f"{key} is a group of keys; pfp task={config.task} --cfg lists them")
        OmegaConf.update(config, key, value)
    return config


def _own_keys(config: DictConfig, resolve: bool) -> Any:
    own = OmegaConf.masked_copy(config, [str(key) for key in config if key != "hydra"])
    return OmegaConf.to_container(own, resolve=resolve)
