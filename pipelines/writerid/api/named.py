"""Images that a user names outside any run."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import TypeVar

from writerid.errors import BadPageError, MissingError, UsageError
from writerid.sources.pages import FailedPage, Page, read_pages
from writerid.sources.scan import Region, id_suffix, parse_region

T = TypeVar("T")

_NAME = re.compile(r"(.*?)(?:#(\d+))?(?:@(\d+,\d+,\d+,\d+))?", re.DOTALL)


def parse_name(name: str) -> tuple[str, int | None, Region | None]:
    """The parts of ``path[#frame][@x,y,w,h]``."""
    match = _NAME.fullmatch(name)
    assert match
    return (
        match[1],
        int(match[2]) if match[2] else None,
        parse_region(match[3]) if match[3] else None,
    )


def read_file(path: str, frame: int | None, absent: str) -> Iterator[Page | FailedPage]:
    """The pages of a file, folder or glob, with their layout files, just as `index` reads them."""
    from writerid.sources.listing import list_scans

    try:
        scans = list_scans([path]).scans
    except MissingError:
        yield FailedPage(path, 0, absent)
        return
    for scan in scans:
        name = (path if len(scans) == 1 else scan.path) + id_suffix(
            frame or scan.frame, scan.region
        )
        yield from read_pages(replace(scan, id=name, frame=frame or scan.frame))


def only(found: Iterator[T | FailedPage], name: str) -> T:
    """The one page that ``name`` was meant to stand for."""
    first = next(found)
    if isinstance(first, FailedPage):
        raise BadPageError(f"{first.id}: {first.reason}")
    if next(found, None):
        raise UsageError(f"{name} has several pages; name one, as in {name}#2")
    return first
