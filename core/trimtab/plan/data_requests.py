"""Loads the data sets that an experiment names. One that fails does not stop the others."""

import glob
import inspect
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from trimtab.config.experiment import Entry, Experiment
from trimtab.config.preset import PRESET
from trimtab.data.dataset import Dataset
from trimtab.errors import ConfigError, ContractError, DataError, describe, suggest
from trimtab.files import has_wildcards
from trimtab.plan.grid import placed
from trimtab.plugin.binding import Binding, bind
from trimtab.plugin.parameters import Signature
from trimtab.plugin.registry import Registry, load_factory


@dataclass(frozen=True)
class Request:
    """One call of a loader, checked but not yet made."""

    name: str  # until the data set has its own
    entry: Entry  # the same call in a config's terms, with absolute paths
    binding: Binding | None  # None if the entry holds the Dataset itself
    one_of_many: bool = False

    def sampled(self, sample: int | str, seed: int) -> "Request":
        """The call with a sample, if the loader can draw one and its entry does not say how."""
        if not (self.binding and self.binding.offer.component.large_tables):
            return self
        parameters = {"sample": sample, "seed": self.entry.parameters.get("seed", seed)}
        parameters |= self.binding.parameters
        return replace(self, binding=replace(self.binding, parameters=parameters))

    def load(self) -> list[Dataset]:
        if self.binding is None:
            datasets = [self.entry.use]
        elif self.entry.loaded:
            datasets = [self.entry.loaded]
        else:
            loaded = self.binding.factory(**self.binding.parameters)
            many = isinstance(loaded, list | tuple | Iterator)
            datasets = list(loaded) if many else [loaded]
            for each in datasets:
                if not isinstance(each, Dataset):
                    raise ContractError(
                        f"The {self.binding.offer} returned a {type(each).__name__}, not a Dataset."
                    )
            if not datasets:
                raise DataError(f"The {self.binding.offer} found no data set.")
        if not (label := self.entry.label):
            return datasets
        alone = len(datasets) == 1 and not self.one_of_many
        return [replace(each, name=label if alone else f"{label} {each.name}") for each in datasets]


@dataclass(frozen=True)
class LeftOut:
    """A data set that is not in the run. It is a failure unless it was one of a suite."""

    name: str
    reason: str
    failure: bool

    def __str__(self) -> str:
        return self.reason if self.reason.startswith(self.name) else f"{self.name}: {self.reason}"


def requests_for(experiment: Experiment, registry: Registry) -> list[Request]:
    requests = []
    for index, entry in enumerate(experiment.data):
        with placed(experiment, "data", index):
            requests += requests_of(entry, registry, experiment.source.folder)
    return requests


def requests_of(entry: Entry, registry: Registry, folder: Path) -> list[Request]:
    """The calls behind one entry: several if a path in it is a glob."""
    if entry.tune or entry.sweep:
        raise ConfigError("A data set cannot be tuned or swept. Write an entry for each.")
    if isinstance(entry.use, Dataset):
        return [Request(entry.use.name, entry, None)]
    use, given = _with_argument(entry, registry)
    binding = bind(registry, "loader", use, given)
    _check_listed(binding)
    whole = binding.offer.component.large_tables and given.get("combine")
    paths = {
        name: [folder / value.expanduser()] if whole else _matches(folder, value)
        for name, value in binding.parameters.items()
        if isinstance(value, Path)
    }
    pattern = max(paths, key=lambda name: len(paths[name]), default=None)
    requests = []
    for path in paths[pattern] if pattern else [None]:
        found = {name: path if name == pattern else each[0] for name, each in paths.items()}
        written = {**given, **{name: str(each) for name, each in found.items()}}
        requests.append(
            Request(
                path.name if path else str(getattr(entry.use, "__name__", entry.use)),
                Entry(use=use, label=entry.label, **written).standing_for(entry.loaded),
                replace(binding, parameters={**binding.parameters, **found}),
                one_of_many=pattern is not None and len(paths[pattern]) > 1,
            )
        )
    return requests


def load_all(requests: list[Request]) -> Iterator[tuple[Request, Dataset] | LeftOut]:
    for request in requests:
        try:
            datasets = request.load()
        except (Exception, SystemExit) as error:
            yield LeftOut(request.name, describe(error), failure=True)
        else:
            several = request.one_of_many or len(datasets) > 1
            yield from ((replace(request, one_of_many=several), each) for each in datasets)


def _with_argument(entry: Entry, registry: Registry) -> tuple[Any, dict[str, Any]]:
    """In `a:b`, a registered loader `a` gets `b` as its first argument. A path names a table."""
    if not isinstance(entry.use, str) or registry.matching("loader", entry.use):
        return entry.use, entry.parameters
    name, colon, argument = entry.use.partition(":")
    if not registry.matching("loader", name):
        if Path(entry.use).suffix and (not colon or Path(entry.use).is_absolute()):
            name, argument = PRESET["tables"]["loader"], entry.use
        else:
            try:
                load_factory(entry.use)
            except ConfigError as error:
                if not colon or isinstance(error.__cause__, ModuleNotFoundError | ValueError):
                    registry.find("loader", name)  # more likely a misspelt loader: say so
                raise
            return entry.use, entry.parameters
    offer = registry.find("loader", name)
    first = next(iter(Signature("loader", load_factory(offer.component.factory)).parameters), None)
    if first is None or first in entry.parameters:
        raise ConfigError(f"The {offer} has no use for {argument!r} after the colon.")
    return name, {first: argument, **entry.parameters}


def _check_listed(binding: Binding) -> None:
    catalogue = binding.offer.component.catalogue
    first = next(iter(inspect.signature(binding.factory).parameters), "")
    if catalogue and isinstance(wanted := binding.parameters.get(first), str):
        names = [listing.name for listing in load_factory(catalogue)()]
        if wanted not in names:
            raise ConfigError(
                f"The {binding.offer} has no data set {wanted!r}. {suggest(wanted, names)}"
            )


def _matches(folder: Path, written: Path) -> list[Path]:
    written = written.expanduser()
    if (folder / written).exists() or not has_wildcards(written):
        return [folder / written]
    found = glob.glob(str(written), root_dir=folder, recursive=True)  # noqa: PTH207
    if files := sorted(folder / each for each in found if (folder / each).is_file()):
        return files
    raise ConfigError(f"No file matches {str(written)!r} in {folder}.")
