"""The learners and predictors that a configuration names."""

from __future__ import annotations

from typing import Any

from hydra.errors import InstantiationException
from hydra.utils import instantiate

from pfp.cli.compose import Command
from pfp.errors import SettingsError, one_line
from pfp.model.classes import find_working_folder

_KINDS = {"learners": "a scikit-learn classifier", "own": "a subclass of pfp.Predictor"}


def build_objects(command: Command, key: str) -> dict[str, Any]:
    """Those under `learners` or under `own`, by name."""
    find_working_folder()
    built = {}
    for name, entry in command.keys[key].items():
        if not isinstance(entry, dict) or "_target_" not in entry:
            raise SettingsError(f"{key}.{name} needs a _target_ that names {_KINDS[key]}")
        try:
            built[name] = instantiate(entry, _convert_="all")
        except InstantiationException as error:
            raise SettingsError(f"{key}.{name} cannot be made: {one_line(error.__cause__ or error)}") from error
    return built
