"""`compare`, `reduce` and `dependence` on files, as whole processes."""

import shutil
import sys
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import SHARED, TRIMTAB, Case, process

PAIRWISE = """
import sys, pandas as pd
from feature_engine.selection import DropCorrelatedFeatures
table = pd.read_parquet(sys.argv[1])
DropCorrelatedFeatures(threshold=0.975).fit_transform(table).to_parquet(sys.argv[2])
"""
KENDALL = """
import sys, pandas as pd
pd.read_parquet(sys.argv[1]).drop(columns="y").corr("kendall").to_csv(sys.argv[2])
"""


def write_table(path, rows, columns):
    """A fifth of the columns nearly copy another, and a tenth of the rows are positive."""
    random = np.random.default_rng(rows)
    values = random.normal(size=(columns, rows))
    copies = columns // 5
    values[-copies:] = values[:copies] + 0.1 * values[-copies:]
    table = pd.DataFrame(values.T).add_prefix("x")
    table["y"] = values[:3].sum(axis=0) + random.normal(size=rows) > 2.56
    table.to_parquet(path) if path.suffix == ".parquet" else table.to_csv(path, index=False)
    return path


def width(path):
    return len(pd.read_parquet(path).columns)


def compare(scratch, name, within, *words):
    def run():
        shutil.rmtree(scratch / "run", ignore_errors=True)
        return process(TRIMTAB, "compare", *words, "--out", scratch / "run")

    def grid(*_):
        scores = pd.read_csv(scratch / "run" / "scores.csv")
        pipelines = len(scores.groupby(["reducer", "sampler", "classifier"]))
        return f"{pipelines} pipelines, {len(scores) // pipelines} folds"

    return Case("compare", name, run, note=grid, interface="command line", within=within)


def cases():
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        small = write_table(scratch / "small.csv", 1000, 20)
        yield compare(scratch, "1,000 × 20", 30, small, "--target", "y")
        bank = SHARED / "data" / "tables" / "bank-full.csv.gz"
        yield compare(scratch, "bank, 45,211 × 16", 90, bank, "--target", "y")
        with zipfile.ZipFile(next(SHARED.glob("data/mirror/uci/296/*.zip"))) as archive:
            diabetes = archive.extract("diabetic_data.csv", scratch)
        flags = ["--target", "readmitted", "--positive", "<30"]
        yield compare(scratch, "Diabetes-130, 101,766 × 49", 240, diabetes, *flags)

        ours, theirs = scratch / "ours.parquet", scratch / "theirs.parquet"
        for rows in (1000, 100_000, 1_000_000):
            table = write_table(scratch / "table.parquet", rows, 100)
            yield Case(
                "reduce -o",
                f"{rows:,} × 100 Parquet, {rows * 800 / 1e6:,.0f} MB in memory",
                lambda: process(TRIMTAB, "reduce", table, "--target", "y", "-o", ours),  # noqa: B023
                lambda: process(sys.executable, "-c", PAIRWISE, table, theirs),  # noqa: B023
                "pandas and feature-engine",
                # The class guard may save the three columns that the label is made from.
                agree=lambda *_: 0 <= width(ours) - width(theirs) <= 3,
                note=lambda *_: f"keeps {width(ours)} against {width(theirs)}",
                interface="command line",
                within=30,
            )
        ours, theirs = scratch / "ours.csv", scratch / "theirs.csv"
        for rows in (1000, 10_000):
            table = write_table(scratch / "table.parquet", rows, 60)
            words = ["dependence", table, "--measure", "kendall", "--drop", "y", "-o", ours]
            yield Case(
                "dependence --measure kendall",
                f"{rows:,} × 60",
                lambda: process(TRIMTAB, *words),  # noqa: B023
                lambda: process(sys.executable, "-c", KENDALL, table, theirs),  # noqa: B023
                "pandas",
                agree=lambda *_: np.allclose(
                    *(pd.read_csv(f, index_col=0) for f in (ours, theirs))
                ),
                interface="command line",
            )
