"""One image file, or a part of one, as a source lists it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from writerid.errors import WriteridError

Region = tuple[int, int, int, int]
"""x, y, width and height in pixels of the upright scan, as in IIIF."""

_REGION = re.compile(r"(?:#?xywh=)?" + r"(?:\s*[,;]\s*|\s+)".join([r"(\d{1,9})"] * 4))


@dataclass(frozen=True, slots=True)
class Scan:
    """What is known of a scan before it is read."""

    id: str
    """``name/relative/path[#frame][@region]``."""
    url: str
    token: str
    """Changes when the image or its layout file does."""
    source: str
    """The name that the id begins with."""
    volume: str
    sequence: int
    """The place in the volume, from 1. The frames of one file share it."""
    frame: int | None = None
    """Counted from 1. None stands for every frame."""
    region: Region | None = None
    layout: str | None = None
    """The URL of an XML file beside the image, which may be ALTO or PAGE."""
    columns: Mapping[str, str] = field(default_factory=dict)
    """``writer`` and the user's other columns."""


def parse_region(text: str) -> Region:
    """Read ``x,y,width,height``."""
    if match := _REGION.fullmatch(text.strip()):
        x, y, width, height = map(int, match.groups())
        if width and height:
            return x, y, width, height
    raise WriteridError(f"{text!r} is not a region: write x,y,width,height in whole pixels")


def id_suffix(frame: int | None, region: Region | None) -> str:
    """What follows the file's path in a page id."""
    return (f"#{frame}" if frame else "") + ("@{},{},{},{}".format(*region) if region else "")
