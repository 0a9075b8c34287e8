"""From a listed scan to its pages."""

import hashlib
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import Protocol

import cv2

from writerid import storage
from writerid.errors import BadPageError
from writerid.sources.images import ImageFrames
from writerid.sources.layout import Layout, Word, fetch_layout, parse_layout
from writerid.sources.limits import MAX_DOWNLOAD_BYTES
from writerid.sources.scan import Scan, id_suffix, is_web
from writerid_core.arrays import Array, Floats, Grey

_FILES_AHEAD = 4


@dataclass(frozen=True)
class Page:
    """One decoded page."""

    id: str
    frame: int
    """0 for a file of one frame, and counted from 1 otherwise."""
    grey: Grey
    """Upright, with the region cut out."""
    lines: list[Floats] | None
    """The layout file's text lines, as (row, column) polygons in ``grey``."""
    sha256: str
    """Of the file."""
    key: bytes
    """A digest of all that decides the ink: the file, frame, region and layout."""
    words: Sequence[Word] = ()
    """The layout file's words, placed on the whole frame."""


@dataclass(frozen=True)
class FailedPage:
    """A page, or a whole file, that cannot be used."""

    id: str
    frame: int
    reason: str


class _Frames(Protocol):
    def __len__(self) -> int: ...
    def decode(self, index: int) -> Grey: ...
    def close(self) -> None: ...


@dataclass(frozen=True)
class _File:
    data: bytes
    sha256: str
    layout: bytes


_Whole = tuple[Grey, Layout | None]


def read_pages(scan: Scan) -> Iterator[Page | FailedPage]:
    """The pages of a scan, decoded one at a time.

    A file that is missing or out of reach raises, since that says nothing of its content.
    """
    fetch = _fetch_kept if scan.token and (scan.frame or scan.region) else _fetch
    return _read(scan, lambda: fetch(scan.url, scan.layout, scan.token))


def read_ahead(scans: Sequence[Scan]) -> Iterator[Iterator[Page | FailedPage]]:
    """`read_pages` of each scan, while the next few are on their way from S3."""
    with ThreadPoolExecutor(_FILES_AHEAD) as pool:

        def start(scan: Scan) -> Iterator[Page | FailedPage]:
            if scan.frame or scan.region or not scan.url.startswith("s3://"):
                return read_pages(scan)
            return _read(scan, pool.submit(_fetch, scan.url, scan.layout, scan.token).result)

        started = map(start, scans)
        window = deque(islice(started, _FILES_AHEAD))
        while window:
            yield window.popleft()
            window.extend(islice(started, 1))


def _read(scan: Scan, fetch: Callable[[], _File]) -> Iterator[Page | FailedPage]:
    try:
        file = fetch()
    except BadPageError as error:
        yield FailedPage(scan.id, scan.frame or 0, str(error))
    else:
        yield from _pages(scan, file)


def decode_frames(data: bytes, name: str, frame: int | None = None) -> Iterator[Page | FailedPage]:
    """As `read_pages`, for a file in memory. Ids begin with ``name``."""
    scan = Scan(name + id_suffix(frame, None), name, "", name, name, 1, frame)
    return _pages(scan, _File(data, hashlib.sha256(data).hexdigest(), b""))


def read_preview(scan: Scan, sha256: str, zoom: float) -> Array:
    """As `decode_preview`, for a page whose file must still have this digest."""
    file = (_fetch_kept if scan.frame or scan.region else _fetch)(scan.url, None, scan.token)
    if file.sha256 != sha256:
        raise BadPageError(f"{scan.id}: the file has changed")
    if not scan.region:
        return decode_preview(file.data, scan.frame, zoom)
    x, y, width, height = scan.region
    return decode_preview(file.data, scan.frame, 1.0)[y : y + height, x : x + width]


def decode_preview(data: bytes, frame: int | None, zoom: float) -> Array:
    """A page as RGB, for the eye alone, at no less than ``zoom`` of its size."""
    index = (frame or 1) - 1
    with closing(_open(data)) as frames:
        if isinstance(frames, ImageFrames):
            picture = frames.preview(index, zoom)
        else:
            picture = frames.decode(index)
    return picture if picture.ndim == 3 else cv2.cvtColor(picture, cv2.COLOR_GRAY2RGB)


def _fetch(url: str, layout: str | None, _token: str) -> _File:
    if is_web(url):
        from writerid.sources.download import download

        data = download(url, MAX_DOWNLOAD_BYTES)
    else:
        data = storage.read(url)
    return _File(data, hashlib.sha256(data).hexdigest(), fetch_layout(layout) if layout else b"")


# The regions and frames of a file are listed one after another.
_fetch_kept = lru_cache(maxsize=1)(_fetch)


def _open(data: bytes) -> _Frames:
    if not data:
        raise BadPageError("the file is empty")
    if data[:1024].lstrip(b"\xef\xbb\xbf\0 \t\r\n").startswith(b"%PDF-"):
        from writerid.sources.pdf import PdfFrames

        return PdfFrames(data)
    return ImageFrames(data)


def _pages(scan: Scan, file: _File) -> Iterator[Page | FailedPage]:
    try:
        with closing(_open(file.data)) as frames:
            count = len(frames)
            if not 1 <= (scan.frame or 1) <= count:
                raise BadPageError(f"there is no frame {scan.frame or 1}: the file has {count}")
            for number in [scan.frame] if scan.frame else range(1, count + 1):
                frame = number if count > 1 else 0
                page_id = scan.path + id_suffix(frame, scan.region)
                try:
                    if scan.region:
                        whole = _decode_kept(file, frame, scan.layout)
                    else:
                        whole = _decode(frames, file, frame, scan.layout)
                    yield _page(page_id, frame, *whole, scan, file)
                except BadPageError as error:
                    yield FailedPage(page_id, frame, str(error))
    except BadPageError as error:
        yield FailedPage(scan.id, scan.frame or 0, str(error))


def _decode(frames: _Frames, file: _File, frame: int, name: str | None) -> _Whole:
    grey = frames.decode(max(frame - 1, 0))
    return grey, parse_layout(file.layout, name or "", grey.shape, frame) if file.layout else None


@lru_cache(maxsize=1)
def _decode_kept(file: _File, frame: int, name: str | None) -> _Whole:
    """A page may have hundreds of regions, one for each word."""
    with closing(_open(file.data)) as frames:
        return _decode(frames, file, frame, name)


def _page(
    page_id: str, frame: int, grey: Grey, layout: Layout | None, scan: Scan, file: _File
) -> Page:
    lines = layout.lines if layout else []
    if scan.region:
        x, y, width, height = scan.region
        if y >= grey.shape[0] or x >= grey.shape[1]:
            raise BadPageError(f"the region lies outside the image ({grey.shape[1]}×{len(grey)})")
        grey = grey[y : y + height, x : x + width].copy()
        moved = (line - (y, x) for line in lines)
        lines = [
            line for line in moved if (line.max(0) > 0).all() and (line.min(0) < grey.shape).all()
        ]
    key = hashlib.sha256(f"{file.sha256}{id_suffix(frame, scan.region)}".encode())
    for line in lines:
        key.update(b"|" + line.tobytes())
    words = layout.words if layout else []
    return Page(page_id, frame, grey, lines or None, file.sha256, key.digest(), words)
