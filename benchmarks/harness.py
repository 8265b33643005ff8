"""Times two sides in alternation, checks that they agree, and measures their peak memory."""

import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

import psutil

ROOT = Path(__file__).parents[1]
SHARED = Path(os.environ.get("TRIMTAB_TEST_DATA", ROOT.parent / "shared"))
os.environ.setdefault("TRIMTAB_MIRROR", str(SHARED / "data" / "mirror"))
TRIMTAB = str(Path(sys.executable).with_name("trimtab"))
SECONDS_PER_CASE = 2.0


@dataclass
class Finished:
    """What a whole process printed, and the peak memory of it and of its whole tree."""

    stdout: str
    peak: int
    own_peak: int


@dataclass
class Case:
    """One job on one input. Both sides are calls without arguments that return their answer."""

    job: str
    input: str
    ours: Callable[[], Any]
    peer: Callable[[], Any] | None = None
    peer_name: str = ""
    agree: Callable[[Any, Any], bool] | None = None  # of our answer and the peer's
    note: Callable[[Any, Any], str] | None = None  # figures to show, from the same two
    interface: str = "estimator"  # or "python", "command line"
    at_least: float = 1.0  # the peer's time over ours
    within: float | None = None  # seconds


@dataclass
class Measurement:
    seconds: list[float]  # ours, then the peer's
    peaks: list[int]
    ratio: float | None
    agrees: bool | None
    note: str


def process(*command: object, cwd: Path | None = None) -> Finished:
    """Run a command to its end, sampling its memory."""
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        child = psutil.Popen([str(word) for word in command], stdout=out, stderr=err, cwd=cwd)
        peak = own_peak = 0
        while child.poll() is None:
            with suppress(psutil.Error):
                sizes = [p.memory_info().rss for p in [child, *child.children(recursive=True)]]
                peak, own_peak = max(peak, sum(sizes)), max(own_peak, sizes[0])
            for _ in range(20):  # walking the tree is dearer than asking whether it has ended
                if child.poll() is None:
                    time.sleep(0.005)
        out.seek(0), err.seek(0)
        if child.returncode:
            raise subprocess.SubprocessError(f"{command} failed:\n{err.read()[-2000:]}")
        return Finished(out.read(), peak, own_peak)


def measure(case: Case) -> Measurement:
    """Median times over as many alternating rounds as fit the budget, and the median ratio."""
    sides = [side for side in (case.ours, case.peer) if side]
    rounds, answers = [], []
    deadline = time.perf_counter() + SECONDS_PER_CASE
    while True:
        timed = [_timed(side) for side in sides]
        rounds.append([seconds for seconds, _ in timed])
        answers = [answer for _, answer in timed]
        enough = len(rounds) >= 3 or sum(rounds[-1]) > 10
        if len(rounds) >= 25 or (enough and time.perf_counter() > deadline):
            break
    seconds = [median(column) for column in zip(*rounds, strict=True)]
    peaks = [_peak(*each) for each in zip(sides, answers, seconds, strict=True)]
    ours, peer = [*answers, None][:2]
    return Measurement(
        seconds,
        peaks,
        median(row[1] / row[0] for row in rounds) if case.peer else None,
        bool(case.agree(ours, peer)) if case.agree else None,
        case.note(ours, peer) if case.note else "",
    )


def _timed(side):
    start = time.perf_counter()
    answer = side()
    return time.perf_counter() - start, answer


def _peak(side, answer, seconds):
    if isinstance(answer, Finished):
        return answer.peak
    if seconds > 3:  # tracing would take several times as long again
        return 0
    tracemalloc.start()
    try:
        side()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
