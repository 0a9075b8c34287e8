"""What TIFF needs beyond Pillow: which directories are pages, and whether they are whole."""

import ctypes
import io
import itertools
import struct
import threading
from contextlib import suppress

from PIL import ExifTags, Image, _imaging
from PIL import TiffImagePlugin as Tiff

from writerid.errors import BadPageError
from writerid.sources.limits import check_frames

DECODER_ERRORS = (
    OSError, ValueError, SyntaxError, TypeError, LookupError, EOFError, OverflowError, struct.error
)  # fmt: skip
"""What Pillow raises on a damaged file."""

_SUBFILE_TYPE, _REDUCED, _PAGE, _MASK = 254, 1, 2, 4
_G4 = 4
_END_OF_G4 = "1" + "0" * 11 + "1"
_NATIVE = {"F;32BF": "F;32NF", "I;32BS": "I;32NS", "I;16BS": "I;16NS"}
_BIG_ENDIAN_BIGTIFF, _AS_PILLOW_EXPECTS = b"MM\x00\x2b", b"MM\x2b\x2b"

# Pillow's own reader scrambles uncompressed 16-bit planes.
Tiff.READ_LIBTIFF = True
Tiff.PREFIXES.append(_AS_PILLOW_EXPECTS)
Tiff.OPEN_INFO.setdefault((Tiff.MM, 0, (1,), 1, (16,), ()), ("I;16B", "I;16B"))  # white is zero

_libtiff = threading.local()


@ctypes.CFUNCTYPE(None, ctypes.c_char_p, ctypes.c_void_p, ctypes.c_void_p)  # type: ignore[untyped-decorator]
def _on_libtiff_error(module: bytes | None, _format: int, _arguments: int) -> None:
    # libtiff reports a broken G4 stream only here, and then fills the strip with rubbish.
    if module == b"Fax4Decode":
        _libtiff.broken = True


# The default handler prints to stderr. A Pillow that links libtiff statically hides the symbol.
with suppress(OSError, AttributeError):
    ctypes.CDLL(_imaging.__file__).TIFFSetErrorHandler(_on_libtiff_error)


class _BigEndianBigTiff(io.BytesIO):
    """Pillow looks for BigTIFF's mark in the third byte only. libtiff gets the file as it is."""

    def __init__(self, data: bytes) -> None:
        super().__init__(_AS_PILLOW_EXPECTS + memoryview(data)[4:])
        self._data = data

    def getvalue(self) -> bytes:
        return self._data


class TiffFile(Tiff.TiffImageFile):
    """A TIFF in memory."""

    def __init__(self, data: bytes) -> None:
        big_endian = data.startswith(_BIG_ENDIAN_BIGTIFF)
        super().__init__(_BigEndianBigTiff(data) if big_endian else io.BytesIO(data))

    def getexif(self) -> Image.Exif:
        """The orientation alone: the rest takes time, and is often broken in a sound scan."""
        exif = Image.Exif()
        exif[ExifTags.Base.Orientation] = self.tag_v2.get(ExifTags.Base.Orientation, 1)
        return exif


def page_directories(image: Tiff.TiffImageFile) -> list[int | None]:
    """The directories that hold pages, not masks or smaller copies. None ends a broken chain."""
    tags, previous = image.tag_v2, (0, 0)
    pages: list[int | None] = []
    for directory in itertools.count():
        check_frames(directory + 1)
        readable = True
        try:
            image.seek(directory)
        except DECODER_ERRORS:
            readable = False
        # Pillow gives up on a directory that is cut short, and leaves `next` pointing at it.
        if tags.next == tags.offset or image.tell() != directory:
            return [*pages, None]
        kind = tags.get(_SUBFILE_TYPE, 0)
        # Many pyramids do not flag their levels, but those are tiled.
        level = readable and Tiff.TILEWIDTH in tags and _is_reduction(previous, image.size)
        if not (kind & (_REDUCED | _MASK) or (level and not kind & _PAGE)):
            pages.append(directory)
        if not tags.next:
            break
        previous = image.size
    return pages or [0]


def _is_reduction(large: tuple[int, int], small: tuple[int, int]) -> bool:
    return any(
        all(abs(a / factor - b) <= 1 for a, b in zip(large, small, strict=True))
        for factor in (2, 3, 4)
    )


def load(image: Tiff.TiffImageFile, data: bytes) -> None:
    """Decode the current directory, upright, unless a part of it is lost."""
    tags = image.tag_v2
    offsets = tags.get(Tiff.TILEOFFSETS) or tags.get(Tiff.STRIPOFFSETS, ())
    counts = tags.get(Tiff.TILEBYTECOUNTS) or tags.get(Tiff.STRIPBYTECOUNTS, ())
    strips = [(start, start + count) for start, count in zip(offsets, counts, strict=False)]
    if any(end > len(data) for _, end in strips):
        raise BadPageError("truncated: the file ends before its pixels do")
    _libtiff.broken = tags.get(Tiff.COMPRESSION) == _G4 and any(
        _breaks_off(data, *strip, reversed_bits=tags.get(Tiff.FILLORDER) == 2) for strip in strips
    )
    # libtiff hands over native byte order, which Pillow expects of unsigned samples only.
    image.tile = [
        tile._replace(args=(_NATIVE.get(tile.args[0], tile.args[0]), *tile.args[1:]))
        for tile in image.tile
        if isinstance(tile.args, tuple)
    ]
    image.load()
    if _libtiff.broken:
        raise BadPageError("damaged: the G4 data breaks off or holds invalid codes")


def _breaks_off(data: bytes, start: int, end: int, reversed_bits: bool) -> bool:
    """Whether zeros, as an interrupted copy leaves, come before a G4 strip's end marker.

    libtiff takes them for the end, and leaves the rest of the strip undrawn.
    """
    zeros = data.find(bytes(16), start, end)
    if zeros < 0:
        return False
    before = int.from_bytes(
        data[max(zeros - 3, start) : zeros], "little" if reversed_bits else "big"
    )
    return _END_OF_G4 not in f"{before:b}"
