"""Keeps BLAS from using threads where they cost more than they gain."""

from contextlib import AbstractContextManager, nullcontext
from functools import cache

from threadpoolctl import ThreadpoolController

# A second thread speeds up an elimination, a forward selection or EM from about this many columns.
MIN_COLUMNS_FOR_THREADS = 1500

_thread_pools = cache(ThreadpoolController)


def one_thread_if(small: bool) -> AbstractContextManager[object]:
    """One BLAS thread, for a job of many `small` products.

    numpy and scipy each have a pool of threads, and in many short calls the idle pool's spinning
    costs far more than a second thread gains.
    """
    return _thread_pools().limit(limits=1, user_api="blas") if small else nullcontext()
