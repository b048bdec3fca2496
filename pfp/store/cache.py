"""Finished work, shared between processes, machines and runs."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from platformdirs import user_cache_path

from pfp.errors import InputError
from pfp.store.arrays import Bundle, read_bundle, write_bundle
from pfp.store.locks import locked


@dataclass(frozen=True)
class Cache:
    """An entry's name must hash everything that its content depends on."""

    root: Path

    @classmethod
    def at(cls, folder: str | PathLike[str] | None) -> Cache:
        return cls(Path(folder).expanduser().absolute() if folder else user_cache_path("pfp"))

    def path(self, name: str) -> Path:
        return self.root / f"{name}.safetensors"

    def load(self, name: str) -> Bundle | None:
        """None if the entry is missing or damaged."""
        try:
            return read_bundle(self.path(name))
        except InputError:
            return None

    def save(self, name: str, bundle: Bundle) -> None:
        write_bundle(self.path(name), bundle)

    def lock(self, name: str, wait: bool = True) -> AbstractContextManager[bool]:
        """Yields whether the lock is held."""
        return locked(self.root / f"{name}.lock", wait)

    def extend(
        self, name: str, is_whole: Callable[[Bundle], bool], add: Callable[[Bundle], None], wait: bool = True
    ) -> Bundle | None:
        """The entry, after `add` has made it whole. Without `wait`, None if another process is at it."""
        bundle = self.load(name) or Bundle()
        if is_whole(bundle):
            return bundle
        with self.lock(name, wait) as held:
            if not held:
                return None
            bundle = self.load(name) or Bundle()
            if not is_whole(bundle):
                add(bundle)
                self.save(name, bundle)
            return bundle

    def get(self, name: str, compute: Callable[[], Bundle]) -> Bundle:
        """The entry, computed by one process however many ask."""
        if not (bundle := self.load(name)):
            with self.lock(name):
                if not (bundle := self.load(name)):
                    self.save(name, bundle := compute())
        return bundle
