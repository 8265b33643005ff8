"""The models of a config file."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeFloat,
    PrivateAttr,
    model_validator,
)
from pydantic_core import PydanticCustomError

from trimtab.config.preset import PRESET
from trimtab.config.source import Source
from trimtab.errors import suggest

NONE = "none"
Calibration = Literal["none", "prior", "sigmoid", "isotonic"]


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


Grid = dict[str, Annotated[list[Any], Field(min_length=1)]]
Labels = Annotated[list[str], BeforeValidator(_as_list)]


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        allow_inf_nan=False,
        validate_default=True,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                context = {"key": key, "hint": suggest(key, cls.model_fields)}
                raise PydanticCustomError("unknown_key", "Unknown key '{key}'. {hint}", context)
        return given


class Entry(BaseModel):
    """A component to use. Every other key is one of its parameters."""

    model_config = ConfigDict(extra="allow", defer_build=True)

    use: Any = Field(description="A name, provider/name, or an import path module:name.")
    label: str | None = Field(default=None, min_length=1, description="What reports call it.")
    tune: Grid = Field(default={}, description="Values to choose from by a nested search.")
    sweep: Grid = Field(default={}, description="Values to compare side by side.")

    _loaded: Any = PrivateAttr(None)

    @model_validator(mode="before")
    @classmethod
    def _shorthand(cls, given: Any) -> Any:
        return given if isinstance(given, dict | Entry) else {"use": given}

    @property
    def parameters(self) -> dict[str, Any]:
        return self.model_extra or {}

    @property
    def links(self) -> list["Entry"]:
        """The samplers to apply in turn, if `use` is a list."""
        chained = isinstance(self.use, list | tuple)
        return [Entry.model_validate(each) for each in self.use] if chained else []

    @property
    def loaded(self) -> Any:
        """The `Dataset` that this entry stands for, if it need not be loaded again."""
        return self._loaded

    def standing_for(self, dataset: Any) -> Self:
        self._loaded = dataset
        return self


Entries = Annotated[list[Entry], BeforeValidator(_as_list), Field(min_length=1)]


def _default(written: Any, description: str | None = None) -> Any:
    """A default in the form that a config would give it."""
    return Field(written, description=description)


def _preset(key: str, description: str) -> Any:
    return Field(default_factory=lambda: PRESET["experiment"][key], description=description)


class Prepare(Section):
    """What is done to the columns inside each fold, the same for every pipeline."""

    scale: bool = Field(True, description="Standardise numeric columns.")
    imputer: Entry = _preset("imputer", "Fills missing numbers.")


class Validation(Section):
    """Repeated cross-validation: stratified, by group or in time order, as the data asks."""

    folds: int = Field(4, ge=2, le=1000, strict=True)
    repeats: int = Field(5, ge=1, le=10_000, strict=True, description="Ignored in time order.")
    drop_small_classes: bool = Field(
        False, description="In a multi-class task, leave out classes with fewer rows than folds."
    )


class Decision(Section):
    """How probabilities become predictions. At most one rule."""

    cost: float | None = Field(
        default=None, gt=0, description="False alarms that one miss is worth."
    )
    budget: float | None = Field(
        default=None, gt=0, description="The rows to act on: a share below 1, or a count."
    )
    threshold: float | None = Field(default=None, gt=0, lt=1, description="The risk to act from.")
    own: Annotated[bool | None, AfterValidator(lambda given: given or None)] = Field(
        default=None, description="Score each classifier's own predict."
    )

    @model_validator(mode="after")
    def _one_rule(self) -> Self:
        if len(given := self.model_dump(exclude_none=True)) > 1:
            raise PydanticCustomError(
                "one_rule", "Got {rules}; give only one of them.", {"rules": " and ".join(given)}
            )
        if self.budget and self.budget >= 1 and self.budget % 1:
            problem = "Got budget = {budget}; expected a share below 1, or a whole number of rows."
            raise PydanticCustomError("one_rule", problem, {"budget": self.budget})
        return self

    @property
    def rule(self) -> str | None:
        return next(iter(self.model_dump(exclude_none=True)), None)

    @property
    def cut_off(self) -> float | None:
        """The real risk from which a row is positive, if the rule sets one."""
        return self.threshold if self.cost is None else 1 / (1 + self.cost)


class Verdict(Section):
    """How differences are judged."""

    margin: float = Field(0.005, ge=0, description="A difference too small to matter.")
    against: str | None = Field(
        None, description="The pipeline that the others are tested against over many data sets."
    )


class Frontier(Section):
    """What the cuts of a reducer's ranking, given by `size`, must respect."""

    keep: Labels = Field([], description="Columns that must stay.")
    prices: dict[str, NonNegativeFloat] = Field({}, description="The price of each column.")
    max_columns: int | None = Field(None, ge=1, strict=True, description="The most to recommend.")


class Skip(Section):
    """Combinations to leave out, by label. A kind that is not named matches everything."""

    reducer: Labels = []
    sampler: Labels = []
    classifier: Labels = []


class Experiment(Section):
    """Data sets, the methods to compare on them, and how. Only `data` is required.

    It has the keys of a config file. In Python, an entry may also be an estimator, a class, a
    function or a `Dataset`.

    >>> Experiment(data=["builtin:wine"], validation={"repeats": 2}).validation.folds
    4
    """

    name: str = Field("experiment", min_length=1, max_length=200)
    seed: int = Field(0, ge=0, strict=True)
    plugins: Annotated[list[Path], BeforeValidator(_as_list)] = Field(
        [], description="Local .py files with hooks or classes."
    )
    import_from: Annotated[list[Path], BeforeValidator(_as_list)] = Field(
        [], description="Folders in which import paths are looked for, besides the config's own."
    )
    data: Entries
    reducers: Entries = _default([NONE], "Ways to use fewer columns.")
    samplers: Entries = _default([NONE], "Ways to rebalance the training rows.")
    classifiers: Entries = _preset("classifiers", "The simplest first.")
    metrics: Entries = _preset("metrics", "The first decides the verdict.")
    skip: list[Skip] = []
    calibration: Calibration = Field("none", description="Corrects probabilities in each fold.")
    timeout: float | None = Field(None, gt=0, le=1e6, description="Seconds allowed per step.")
    goodness_of_fit: bool = Field(False, description="Check the model of dependence on each table.")
    prepare: Prepare = _default({})
    validation: Validation = _default({})
    decision: Decision = _default({})
    verdict: Verdict = _default({})
    frontier: Frontier = _default({})

    _source: Source = PrivateAttr(default_factory=Source)

    @property
    def source(self) -> Source:
        """The file that this was read from, if any."""
        return self._source

    def read_from(self, source: Source) -> Self:
        self._source = source
        return self
