"""The `uci` loader."""

import pandas as pd

from trimtab import DataError, Dataset, suggest
from trimtab_plugins.loaders.cache import cached_table
from trimtab_plugins.loaders.uci.catalogue import Recipe, entries

# Raise this when a reader gives another table for the same recipe: cached tables are then remade.
READERS_VERSION = 1


def load_uci(name: str) -> Dataset:
    """Load a data set of the UCI repository, from the cache if it is there.

    Parameters
    ----------
    name
        One of the names in `trimtab data list`, such as `glass`.
    """
    if name not in entries():
        raise DataError(f"uci has no data set {name!r}. {suggest(name, entries())}")
    entry = entries()[name]
    recipe = entry.recipe
    try:
        X = cached_table(f"uci/{name}", f"{READERS_VERSION} {recipe}", lambda: _fetch(recipe))
    except DataError as error:
        raise DataError(f"uci:{name}: {error}") from error
    y = X.pop(recipe.target)
    groups = X.pop(recipe.group) if recipe.group else None
    notices = tuple(entry.notices)
    if len(X) != recipe.rows:
        notices += (f"This copy has {len(X):,} rows; the published table has {recipe.rows:,}.",)
    return Dataset(
        name, X, y, entry.positive, groups, credit=recipe.archive.credit, notices=notices
    )


def _fetch(recipe: Recipe) -> pd.DataFrame:
    # Imported late, so that a cached table does not pay for requests and rich.
    from trimtab_plugins.loaders.uci.source import fetch_table

    return fetch_table(recipe)
