"""A child process for code that may hang or crash."""

import os
import sys
import threading
from collections.abc import Callable
from typing import Any, TypeVar

from joblib.externals import loky
from joblib.externals.loky.process_executor import TerminatedWorkerError

from trimtab.runner.worker import ONE_THREAD, WorkerLost, follow_parent

Value = TypeVar("Value")
LONGEST_START = 120  # seconds


class Sandbox:
    """It starts on first use, and again after it is lost."""

    def __init__(self, timeout: float) -> None:
        self.timeout = timeout
        self._executor: Any = None
        self._path: list[str] = []

    def call(self, function: Callable[..., Value], *arguments: Any) -> Value:
        if self._path != sys.path:  # the child keeps the import path that it started with
            self.close()
        try:
            if self._executor is None:
                self._path = list(sys.path)
                self._executor = loky.ProcessPoolExecutor(1, env=ONE_THREAD)
                self._executor.submit(_prepare, os.getpid()).result(LONGEST_START)
            return self._executor.submit(function, *arguments).result(self.timeout)
        except TimeoutError:
            self.close()
            raise WorkerLost(
                f"It ran past the timeout of {self.timeout:g} s. If it is only slow, raise that."
            ) from None
        except TerminatedWorkerError:
            self.close()
            raise WorkerLost("It killed its process, by a crash or an exit.") from None

    def close(self) -> None:
        executor, self._executor = self._executor, None
        if executor is not None:
            executor.shutdown(kill_workers=True)


def _prepare(parent: int) -> None:
    threading.Thread(target=follow_parent, args=(parent,), daemon=True).start()
    os.dup2(2, 1)  # stdout is for results
    import trimtab.testing.checks  # noqa: F401  # so that importing does not count as hanging
