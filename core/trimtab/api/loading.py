"""Loads data sets by name."""

from pathlib import Path
from typing import Any

from trimtab.config.experiment import Entry
from trimtab.data.dataset import Dataset
from trimtab.errors import DataError
from trimtab.plugin.registry import Registry
from trimtab.runner.loading import expand


def load(name: str, /, **parameters: Any) -> Dataset:
    """One data set, named as in a config's `data`, with the loader's parameters.

    >>> load("builtin:wine").X.shape
    (178, 13)
    """
    datasets = load_all(name, **parameters)
    if len(datasets) != 1:
        raise DataError(f"{name} has {len(datasets)} data sets. Use trimtab.load_all for a list.")
    return datasets[0]


def load_all(name: str, /, **parameters: Any) -> list[Dataset]:
    """Every data set of a suite, or of a glob of files.

    >>> [dataset.name for dataset in load_all("builtin:wine")]
    ['wine']
    """
    requests = expand(Entry(use=name, **parameters), Registry(), Path.cwd())
    return [dataset for request in requests for dataset in request.load()]
