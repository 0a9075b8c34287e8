"""Finds who wrote a handwritten page, across a whole archive.

``collection = writerid.open(url)``, then ``collection.index(...)``, ``collection.search(...)``,
``collection.evaluate()`` and ``collection.dataset()``.
"""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING

from writerid.errors import UsageError, WriteridError
from writerid.version import __version__

if TYPE_CHECKING:
    from writerid.api.collection import Collection

__all__ = ["UsageError", "WriteridError", "__version__", "open"]


def open(
    store: str | os.PathLike[str],
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[str, int, int], None] | None = None,
) -> "Collection":
    """The collection in a store: a folder or an ``s3://`` prefix, which `index` makes if need be.

    Work runs on ``scheduler``; else on ``workers`` local processes; else on the active
    `distributed.Client`; else on all of this machine's cores. ``progress`` is called with a
    stage's name, the work done and the work in all.
    """
    from writerid.api.collection import Collection  # `--help` should not wait for NumPy

    return Collection(store, workers, scheduler, progress)
