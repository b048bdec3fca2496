"""Fitted objects as arrays and JSON, so that reading them back runs no code.

Such an object is a dataclass of its parameters. What it learnt is in attributes that end in `_`.
"""

from __future__ import annotations

from dataclasses import fields
from typing import Any, TypeVar

import numpy as np
from scipy import sparse

from pfp.errors import ModelError
from pfp.store.arrays import Bundle

T = TypeVar("T")
# The metadata of a field that only fitting needs.
NOT_SAVED = {"saved": False}


def _parameter_names(kind: Any) -> list[str]:
    return [each.name for each in fields(kind) if each.metadata.get("saved", True)]


def parameters(fitted: Any) -> dict[str, Any]:
    return {name: getattr(fitted, name) for name in _parameter_names(fitted)}


def learnt(fitted: Any) -> dict[str, Any]:
    return {name: value for name, value in vars(fitted).items() if name.endswith("_") and not name.startswith("_")}


def restore(kind: type[T], given: dict[str, Any], state: dict[str, Any]) -> T:
    """No parameter falls back on its default, which a later release may have changed."""
    names = _parameter_names(kind)
    if lacking := [name for name in names if name not in given]:
        raise ModelError(f"the model lacks the parameter {lacking[0]} of {kind.__name__}; train it again")
    if unknown := [name for name in given if name not in names]:
        raise ModelError(f"the model has the parameter {unknown[0]}, which {kind.__name__} lacks; train it again")
    fitted = kind(**given)
    vars(fitted).update({name: value for name, value in state.items() if name.endswith("_") and name[0] != "_"})
    return fitted


def pack(values: dict[str, Any]) -> Bundle:
    """`values` may nest dicts and lists of arrays, sparse matrices, numbers and text. Anything else is a TypeError."""
    bundle = Bundle()

    def plain(value: Any, name: str) -> Any:
        if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
            bundle.arrays[name] = value
            return {"array": name}
        if sparse.issparse(value):
            # What is read back is read-only, so scipy could not put it in order then.
            (ordered := sparse.csr_array(value, copy=True)).sum_duplicates()
            bundle.put_sparse(name, ordered)
            return {"sparse": name}
        if isinstance(value, dict):
            return {"items": [[plain(key, name), plain(each, f"{name}/{key}")] for key, each in value.items()]}
        if isinstance(value, list | tuple):
            return [plain(each, f"{name}/{place}") for place, each in enumerate(value)]
        if isinstance(value, np.generic):
            return value.item()
        if value is None or isinstance(value, str | int | float):
            return value
        raise TypeError(f"{name} holds a {type(value).__name__}")

    bundle.notes["values"] = {name: plain(value, name) for name, value in values.items()}
    return bundle


def unpack(bundle: Bundle) -> dict[str, Any]:
    """What was packed, with lists for tuples."""

    def restored(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(restored, value))
        if not isinstance(value, dict):
            return value
        if "items" in value:
            return {key: restored(each) for key, each in value["items"]}
        return bundle.arrays[value["array"]] if "array" in value else bundle.sparse(value["sparse"])

    return {name: restored(value) for name, value in bundle.notes["values"].items()}
