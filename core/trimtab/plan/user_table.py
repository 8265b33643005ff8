"""Opens a user's table for the commands that need no Dataset."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from trimtab.config.preset import PRESET
from trimtab.errors import DataError
from trimtab.files import StrPath, check_output, is_path, is_pattern
from trimtab.ingest.cells import as_cells
from trimtab.ingest.options import RoleOptions, split_options
from trimtab.ingest.roles import Columns, infer_roles
from trimtab.ingest.sampling import AUTO, LARGE_ROWS, read_sample, sample_size
from trimtab.ingest.table_file import TableFile
from trimtab.plugin import protocols
from trimtab.plugin.discovery import Offer
from trimtab.plugin.registry import Registry, load_opener


def file_loader(name: str | None) -> Offer:
    """The loader that the user named for a file, or the default one."""
    return Registry().named("loader", name or PRESET["tables"]["loader"])


def whole_table(loader: Offer, path: Path) -> dict[str, Any]:
    """The options with which a loader takes a pattern of files as one table."""
    return {"combine": True} if loader.component.large_tables and is_pattern(path) else {}


def read_columns(
    table: Any, target: Any, output: StrPath | None, options: dict[str, Any]
) -> tuple[Columns, TableFile | None]:
    """The columns with their roles, and the file. A bad `output` is refused before the work.

    Of a large table they hold a sample, in which the classes of a `target` are not weighted.
    """
    roles, reading = split_options(options, RoleOptions)
    sizes, file = sample_size(roles.get("sample", AUTO), LARGE_ROWS), None
    if is_path(table):
        if output:
            check_output(output, [table])
        file = load_opener(file_loader(reading.pop("loader", None)))(Path(table), **reading)
    elif output:
        raise DataError("The option 'output' is for a file, not for a frame.")
    source = as_cells(table, reading) if file is None else file
    cells, draw = read_sample(source, roles | {"target": target}, sizes, 0)
    target = protocols.declared_target(file) if target is None else target
    columns = infer_roles(cells, target, **roles)
    if draw:
        columns = replace(columns, notices=[*draw.notices, *columns.notices], source=source)
    return columns, file
