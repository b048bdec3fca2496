"""task=fetch"""

from __future__ import annotations

from pfp.cli.compose import Command
from pfp.cli.terminal import progress
from pfp.store.runs import new_folder
from pfp.workflows.fetch import fetch, locate


def run(command: Command) -> None:
    what, name = command.keys["what"], command.keys["name"] and str(command.keys["name"])
    locate(what, name)
    fetch(what, name, command.keys["url"], command.out or new_folder("fetch"), progress)
