"""What a command reads from and writes to."""

from __future__ import annotations

from pfp.cli.compose import Command
from pfp.formats.layout import ColumnNames
from pfp.store.cache import Cache
from pfp.workflows.destination import Destination
from pfp.workflows.inputs import Inputs


def inputs_of(command: Command) -> Inputs:
    keys = command.keys
    return Inputs(Cache.at(keys["cache"]), ColumnNames(keys["columns"]), keys["data"]["id_map"])


def destination_of(command: Command) -> Destination:
    return Destination(command.out, command.keys["task"], command.keys)
