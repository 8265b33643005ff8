"""A child process for code that may hang or crash."""

import gc
import importlib
import math
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.util import Finalize
from typing import Any, TypeVar

import cloudpickle
import psutil
from joblib.externals.loky.backend.context import LokyContext

# One thread each: more would oversubscribe the cores, and make results depend on their number.
ONE_THREAD = dict.fromkeys(
    [f"{library}_NUM_THREADS" for library in ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA", "NUMEXPR")]
    + ["VECLIB_MAXIMUM_THREADS", "LOKY_MAX_CPU_COUNT"],
    "1",
)
# Or glibc hands each fold's arrays back to the system, and the next fold faults them in again.
REUSE_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**26)}
_starting = threading.Lock()  # or one child could inherit the pipe of another
Value = TypeVar("Value")


class ProcessLost(Exception):
    """The process died or ran out of time. The text continues a sentence about its work."""


class ChildProcess:
    """It starts on first use, and again after it is lost. `stop` may come from any thread."""

    def __init__(self, preload: str) -> None:
        """`preload` is a module that the child imports before any clock runs."""
        self._preload = preload
        self._process: Any = None
        self._pipe: Any = None
        self._path: list[str] = []

    def start(self) -> bool:
        """Whether a new process had to be started."""
        if self._path != sys.path:  # a child keeps the import path that it started with
            self.stop()
        with _starting:
            if self._process is not None:
                return False
            context = LokyContext()  # never forks, and never runs __main__ again
            self._pipe, theirs = context.Pipe()
            arguments = (theirs, os.getpid(), self._preload)
            environment = ONE_THREAD | REUSE_MEMORY
            self._process = context.Process(target=_serve, args=arguments, env=environment)
            self._process.start()
            self._path = list(sys.path)
            self._kill = Finalize(None, _kill_tree, (self._process.pid,), exitpriority=0)
            theirs.close()
            return True

    def submit(self, function: Callable[..., None], *arguments: Any) -> None:
        """Run `function(send, *arguments)` there. What it sends comes out of `receive`."""
        try:
            self._pipe.send_bytes(cloudpickle.dumps((function, arguments)))
        except OSError:
            self.stop()
            raise ProcessLost("could not start") from None

    def receive(self, timeout: float | None) -> Any:
        process, deadline = self._process, time.monotonic() + (timeout or math.inf)
        with suppress(EOFError, OSError):
            # The pipe alone does not tell: a dead child's own children may hold it open.
            while not self._pipe.poll(0.2):
                if process is None or not process.is_alive():
                    raise EOFError
                if time.monotonic() > deadline:
                    self.stop()
                    raise ProcessLost(f"ran past the timeout of {timeout:g} s")
            return self._pipe.recv()
        if process:
            process.join(1)
        code = process and process.exitcode
        self.stop()
        cause = signal.strsignal(-code) if code and code < 0 else f"exit code {code}"
        memory = "; it may have run out of memory" if code == -9 else ""
        raise ProcessLost(f"killed its process ({cause}{memory})")

    def call(self, timeout: float, function: Callable[..., Value], *arguments: Any) -> Value:
        """What `function(*arguments)` returns or raises there."""
        if self.start():
            self.submit(_answer, int)
            self.receive(None)
        self.submit(_answer, function, *arguments)
        if isinstance(answer := self.receive(timeout), Exception):
            raise answer
        return answer

    def stop(self) -> None:
        with _starting:
            process, self._process = self._process, None
            if process is not None:
                (self._kill if process.exitcode is None else self._kill.cancel)()
                process.join(1)


def _answer(send: Callable[[Any], None], function: Callable[..., Any], *arguments: Any) -> None:
    try:
        send(function(*arguments))
    except Exception as error:
        send(error)


def _serve(pipe: Any, parent: int, preload: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C does
    os.dup2(2, 1)  # stdout is for results
    threading.Thread(target=_follow, args=(parent,), daemon=True).start()
    if hasattr(os, "nice"):
        os.nice(5)  # all children wait while the parent loads data or stores results
    gc.disable()  # imports make a million objects, and no garbage
    for module in ("sklearn.base", preload):  # nearly every component needs the first
        importlib.import_module(module)
    gc.freeze()
    gc.enable()
    with suppress(EOFError, ConnectionError):
        while True:
            function, arguments = pipe.recv()
            function(lambda message: pipe.send_bytes(cloudpickle.dumps(message)), *arguments)


def _follow(parent: int) -> None:
    """End with the parent, even if it was killed outright."""
    while os.getppid() == parent if os.name == "posix" else psutil.pid_exists(parent):
        time.sleep(0.2)
    _kill_tree(os.getpid())


def _kill_tree(pid: int) -> None:
    with suppress(psutil.Error):
        root = psutil.Process(pid)
        for process in [*root.children(recursive=True), root]:
            with suppress(psutil.Error):
                process.kill()
