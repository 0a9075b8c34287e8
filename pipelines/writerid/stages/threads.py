"""How many threads the numerical libraries may use."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import cv2
from threadpoolctl import ThreadpoolController

from writerid.sources import jpeg2000

_libraries = cache(ThreadpoolController)
_limiting = threading.Lock()
"""The limit is the whole process's, so two callers at once would leave it set."""


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """For one page's many small products, which threads slow tenfold on a busy machine."""
    with _limiting, _libraries().limit(limits=1):
        yield


def one_thread_from_now() -> None:
    """For a worker: Dask does the parallelism, and sums must not depend on the core count."""
    cv2.setNumThreads(1)
    os.environ[jpeg2000.THREADS] = "0"
    ThreadpoolController().limit(limits=1)
