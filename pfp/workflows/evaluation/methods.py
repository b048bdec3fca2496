"""Which files make up each method, and what it is called."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pfp.formats.files import each_source, readable_name
from pfp.formats.submissions import entry_name, written_predictions
from pfp.formats.text import plain_stem
from pfp.workflows.inputs import Inputs, is_path


def find_methods(predictions: Any, inputs: Inputs) -> dict[str, list[Any]]:
    """Each method's files or its data frame.

    A file is a method, named after it. So are the files of one CAFA3 model together, and a folder that pfp wrote.
    """
    if isinstance(predictions, Mapping):
        return {str(method): inputs.annotations(source) for method, source in predictions.items()}
    if not is_path(predictions):
        return {"predictions": [predictions]}
    groups: dict[Path, list[Path]] = {}
    for source in each_source(predictions):
        files = inputs.annotations(source)
        is_one_run = bool(written_predictions(source)) and len(set(map(entry_name, files))) == 1
        for file in files:
            entry = entry_name(file)
            members = groups.setdefault(source.absolute() if is_one_run else file.with_name(entry or file.name), [])
            members += [file] * (file not in members)
    return dict(zip(_names(groups), groups.values(), strict=True))


def _names(groups: dict[Path, list[Path]]) -> list[str]:
    """Without suffixes, unless two would then share a name."""
    paths = [files[0] if len(files) == 1 and not path.is_dir() else path for path, files in groups.items()]
    stems = [readable_name(path.name if path.is_dir() else plain_stem(path)) for path in paths]
    options = (stems, [readable_name(path.name) for path in paths], list(map(readable_name, paths)))
    return next((names for names in options if max(Counter(names).values()) == 1), options[-1])
