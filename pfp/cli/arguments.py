"""From what users type to overrides that Hydra's grammar accepts."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, field

from hydra.core.override_parser.types import Quote, QuotedString

from pfp.errors import SettingsError

# Keys whose values are paths or free text, in which commas, spaces and brackets mean nothing.
_TEXT = re.compile(
    r"out|cache|model|truth|predictions|ia|known|groups|before|after|date|compare|terms|terms\.only|folds\.groups"
    r"|data\.(?!evidence)\w+|columns\.\w+|query\.\w+|filip\.(?!cutoff)\w+|cafa\.(?!model)\w+|url"
)
# Keys that take a list, with or without its brackets.
_LISTS = {
    "term",
    "ensemble",
    "features",
    "learners",
    "predictors",
    "focus",
    "baselines",
    "terms.aspects",
    "data.evidence",
}


@dataclass
class Arguments:
    overrides: list[str] = field(default_factory=list)
    multirun: bool = False
    show_only: bool = False


def quoted(text: str) -> str:
    return QuotedString(re.sub(r"\$\{(?!now:|oc\.env:)", r"\\${", text), Quote.single).with_quotes()


def _is_quoted(text: str) -> bool:
    return len(text) > 1 and text[0] == text[-1] and text[0] in "'\""


def _text_value(value: str) -> str:
    if re.fullmatch(r"(?i)GO:\d+(,GO:\d+)+", value):
        value = f"[{value}]"
    if value[:1] + value[-1:] == "[]" and not os.path.exists(value):  # noqa: PTH110
        items = (item.strip() for item in re.findall(r"""\s*'[^']*'|\s*"[^"]*"|[^,]+""", value[1:-1]))
        return f"[{','.join(item if _is_quoted(item) else quoted(item) for item in items)}]"
    return value if value == "null" or _is_quoted(value) else quoted(value)


def parse(words: list[str]) -> Arguments:
    arguments, rest = Arguments(), iter(words)
    for word in rest:
        key, equals, value = word.partition("=")
        if word in ("-m", "--multirun"):
            arguments.multirun = True
        elif key == "--cfg":
            arguments.show_only = True
        elif word == "job" and arguments.show_only:
            continue
        elif key in ("--config-dir", "-cd"):
            folder = value if equals else next(rest, "")
            if not os.path.isdir(folder):  # noqa: PTH112
                raise SettingsError(f"--config-dir {folder} is not a folder; check the path")
            arguments.overrides.append(f"hydra.searchpath=[{quoted('file://' + os.path.realpath(folder))}]")
        elif word.startswith("-") or not (equals or word.startswith("~")):
            raise SettingsError(f"cannot understand {word!r}; settings are typed as key=value, see pfp --help")
        elif equals and not value:
            raise SettingsError(f"{key} has no value; give one or leave the key out")
        elif _TEXT.fullmatch(key.lstrip("+")):
            arguments.overrides.append(f"{key}={_text_value(value)}")
        elif key in _LISTS and value != "null" and not value.startswith("["):
            arguments.overrides.append(f"{key}=[{value}]")
        else:
            arguments.overrides.append(word)
    return arguments
