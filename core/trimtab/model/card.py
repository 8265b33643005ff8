"""What a model says about itself. It is stored as JSON, and read before anything else."""

from functools import cached_property
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from trimtab.config.experiment import Calibration, Decision
from trimtab.data.levels import as_dtype
from trimtab.data.population import Population
from trimtab.data.sample import rare_class
from trimtab.data.table import Levels
from trimtab.ingest.schema import Meaning

Label = bool | int | float | str


class Stored(BaseModel):
    """Unknown keys are ignored, so that a key can be added without a new format version."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)


class Band(Stored):
    """A level, or the numbers from `low` to under `high`, or the gaps."""

    label: str
    low: float | None = None
    high: float | None = None
    share: float  # of the rows
    effect: list[float]  # their mean contribution to each output


class Effect(Stored):
    """A column's contributions over the training rows."""

    importance: float  # their mean size
    centre: list[float]  # their mean for each output, which is moved to the base
    bands: list[Band]


class Column(Stored):
    """A column that the model reads, and an outline of its training values."""

    name: str
    kind: Literal["numeric", "category", "date"]
    meaning: Meaning = Meaning()  # of its cells
    levels: list[str] | None = None
    cuts: list[float] = []  # near the deciles
    shares: list[float] = []  # of each level, or of the values below each cut
    medians: list[float] = []  # of the values between the cuts
    span: tuple[float, float] | None = None  # the least and the greatest value
    missing: float = 0.0
    effect: Effect | None = None

    @cached_property
    def dtype(self) -> Levels:
        return as_dtype(self.levels)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (self.kind == "category") != (self.levels is not None):
            raise ValueError("just the category columns have levels")
        if len(self.shares) != len(self.levels or self.cuts):
            raise ValueError("each level or cut has one share")
        if len(self.medians) not in (0, len(self.cuts) + 1):
            raise ValueError("there is one more median than cuts")
        return self


class Promise(Stored):
    """How sure a cross-validated score is, and how to measure it again."""

    metric: str = ""  # an installed one's full name
    parameters: dict[str, Any] = {}
    interval: tuple[float, float] | None = None
    error: float = 0.0  # the standard error


class Evidence(Stored):
    """How the pipeline did in cross-validation, and under which settings."""

    scores: dict[str, float | None]  # None if a fold failed
    split: str
    folds: int
    repeats: int
    decision: dict[str, float]
    calibration: str
    beats_chance: bool | None = None  # None if the run could not tell
    rate: float | None = None  # of the rare class by weight, if rows have weights
    weight: float | None = None  # of all rows, if so
    promises: dict[str, Promise] = {}  # for each of `scores`
    margin: float = 0.005  # a difference too small to matter
    cautions: list[str] = []  # about the training table


class Card(Stored):
    pipeline: str
    tuned: dict[str, str]  # the settings that a nested search chose
    dataset: str
    data_hash: str
    target: str
    labels: list[Label] = Field(min_length=2)  # with a positive class, that is the second
    counts: list[int]  # training rows of each label
    sampled_from: int | None = None  # the rows of the table, if those were a sample of it
    binary: bool
    gives_probability: bool
    gives_score: bool
    calibration: Calibration
    decision: Decision
    columns: list[Column]
    roles: dict[str, str]  # of every column of the training table, in its order
    ids: list[str]
    loader: str
    reading: dict[str, Any]
    evidence: Evidence
    versions: dict[str, str]
    # A file of format 1 has none of the rest.
    date: str | None = None  # of the fit
    target_meaning: Meaning = Meaning()  # which of its cells are no label
    exact: bool | None = None  # whether contributions are
    cut_offs: list[tuple[float, float]] = []  # top shares of held-out rows, and their least scores

    @model_validator(mode="after")
    def _has_each_output(self) -> Self:
        effects = [column.effect for column in self.columns if column.effect]
        sizes = {len(each.centre) for each in effects}
        sizes |= {len(band.effect) for each in effects for band in each.bands}
        if sizes - {1 if self.binary else len(self.labels)}:
            raise ValueError("an effect has one value for each output")
        return self

    @property
    def population(self) -> Population:
        return Population(self.sampled_from or sum(self.counts))

    @property
    def rare(self) -> int:
        return rare_class(self.counts, self.binary)

    @property
    def rate(self) -> float:
        """The share of the `rare` class in training."""
        return self.evidence.rate or self.counts[self.rare] / sum(self.counts)

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]
