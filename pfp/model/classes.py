"""The classes that a saved model can name. One that is not pfp's own is imported only if the user allows it."""

from __future__ import annotations

import sys
from collections.abc import Collection
from importlib import import_module
from pathlib import Path

from pfp.errors import ModelError, one_line
from pfp.predictors.base import Predictor
from pfp.predictors.catalogue import PREDICTORS

TERM_ENSEMBLE = "term_ensemble"


def predictor_class(name: str, allow: Collection[str] = ()) -> type[Predictor]:
    """By pfp's name for it, or as module.Class."""
    if name in PREDICTORS:
        return PREDICTORS[name]
    if name == TERM_ENSEMBLE:
        # It alone needs scikit-learn to score, which takes a second to import.
        from pfp.ensembles.term_ensemble import TermEnsemble

        return TermEnsemble
    if "." not in name:
        raise ModelError(f"a newer pfp wrote this model, with the predictor {name}; upgrade pfp")
    if name not in allow:
        raise ModelError(f"the model holds the class {name}, whose code would run; if you trust it, add allow=[{name}]")
    return _imported(name)


def _imported(name: str) -> type[Predictor]:
    module, _, attribute = name.rpartition(".")
    find_working_folder()
    try:
        found = getattr(import_module(module), attribute)
    except (ImportError, AttributeError) as error:
        raise ModelError(f"cannot import {name} ({one_line(error)}); put its module in the working folder") from error
    if not (isinstance(found, type) and issubclass(found, Predictor)):
        raise ModelError(f"{name} is not a subclass of pfp.Predictor")
    return found


def class_name(predictor: Predictor) -> str:
    """The reverse of `predictor_class`."""
    kind = type(predictor)
    if kind.__module__ == "pfp.ensembles.term_ensemble":
        return TERM_ENSEMBLE
    return next((name for name, each in PREDICTORS.items() if each is kind), f"{kind.__module__}.{kind.__qualname__}")


def find_working_folder() -> None:
    """Let imports find a user's module there, as `python -m` does. It comes last, so that it shadows no library."""
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
