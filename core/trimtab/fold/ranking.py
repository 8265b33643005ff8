"""Has a reducer rank the columns once, and cuts that ranking at any size."""

from typing import Any

import numpy as np

from trimtab.data.sample import Sample
from trimtab.data.table import Table
from trimtab.errors import ContractError
from trimtab.fold.encoding import Encoding
from trimtab.fold.exchange import row_arguments
from trimtab.fold.stages import Imputation
from trimtab.plan.step import Step
from trimtab.plugin import protocols


def rank_columns(train: Sample, step: Step, reducer: Any, filling: Imputation | None) -> list[int]:
    """The columns from best to worst. One that the reducer sees as several has the best rank."""
    table = filling.transform(train.table) if filling else train.table
    sources = np.array(filling.sources(train.table) if filling else range(len(table.names)))
    if table.categorical and "categories" not in step.accepts:
        encoding = Encoding.fit(table)
        owners = encoding.sources(table)
        names = [table.names[at] for at in table.numeric]
        names += [f"{table.names[at]} {slot}" for slot, at in enumerate(owners)][len(names) :]
        table, sources = Table.from_numbers(encoding.one_hot(table), names), sources[owners]
    reducer.fit(table.to_frame(), train.y.copy(), **row_arguments(step, train))
    if (order := protocols.ranking(reducer, len(sources))) is None:
        raise ContractError(
            f"The {step.owner} ranks no columns, so size cannot cut it. It needs ranking_, "
            "scores_, feature_importances_ or coef_."
        )
    return list(dict.fromkeys(sources[order].tolist()))


def cut(ranking: list[int], names: list[str], step: Step) -> list[int]:
    """The positions of the best columns, in the table's order. Those that must stay come first."""
    assert step.size is not None
    size = step.size if isinstance(step.size, int) else round(step.size * len(names))
    ranked = sorted(ranking, key=lambda at: names[at] not in step.keep)
    return sorted(ranked[: max(size, len(step.keep), 1)])
