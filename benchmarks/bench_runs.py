"""Whole experiments: against GridSearchCV, resumed, on two workers, and ten times as long."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import tomllib
from pathlib import Path

import pandas as pd
import tomli_w

import trimtab
from benchmarks.grid_search import mean_aucs
from benchmarks.harness import ROOT, TRIMTAB, Case, process

STUDY = tomllib.loads((ROOT / "examples" / "xie-qiu.toml").read_text())
SUITE = STUDY | {
    "data": ["suite:keel"],
    "prepare": {"scale": True},
    "validation": {"folds": 5, "repeats": 3},
}


class Run:
    """`trimtab run` on a config, in a folder of its own."""

    def __init__(self, scratch, config, *flags):
        self.folder = Path(tempfile.mkdtemp(dir=scratch))
        (self.folder / "study.toml").write_text(tomli_w.dumps(config))
        self.out = self.folder / "out"
        self.words = [TRIMTAB, "run", self.folder / "study.toml", "--out", self.out, *flags]

    def __call__(self):
        shutil.rmtree(self.out, ignore_errors=True)
        return self.again()

    def again(self):
        return process(*self.words)

    def scores(self):
        return pd.read_csv(self.out / "scores.csv")


def against_script(scratch, job, size, config, at_least, encoded=False):
    """If `encoded`, the script gets its categories one-hot encoded and its gaps filled for free."""
    run, tables = Run(scratch, config), {}
    for each in (dataset for name in config["data"] for dataset in trimtab.load_all(name)):
        X, y = each.X, (each.y == each.positive).to_numpy()
        if y.sum() >= config["validation"]["folds"]:
            tables[each.name] = pd.get_dummies(X, dtype=float).fillna(0) if encoded else X, y
    pd.to_pickle(tables, run.folder / "tables.pkl")
    settings = [*config["validation"].values(), int(config["prepare"]["scale"])]
    script = [sys.executable, "-m", "benchmarks.grid_search", run.folder / "tables.pkl", *settings]

    def gap(_, peer):
        theirs = pd.DataFrame(json.loads(peer.stdout)).T.stack()
        ours = run.scores().groupby(["dataset", "sampler"])["auc"].mean()
        return (ours - theirs.rename_axis(ours.index.names)).abs().median()

    return Case(
        job,
        size,
        run,
        lambda: process(*script, cwd=ROOT),
        "GridSearchCV(n_jobs=2)" + ", on tables encoded beforehand" * encoded,
        agree=lambda *answers: gap(*answers) < 0.01,  # the two draw different folds
        note=lambda *answers: f"median AUC gap {gap(*answers):.4f}",
        interface="command line",
        at_least=at_least,
    )


def one_table(rows):
    dataset = trimtab.load("builtin:waveform", rows=rows)
    X, y = dataset.X, (dataset.y == dataset.positive).to_numpy()
    config = STUDY | {"data": dataset, "prepare": {}, "validation": {"repeats": 2}}
    return Case(
        "5 samplers × LDA, 4 × 2",
        f"{rows:,} × 21",
        lambda: trimtab.run(config).scores.groupby("sampler")["auc"].mean(),
        lambda: pd.Series(mean_aucs(X, y, 4, 2, scale=True)),
        "GridSearchCV(n_jobs=2), warm",
        agree=lambda ours, peer: (ours - peer).abs().max() < 1 / rows**0.5,  # other folds
        interface="python",
    )


def seconds_to_stop(run):
    shutil.rmtree(run.out, ignore_errors=True)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    child = subprocess.Popen(run.words, stderr=subprocess.DEVNULL, process_group=0)
    time.sleep(6)
    os.killpg(child.pid, signal.SIGINT)
    sent = time.perf_counter()
    return child.wait(), time.perf_counter() - sent


def cases():
    for words in (["--help"], ["plugins", "list"]):
        yield Case(
            f"trimtab {' '.join(words)}",
            "",
            lambda words=words: process(TRIMTAB, *words),
            interface="command line",
            within=0.4,
        )
    yield from map(one_table, (400, 4000, 40_000))
    with tempfile.TemporaryDirectory() as scratch:
        study = against_script(scratch, "The ten-set study", "10 sets, 4 × 10", STUDY, 7)
        yield study
        run = study.ours
        if not run.out.exists():
            run()
        yield Case("The study again", "all stored", run.again, interface="command line", within=4)
        yield Case(
            "The study's terminal report",
            "from the store",
            lambda: trimtab.read_run(run.out).report(),
            interface="python",
            within=0.5,
        )
        yield Case(
            "trimtab report",
            "the study",
            lambda: process(TRIMTAB, "report", run.out),
            interface="command line",
        )
        longer = Run(scratch, STUDY | {"validation": {"folds": 4, "repeats": 100}})
        yield Case(
            "Ten times the repeats",
            "10 sets, 4 × 100",
            longer,
            run,
            "itself at 4 × 10",
            note=lambda long, short: (
                f"the client's memory grows {long.own_peak / short.own_peak:.2f}×"
            ),
            interface="command line",
            at_least=0.091,  # at most 11 times as long
        )
        for encoded in (False, True):
            yield against_script(scratch, "The KEEL suite", "5 samplers, 5 × 3", SUITE, 5, encoded)
        forests = STUDY | {"data": ["uci:vehicle", "uci:image"], "classifiers": ["random-forest"]}
        forests["validation"] = {"folds": 4, "repeats": 5}
        two, one = (Run(scratch, forests, "--jobs", jobs) for jobs in ("2", "1"))
        yield Case(
            "Two workers",
            "200 random forests",
            two,
            one,
            "one worker",
            agree=lambda *_: two.scores().equals(one.scores()),
            interface="command line",
            at_least=1.7,
        )
        yield Case(
            "Ctrl-C after 6 s",
            "200 random forests",
            lambda: seconds_to_stop(two),
            agree=lambda ours, _: ours[0] == 130 and ours[1] < 2,
            note=lambda ours, _: f"stopped {ours[1]:.2f} s after the signal",
            interface="command line",
        )
