"""What imbalanced-learn's `sampling_strategy` asks of each class."""

from collections.abc import Callable, Mapping
from typing import Any, Literal, get_args

from trimtab_plugins.common.estimators import is_between, require

Counts = dict[int | str, int] | Callable[[Any], Mapping[Any, int]]
OverNames = Literal["auto", "minority", "not minority", "not majority", "all"]
UnderNames = Literal["auto", "majority", "not minority", "not majority", "all"]
OverStrategy = OverNames | float | Counts
UnderStrategy = UnderNames | float | Counts
CleanStrategy = UnderNames | list[int | str]


def rows_to_add(sampler: Any, counts: dict[Any, int], y: Any) -> dict[Any, int]:
    """How many new rows each targeted class gets."""
    wanted = _wanted(sampler, counts, y, over=True)
    return {label: size - counts[label] for label, size in wanted.items()}


def rows_to_keep(sampler: Any, counts: dict[Any, int], y: Any) -> dict[Any, int]:
    """How many rows each targeted class keeps."""
    return _wanted(sampler, counts, y, over=False)


def classes_to_clean(sampler: Any, counts: dict[Any, int], y: Any) -> dict[Any, int]:
    """The classes that may lose rows. As in imbalanced-learn, each maps to the smallest count."""
    strategy = sampler.sampling_strategy
    if isinstance(strategy, list):
        labels = [_known(sampler, label, counts) for label in strategy]
    else:
        labels = _named(sampler, counts, over=False, otherwise="a list of classes")
    return dict.fromkeys(sorted(labels), min(counts.values()))


def _wanted(sampler: Any, counts: dict[Any, int], y: Any, over: bool) -> dict[Any, int]:
    strategy = sampler.sampling_strategy
    smallest, largest = min(counts.values()), max(counts.values())
    if callable(strategy):
        strategy = strategy(y)
    if isinstance(strategy, Mapping):
        wanted = {_known(sampler, label, counts): size for label, size in strategy.items()}
    elif is_between(strategy, 0, 1) and strategy > 0:
        only = f"a name or a dict of counts, as a ratio needs 2 classes and y has {len(counts)}"
        require(sampler, "sampling_strategy", len(counts) == 2, only)
        rare, common = sorted(counts, key=counts.__getitem__)
        wanted = {rare: int(largest * strategy)} if over else {common: int(smallest / strategy)}
    else:
        labels = _named(sampler, counts, over, "a ratio in (0, 1], a dict of counts or a callable")
        return dict.fromkeys(labels, largest if over else smallest)
    for label, size in wanted.items():
        low, high = (counts[label], float("inf")) if over else (0, counts[label])
        require(
            sampler,
            "sampling_strategy",
            is_between(size, low, high) and size % 1 == 0,
            f"a request for a whole number of rows, {'at least' if over else 'at most'} the "
            f"{counts[label]} that class {label!r} has, but it asks for {size!r}",
        )
    return {label: int(wanted[label]) for label in counts if label in wanted}


def _named(sampler: Any, counts: dict[Any, int], over: bool, otherwise: str) -> list[Any]:
    name = sampler.sampling_strategy
    names = get_args(OverNames if over else UnderNames)
    valid = isinstance(name, str) and name in names
    require(sampler, "sampling_strategy", valid, f"one of {names}, or {otherwise}")
    if name == "all":
        return list(counts)
    if name == "auto":
        name = "not majority" if over else "not minority"
    extreme = (min if name.endswith("minority") else max)(counts, key=counts.__getitem__)
    return [label for label in counts if label != extreme] if name.startswith("not") else [extreme]


def _known(sampler: Any, label: Any, counts: dict[Any, int]) -> Any:
    """The class that `label` names, also in writing: the keys of a TOML table are always text."""
    known = {str(each): each for each in counts} | {each: each for each in counts}
    require(sampler, "sampling_strategy", label in known, f"about the classes {list(counts)}")
    return known[label]
