import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import trimtab
from trimtab.runner import evaluation
from trimtab.runner.local import LocalExecutor


@pytest.fixture
def in_process(monkeypatch):
    """Run every cell in this process, so that spies can be read. Gives the cells that ran."""
    ran = []

    def run(self, plan, tasks, cells, deliver):
        for task in tasks:
            ran.extend((task.study.pipelines[cell.pipeline].labels, cell) for cell in task.cells)
            evaluation.evaluate(task.study, task.cells, deliver)

    monkeypatch.setattr(LocalExecutor, "run", run)
    monkeypatch.setattr(LocalExecutor, "start", lambda self, most: None)
    return ran


@pytest.fixture(scope="session")
def toy():
    """Makes a data set in which the first column carries `signal`."""

    def make(rows=120, positives=24, columns=4, signal=1.5, seed=0, name="toy", **more):
        random = np.random.default_rng(seed)
        y = random.permutation(rows) < positives
        X = pd.DataFrame(random.normal(size=(rows, columns))).add_prefix("x")
        X["x0"] += signal * y
        return trimtab.Dataset(name, X, pd.Series(y.astype(int)), positive=1, **more)

    return make


@pytest.fixture(scope="session")
def command():
    """The words that start the command line."""
    return lambda *words: [sys.executable, "-m", "trimtab", *map(str, words)]


@pytest.fixture
def cli(monkeypatch, capsys, tmp_path):
    """Runs the command line in this process, from an empty folder."""
    from trimtab.cli import main

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setattr(main.gc, "freeze", lambda: None)
    monkeypatch.setattr(main.gc, "set_threshold", lambda size: None)

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["trimtab", *map(str, words)])
        with pytest.raises(SystemExit) as ended:
            main.main()
        return subprocess.CompletedProcess(words, ended.value.code or 0, *capsys.readouterr())

    return run
