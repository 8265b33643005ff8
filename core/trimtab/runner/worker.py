"""A child process that evaluates cells, and is replaced if a component hangs or kills it."""

import gc
import importlib
import math
import os
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import psutil
from joblib.externals.loky.backend.context import LokyContext

if TYPE_CHECKING:  # workers start before pandas is imported, so that the two overlap
    from trimtab.runner.evaluation import Cell, Outcome, Started, Study

# One thread each: more would oversubscribe the cores, and make results depend on their number.
ONE_THREAD = dict.fromkeys(
    [f"{library}_NUM_THREADS" for library in ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA", "NUMEXPR")]
    + ["VECLIB_MAXIMUM_THREADS", "LOKY_MAX_CPU_COUNT"],
    "1",
)
_starting = threading.Lock()  # or one child could inherit the pipe of another


class WorkerLost(Exception):
    """The process died or ran out of time."""


class Worker:
    """Used by one thread. `close` may come from any other."""

    def __init__(self) -> None:
        self._process: Any = None
        self._pipe: Any = None
        self._study: str | None = None
        self._closed = False

    def start(self) -> None:
        with _starting:
            if self._process is None and not self._closed:
                context = LokyContext()  # never forks, and never runs __main__ again
                self._pipe, theirs = context.Pipe()
                arguments = (theirs, os.getpid())
                self._process = context.Process(target=_serve, args=arguments, env=ONE_THREAD)
                self._process.start()
                theirs.close()

    def run(
        self,
        study: "Study",
        cells: list["Cell"],
        timeout: float | None,
        deliver: Callable[[list["Outcome"]], None],
    ) -> None:
        """Deliver one outcome for each cell, whatever the components do."""
        from trimtab.runner.evaluation import Outcome, Started

        left = {cell.key: cell for cell in cells}
        # Announcing every step costs time, so it starts only once there is someone to find.
        watched = timeout is not None
        while left and not self._closed:
            running: Started | None = None
            try:
                self._send(study, list(left.values()), watched)
                while left:
                    message = self._receive(timeout if running else None)
                    if isinstance(message, Started):
                        running = message
                        continue
                    running = None
                    deliver(message)
                    for outcome in message:
                        del left[outcome.key]
            except WorkerLost as lost:
                self._stop()
                if watched and not self._closed:
                    error = f"The {running.owner if running else 'worker'} {lost}."
                    failed = _depending_on(running, study, left)
                    deliver([Outcome(left.pop(key).key, error=error) for key in failed])
                watched = True

    def close(self) -> None:
        self._closed = True
        self._stop()

    def _send(self, study: "Study", cells: list["Cell"], watched: bool) -> None:
        self.start()
        try:
            self._pipe.send((None if study.key == self._study else study, cells, watched))
        except OSError:
            raise WorkerLost("could not start") from None
        self._study = study.key

    def _receive(self, timeout: float | None) -> Any:
        process, deadline = self._process, time.monotonic() + (timeout or math.inf)
        with suppress(EOFError, OSError):
            # The pipe alone does not tell: a dead worker's own children may hold it open.
            while not self._pipe.poll(0.2):
                if process is None or not process.is_alive():
                    raise EOFError
                if time.monotonic() > deadline:
                    raise WorkerLost(f"ran past the timeout of {timeout:g} s")
            return self._pipe.recv()
        if process:
            process.join(1)
        code = process and process.exitcode
        cause = signal.strsignal(-code) if code and code < 0 else f"exit code {code}"
        memory = "; it may have run out of memory" * (code == -9)
        raise WorkerLost(f"killed its process ({cause}{memory})")

    def _stop(self) -> None:
        with _starting:
            process, self._process, self._study = self._process, None, None
        if process is not None:
            if process.exitcode is None:
                _kill_tree(process.pid)
            process.join(1)


def _depending_on(running: "Started | None", study: "Study", left: dict[str, "Cell"]) -> list[str]:
    """The cells that would run into the same step on the same rows."""
    if running is None:  # no component is to blame, so the other cells would fare no better
        return list(left)

    def place(cell: "Cell") -> object:
        return cell.repeat, cell.fold, study.pipelines[cell.pipeline].prefix(running.kind)

    lost = place(left[running.key])
    return [key for key, cell in left.items() if place(cell) == lost and not cell.stored] or [
        running.key
    ]


def _kill_tree(pid: int) -> None:
    with suppress(psutil.Error):
        root = psutil.Process(pid)
        for process in [*root.children(recursive=True), root]:
            with suppress(psutil.Error):
                process.kill()


def _serve(pipe: Any, parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C does
    os.dup2(2, 1)  # stdout is for results
    threading.Thread(target=follow_parent, args=(parent,), daemon=True).start()
    if hasattr(os, "nice"):
        os.nice(5)  # all workers wait while the parent loads data or stores results
    gc.disable()  # imports make a million objects, and no garbage
    importlib.import_module("sklearn.base")  # nearly every component needs it
    from trimtab.runner.evaluation import evaluate

    gc.freeze()
    gc.enable()
    current: Any = None
    with suppress(EOFError, ConnectionError):
        while True:
            study, cells, watched = pipe.recv()
            current = study or current
            evaluate(current, cells, pipe.send, watched)


def follow_parent(parent: int) -> None:
    """End with the parent, even if it was killed outright."""
    while os.getppid() == parent if os.name == "posix" else psutil.pid_exists(parent):
        time.sleep(0.2)
    _kill_tree(os.getpid())
