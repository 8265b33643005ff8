"""What a run remembers about a data set."""

from dataclasses import dataclass, field
from typing import Any

from trimtab.config.writer import plain_entry
from trimtab.data.dataset import Dataset
from trimtab.data.population import Population
from trimtab.data.sample import Sample, rare_class
from trimtab.plan.data_requests import Request
from trimtab.plan.goodness import Goodness


@dataclass(frozen=True)
class DataSummary:
    name: str
    rows: int
    columns: list[str]
    categories: int
    classes: list[str]
    counts: list[int]
    binary: bool
    split: str  # "stratified", "grouped" or "time-ordered"
    folds: int
    repeats: int
    test_ratio: float
    hash: str
    entry: dict[str, Any] | None  # how to load it again, unless it was passed in Python
    credit: str
    roles: dict[str, str]
    notices: list[str]
    later_folds: int = 0  # forward in time, if the order matters although the split ignores it
    weight: float | None = None  # of all rows, if they have weights
    totals: list[float] | None = None  # the weight of each class, likewise
    sampling: dict[str, int] | None = None  # the size, seed and rows of a `Sampling`
    whole: Population | None = None  # unknown in format 1
    cautions: list[str] = field(default_factory=list)
    skipped_checks: list[str] = field(default_factory=list)
    dependence: dict[str, Any] = field(default_factory=dict)
    goodness_of_fit: Goodness | None = None

    @property
    def rare(self) -> int:
        return rare_class(self.counts, self.binary)

    @property
    def population(self) -> Population:
        return self.whole or Population(self.rows)

    @property
    def own_weights(self) -> bool:
        """Whether weights do more than make up for a sample."""
        return self.weight is not None and (not self.sampling or "weight" in self.roles.values())

    @property
    def looks_ahead(self) -> bool:
        """Whether what to expect is a score on later rows."""
        return self.split == "time-ordered" or self.later_folds > 0


def summarise(
    dataset: Dataset, request: Request, sample: Sample, hash: str, folding: dict[str, Any]
) -> DataSummary:
    drawn = dataset.sampling
    by_group = "stratified" if sample.groups is None else "grouped"
    return DataSummary(
        name=dataset.name,
        rows=len(sample.y),
        columns=sample.table.names,
        categories=len(sample.table.categorical),
        classes=sample.classes,
        counts=sample.counts.tolist(),
        binary=sample.binary,
        split=by_group if sample.time is None else "time-ordered",
        **folding,
        weight=None if sample.weights is None else sum(sample.totals),
        totals=None if sample.weights is None else sample.totals,
        sampling={"size": drawn.size, "seed": drawn.seed, "rows": drawn.rows} if drawn else None,
        whole=sample.population,
        cautions=list(dataset.cautions),
        skipped_checks=list(dataset.skipped_checks),
        hash=hash,
        entry=plain_entry(request.entry) if request.binding else None,
        credit=dataset.credit,
        roles={str(name): role for name, role in dataset.roles.items()},
        notices=list(dataset.notices),
    )
