"""From a recipe to a table that is known to be the published one."""

import zipfile
import zlib

import pandas as pd

from trimtab import DataError
from trimtab_plugins.loaders.download import fetch, locate
from trimtab_plugins.loaders.uci.catalogue import Recipe
from trimtab_plugins.loaders.uci.readers import READERS

REMEDY = (
    "Nothing was cached. Try again, or set TRIMTAB_MIRROR to a folder or URL with a sound copy."
)


def fetch_table(recipe: Recipe) -> pd.DataFrame:
    """Download, read and check a table. It holds the target and the groups too."""
    location = locate(recipe.archive.url, recipe.archive.mirror_path)
    content = fetch(location)
    try:
        table = READERS[recipe.format](content, recipe)
        _check(table, recipe)
    # zipfile takes damaged flags for encryption or an unknown method, and raises RuntimeError.
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise DataError(
            f"{location} ({len(content):,} bytes) is truncated or damaged: {error}. {REMEDY}"
        ) from error
    except ValueError as error:
        problem = str(error).strip().removesuffix(".")
        raise DataError(f"{location} is not the published file: {problem}. {REMEDY}") from error
    return table


def _check(table: pd.DataFrame, recipe: Recipe) -> None:
    if recipe.target not in table:
        raise ValueError(f"it has no column {recipe.target!r}")
    columns = table.columns.difference([recipe.target, recipe.group], sort=False)
    _expect("columns", len(columns), recipe.columns)
    if recipe.classes:
        _expect("rows", len(table), recipe.rows)
    labels = table[recipe.target].astype(str)
    for label, rows in recipe.classes.items():
        _expect(f"rows of class {label}", int((labels == label).sum()), rows)
    _expect("missing values", int(table.isna().to_numpy().sum()), recipe.missing)


def _expect(what: str, found: object, expected: object) -> None:
    if found != expected:
        raise ValueError(f"it has {found} {what}, and should have {expected}")
