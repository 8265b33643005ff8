"""Cuts the cells that are not stored yet into tasks."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

from trimtab.fold.cells import Cell
from trimtab.plan.plan import Plan
from trimtab.plan.study import Study
from trimtab.store.database import Store
from trimtab.store.manifest import Manifest

TASKS_PER_SLOT = 8  # enough for the slots to finish together
# Folds of a small table go together, as a worker is idle between two tasks.
MOST_FOLDS_PER_TASK, MOST_VALUES_PER_TASK = 8, 2_000_000


@dataclass(eq=False)
class Task:
    study: Study
    cells: list[Cell]


def missing_cells(plan: Plan, index: int, store: Store | None) -> Iterator[Cell]:
    """The cells of one study that lack a fit or a metric."""
    protocol = plan.grid.protocol
    wanted = [protocol.metric_key(metric) for metric in protocol.metrics]
    for _, in_fold in itertools.groupby(plan.cells(index), lambda cell: cell[1:3]):
        # Two labels for the same steps make one cell.
        for key, *place in {cell[0]: cell for cell in in_fold}.values():
            have = store.measured(key) if store else ()
            if metrics := tuple(at for at, metric in enumerate(wanted) if metric not in have):
                yield Cell(key, place[0], place[1], place[2], metrics)


def distinct_studies(plan: Plan) -> list[int]:
    """The same data under two names is run once. The largest go first, to finish together."""
    indices = {study.key: index for index, study in enumerate(plan.studies)}.values()
    return sorted(indices, key=lambda index: -plan.studies[index].sample.table.size)


def make_tasks(plan: Plan, store: Store, slots: int) -> Iterator[Task]:
    """Tasks made as they are needed, so that a long run takes no more memory than a short one."""
    folds = sum(summary.repeats for summary in plan.summaries) * plan.grid.protocol.folds
    folds_per_slot = folds // (TASKS_PER_SLOT * slots)
    reducers = [pipeline.prefix("reducer") for pipeline in plan.grid.pipelines]

    def unit(cell: Cell) -> object:
        """Cells that share a fold stay together, unless that would leave slots idle."""
        return cell.repeat, cell.fold, folds < 4 * slots and reducers[cell.pipeline]

    for index in distinct_studies(plan):
        study = plan.studies[index]
        room = MOST_VALUES_PER_TASK // study.sample.table.size
        size = max(1, min(folds_per_slot, room, MOST_FOLDS_PER_TASK))
        units = (
            list(cells) for _, cells in itertools.groupby(missing_cells(plan, index, store), unit)
        )
        while cells := list(itertools.chain.from_iterable(itertools.islice(units, size))):
            stored = (store.held_out(cell.key) for cell in cells)
            pairs = zip(cells, stored, strict=True)
            yield Task(study, [cell._replace(stored=old and old.prediction) for cell, old in pairs])


def register(plan: Plan, manifest: Manifest, store: Store) -> int:
    """Make the plan the store's latest run, and count its distinct cells."""
    cells = ((at, *cell) for at in range(len(plan.studies)) for cell in plan.cells(at))
    store.begin(manifest, cells, (study.sample.source for study in plan.studies))
    [[total]] = store.rows("SELECT count(DISTINCT key) FROM cells")
    return total


def count_missing(plan: Plan, store: Store | None) -> dict[int, int]:
    """The cells still to compute, by study."""
    return {at: sum(1 for _ in missing_cells(plan, at, store)) for at in distinct_studies(plan)}
