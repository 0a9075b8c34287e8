"""Data cut into fixed blocks: the one shape that every fit is written against."""

from collections.abc import Callable, Iterable
from functools import reduce
from typing import Any, Protocol, TypeVar

T_co = TypeVar("T_co", covariant=True)
T = TypeVar("T")
R = TypeVar("R")


class Blocks(Protocol[T_co]):
    """Blocks that may live on other machines. Functions and their arguments must pickle."""

    def map(self, function: Callable[..., R], *args: Any) -> "Blocks[R]":
        """Apply ``function(block, *args)``; the results stay where they are made."""

    def spread(self, count: int) -> "Blocks[T_co]":
        """At most ``count`` of the blocks, evenly spaced."""

    def gather(self, function: Callable[..., R], *args: Any) -> list[R]:
        """Apply ``function(block, *args)`` and fetch the (small) results, in block order."""

    def together(self, function: Callable[..., R], *args: Any) -> R:
        """Apply ``function(list_of_all_blocks, *args)`` on one machine and fetch the result."""


class LocalBlocks(Blocks[T]):
    """Blocks held by this process."""

    def __init__(self, blocks: Iterable[T]) -> None:
        self._blocks = list(blocks)

    def map(self, function: Callable[..., R], *args: Any) -> "LocalBlocks[R]":
        return LocalBlocks(self.gather(function, *args))

    def spread(self, count: int) -> "LocalBlocks[T]":
        return LocalBlocks(self._blocks[:: -(-len(self._blocks) // count)])

    def gather(self, function: Callable[..., R], *args: Any) -> list[R]:
        return [function(block, *args) for block in self._blocks]

    def together(self, function: Callable[..., R], *args: Any) -> R:
        return function(self._blocks, *args)


def total(blocks: Blocks[Any], partial: Callable[..., tuple[Any, ...]], *args: Any) -> Any:
    """Add up each block's tuple of partial sums, in block order, wherever they were computed.

    >>> total(LocalBlocks([[1, 2], [3]]), lambda block: (sum(block), len(block)))
    (6, 3)
    """
    return reduce(
        lambda a, b: tuple(x + y for x, y in zip(a, b, strict=True)),
        blocks.gather(partial, *args),
    )
