"""The one place where numba's options are set.

Kernels are serial and release the GIL: parallelism belongs to the caller. numba's cache does not
notice a change to a callee in another file, so a kernel calls only kernels of its own file.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core import event

F = TypeVar("F", bound=Callable[..., Any])


def _compile(function: F, fastmath: bool | set[str]) -> F:
    dispatcher = numba.njit(nogil=True, error_model="numpy", fastmath=fastmath)(function)
    # With neither the install nor the home folder writable, each process compiles for itself.
    with suppress(RuntimeError):
        dispatcher.enable_caching()
    return cast(F, dispatcher)


def kernel(function: F) -> F:
    """Compile a loop on first use, with strict floating-point arithmetic."""
    return _compile(function, fastmath=False)


def vector_kernel(function: F) -> F:
    """Compile a loop whose floating-point sums may be reordered, so that they vectorise."""
    return _compile(function, fastmath={"reassoc", "contract", "nsz", "arcp"})


class _FirstCompilation(event.Listener):  # type: ignore[misc]
    def __init__(self, tell: Callable[[], None]) -> None:
        self._tell: Callable[[], None] | None = tell

    def on_start(self, _: object) -> None:
        tell, self._tell = self._tell, None
        if tell:
            tell()

    def on_end(self, _: object) -> None:
        pass


def on_first_compilation(tell: Callable[[], None]) -> None:
    """Call ``tell`` when this process first has to compile a kernel that the cache lacks."""
    event.register("numba:compile", _FirstCompilation(tell))
