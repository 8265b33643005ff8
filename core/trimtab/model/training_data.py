"""Finds the data of a run again, and makes sure that it is the same."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

from trimtab.config.experiment import Entry, Experiment
from trimtab.config.preset import PRESET
from trimtab.config.writer import plain_entry
from trimtab.data.dataset import Dataset
from trimtab.data.sample import Sample
from trimtab.errors import DataError, TrimtabError, describe
from trimtab.files import is_path
from trimtab.ingest.build_dataset import build_dataset
from trimtab.ingest.cells import as_cells
from trimtab.ingest.options import ValueOptions, split_options
from trimtab.ingest.roles import infer_roles
from trimtab.ingest.sampling import ALL, read_sample, sample_size
from trimtab.plan.data_requests import Request, requests_of
from trimtab.plan.plan import sample_of
from trimtab.plan.summary import DataSummary
from trimtab.plan.user_table import whole_table
from trimtab.plugin.registry import Registry

Data: TypeAlias = Any  # a Dataset, a frame or a path


@dataclass(frozen=True, eq=False)
class Finder:
    summary: DataSummary
    experiment: Experiment
    registry: Registry
    requests: list[Request]  # those of the run, in the process that ran it

    def find(self, given: Data | None) -> tuple[Dataset, Sample]:
        """The data set whose hash is the run's, from where it was or from `given`."""
        summary, found = self.summary, None
        for dataset in self._candidates(given):
            with suppress(TrimtabError):
                sample = sample_of(dataset, self.experiment)[0]
                if sample.digest() == summary.hash:
                    return dataset, sample
            if found is None or dataset.name == summary.name:
                found = dataset
        assert found
        shapes = [found.X.shape, (summary.rows, len(summary.columns))]
        now, then = (f"{rows:,} rows × {columns:,} columns" for rows, columns in shapes)
        change = "other values, order, roles or groups" if now == then else f"{now}, and not {then}"
        opening = "has changed since the run" if given is None else "differs from the data given"
        raise DataError(
            f"{summary.name} {opening}: there are {change}. The run's scores would not describe "
            "the model. Run the experiment again, or give the original table with --data."
        )

    def _candidates(self, given: Data | None) -> Iterator[Dataset]:
        entry = self.summary.entry
        if isinstance(given, Dataset):
            yield given
        elif given is not None and not is_path(given):
            yield from self._with_roles(given)
        elif given is not None:
            yield from self._load(self._moved(Path(given).expanduser().absolute()))
        elif live := [
            request
            for request in self.requests
            if (plain_entry(request.entry) if request.binding else None) == entry
        ]:
            for request in live:
                yield from self._load(request)
        elif entry:
            yield from self._load(self._request(entry))
        else:
            raise DataError(
                f"{self.summary.name} was passed to the run in Python, so the run folder does not "
                "know where it is. Give the same table as data=, or as a file with --data."
            )

    def _request(self, entry: dict[str, Any]) -> Request:
        return requests_of(Entry(**entry), self.registry, self.experiment.source.folder)[0]

    @property
    def _drawn(self) -> dict[str, Any]:
        """The options that give the run's rows."""
        sampling = self.summary.sampling or {}
        return {"sample": sampling.get("size", ALL), "seed": sampling.get("seed", 0)}

    def _moved(self, path: Path) -> Request:
        """The run's own call of the loader, on another file."""
        if not (entry := self.summary.entry):
            entry = {"use": PRESET["tables"]["loader"], "path": path, **self._options()}
        binding = self._request(entry).binding
        parameters = binding.parameters if binding else {}
        names = [name for name, value in parameters.items() if isinstance(value, Path)]
        if len(names) != 1:
            raise DataError(
                f"{self.summary.name} was not read from one file, so {path} cannot stand in for "
                "it. Leave out --data."
            )
        assert binding
        return self._request({**entry, names[0]: path, **whole_table(binding.offer, path)})

    def _load(self, request: Request) -> list[Dataset]:
        try:
            return request.sampled(**self._drawn).load()
        except (Exception, SystemExit) as error:
            raise DataError(
                f"Cannot load {self.summary.name} again: {describe(error)} If the file has moved, "
                "give its new path with --data."
            ) from error

    def _with_roles(self, frame: Any) -> Iterator[Dataset]:
        """The frame with the run's roles. Only the hash tells which of those were guessed."""
        options, roles = self._options(), self.summary.roles
        values = split_options(self.summary.entry or {}, ValueOptions)[0]
        cells = as_cells(frame, values)
        options["drop"] = [n for n in cells.columns if roles.get(n, "dropped") == "dropped"]
        drawn = read_sample(cells, options, sample_size(options["sample"]), options["seed"])[0]
        guessed = infer_roles(drawn, drop=options["drop"]).roles
        for option, role in ("categorical", "category"), ("numeric", "numeric"):
            options[option] = [n for n in guessed if roles.get(n) == role != guessed[n]]
        yield build_dataset(cells, **options)
        options["categorical"] = [name for name in guessed if roles.get(name) == "category"]
        yield build_dataset(cells, **options)

    def _options(self) -> dict[str, Any]:
        summary = self.summary
        named = {role: name for name, role in summary.roles.items()}
        if "target" not in named:
            raise DataError(
                f"{summary.name} was not made from a table with a target column. Give the Dataset "
                "itself as data=."
            )
        options: dict[str, Any] = {
            role: named[role] for role in ("target", "group", "time", "weight") if role in named
        }
        return {
            **options,
            **self._drawn,
            **({"positive": summary.classes[1]} if summary.binary else {"multiclass": True}),
            "ordered": summary.split == "time-ordered" and "time" not in named,
            "skip_check": summary.skipped_checks,
            "drop": [name for name, role in summary.roles.items() if role == "dropped"],
        }
