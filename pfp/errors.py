"""The exceptions that pfp raises on purpose. Each message is one line that says what to do."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from os import PathLike


class PfpError(Exception):
    """Base of all of pfp's errors."""


class InputError(PfpError, ValueError):
    """A file or table cannot be used as it is."""

    @classmethod
    def at(cls, source: str | PathLike[str], problem: str, line: int | None = None) -> InputError:
        return cls(f"{source}{f', line {line}' if line else ''}: {problem}")


class ModelError(InputError):
    """A saved model cannot be opened, or asks for something that this release does not have."""


class SettingsError(PfpError, ValueError):
    """A setting is unknown, out of range, or does not suit the data."""


class StorageError(PfpError):
    """The cache or the output folder cannot be used."""


class ProgramError(PfpError):
    """An outside program is missing or failed."""


class IncompleteError(PfpError):
    """Some of a sweep's terms have no results."""


def one_line(error: BaseException) -> str:
    text = " ".join(str(error).split())
    return text if isinstance(error, PfpError) else f"{type(error).__name__}: {text}"


def require_count(name: str, value: object, least: int, most: int | None = None) -> None:
    if isinstance(value, bool) or not isinstance(value, int) or value < least or (most and value > most):
        bounds = f"from {least} to {most:,}" if most else f"of at least {least}"
        raise SettingsError(f"{name} must be a whole number {bounds}, not {value!r}")


def require_choices(name: str, values: Sequence[object], choices: Collection[object]) -> None:
    for value in values or [values]:
        require_choice(name, value, choices)


def require_choice(name: str, value: object, choices: Iterable[object]) -> None:
    options = list(choices)
    if value not in options:
        raise SettingsError(f"{name} must be one of {', '.join(map(str, options))}, not {value!r}")
