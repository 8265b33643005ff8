"""Opens a user's table for the commands that need no labels."""

from pathlib import Path
from typing import Any

import pandas as pd

from trimtab.config.preset import PRESET
from trimtab.data.columns import Columns, infer_roles, reading_kinds
from trimtab.data.table_file import TableFile
from trimtab.errors import DataError
from trimtab.files import StrPath, check_output
from trimtab.plugin.registry import Registry, load_opener

ROLE_OPTIONS = ("drop", "categorical", "numeric")


def read_columns(
    table: pd.DataFrame | StrPath, target: Any, output: StrPath | None, options: dict[str, Any]
) -> tuple[Columns, TableFile | None]:
    """The columns with their roles, and the file. A bad `output` is refused before the work."""
    roles = {option: options.get(option, ()) for option in ROLE_OPTIONS}
    reading = {name: value for name, value in options.items() if name not in ROLE_OPTIONS}
    if isinstance(table, pd.DataFrame):
        if unusable := [*reading, *["output"] * bool(output)]:
            raise DataError(f"The option {unusable[0]!r} is for a file, not for a DataFrame.")
        return infer_roles(table, target, **roles), None
    if output:
        check_output(output, [table])
    file = load_opener(Registry().find("loader", PRESET["tables"]["loader"]))(
        Path(table), **reading
    )
    target = getattr(file, "target", None) if target is None else target
    return infer_roles(file.read(reading_kinds(file.columns, **roles)), target, **roles), file
