"""Gives the final fit more rows of a large table than the run could afford."""

from dataclasses import replace

from trimtab.config.experiment import Experiment
from trimtab.data.dataset import Dataset
from trimtab.data.sample import Sample
from trimtab.errors import DataError
from trimtab.ingest.sampling import sample_size
from trimtab.model.final_fit import final_columns
from trimtab.plan.plan import sample_of
from trimtab.plan.step import Pipeline, Protocol

GROWTH = 6  # times the rows of the run's sample


def with_more_rows(
    dataset: Dataset,
    sample: Sample,
    pipeline: Pipeline,
    experiment: Experiment,
    protocol: Protocol,
    size: int | str | None,
) -> tuple[Dataset, Sample, Pipeline, list[str]]:
    """What to fit, and notices. A cut keeps the columns that the run's answer lists."""
    if not (dataset.sampling and dataset.redraw):
        if sample_size(size):
            raise DataError(f"The run used all rows of {dataset.name}, so leave out --sample.")
        return dataset, sample, pipeline, []
    larger = dataset.redraw(GROWTH * dataset.sampling.size if size in (None, "auto") else size)
    names, narrow = sample.table.names, pipeline
    if pipeline.reducer and pipeline.reducer.uncut:
        names = final_columns(sample, pipeline.reducer, protocol)
        narrow = replace(pipeline, reducer=None)
    if changed := [name for name in names if larger.roles.get(name) != dataset.roles[name]]:
        fact = f"the column {changed[0]!r} has another role"
    else:
        rows, _ = sample_of(replace(larger, X=larger.X[names]), experiment)
        if rows.classes == sample.classes:
            return larger, rows, narrow, []
        fact = "there are other classes"
    return dataset, sample, pipeline, [f"Among more rows {fact}, so the run's sample is used."]
