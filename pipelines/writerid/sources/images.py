"""Image files into upright grey pixels."""

import ctypes
import io
import itertools
import struct
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import cast

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError
from PIL import TiffImagePlugin as Tiff

from writerid.errors import BadPageError
from writerid.sources.limits import MAX_PIXELS, TOO_MANY_PIXELS, check_frames, check_pixels
from writerid_core.arrays import Array, Grey

# Only these parsers ever see a file: some of Pillow's others start programs.
_FORMATS = ("TIFF", "JPEG", "PNG", "BMP", "GIF", "PPM", "JPEG2000", "WEBP")
_DECODER_ERRORS = (
    OSError, ValueError, SyntaxError, TypeError, LookupError, EOFError, OverflowError, struct.error
)  # fmt: skip
_BAND_PIXELS = 2**18
_SUBFILE_TYPE, _REDUCED, _PAGE, _MASK = 254, 1, 2, 4
_END_OF_JPEG = b"\xff\xd9"

if Image.MAX_IMAGE_PIXELS is not None:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)

_libtiff = threading.local()


@ctypes.CFUNCTYPE(None, ctypes.c_char_p, ctypes.c_void_p, ctypes.c_void_p)
def _on_libtiff_error(module: bytes | None, _format: int, _arguments: int) -> None:
    # libtiff reports a broken G4 stream only here, and then fills the strip with rubbish.
    if module == b"Fax4Decode":
        _libtiff.broken = True


# The default handler prints to stderr. A Pillow that links libtiff statically hides the symbol.
with suppress(OSError, AttributeError):
    ctypes.CDLL(Image.core.__file__).TIFFSetErrorHandler(_on_libtiff_error)


class ImageFrames:
    """The pages of an image file. Only a TIFF has more than one."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        with _explained():
            stream = io.BytesIO(data)
            self._image = Image.open(stream, formats=_FORMATS)
            self._header_size = stream.tell()
            self._directories = self._tiff_pages() if self._image.format == "TIFF" else [0]

    def __len__(self) -> int:
        return len(self._directories)

    def close(self) -> None:
        self._image.close()

    def decode(self, index: int) -> Grey:
        """One page, counted from 0."""
        image = self._image
        with _explained():
            image.seek(self._directories[index])
            check_pixels(*image.size)
            if isinstance(image, Tiff.TiffImageFile):
                return _decode_tiff(image, len(self._data))
            if image.format in ("JPEG", "MPO"):
                _load_jpeg(image, self._data, self._header_size)
            ImageOps.exif_transpose(image, in_place=True)
            return _grey(image)

    def _tiff_pages(self) -> list[int]:
        """The directories that hold pages, rather than masks or smaller copies."""
        tags = cast(Tiff.TiffImageFile, self._image).tag_v2
        pages, previous = [], (0, 0)
        for directory in itertools.count():
            try:
                self._image.seek(directory)
            except EOFError:
                break
            except _DECODER_ERRORS:
                # It stands for all that is lost, and fails when its turn comes.
                self._image = Image.open(io.BytesIO(self._data), formats=["TIFF"])
                return [*pages, directory]
            check_frames(directory + 1)
            kind, size = tags.get(_SUBFILE_TYPE, 0), self._image.size
            # Many pyramids do not flag their levels, but all are tiled.
            level = not kind & _PAGE and Tiff.TILEWIDTH in tags and _is_reduction(previous, size)
            if not (level or kind & (_REDUCED | _MASK)):
                pages.append(directory)
            previous = size
        return pages or [0]


@contextmanager
def _explained() -> Iterator[None]:
    # Pillow warns of odd metadata. `catch_warnings` would not be safe among threads.
    warnings.filterwarnings("ignore", module=r"PIL\.")
    try:
        yield
    except UnidentifiedImageError as error:
        raise BadPageError("not an image of a supported kind, or its header is damaged") from error
    except Image.DecompressionBombError as error:
        raise BadPageError(TOO_MANY_PIXELS) from error
    except _DECODER_ERRORS as error:
        raise BadPageError(f"truncated or damaged ({error})") from error


def _is_reduction(large: tuple[int, int], small: tuple[int, int]) -> bool:
    return any(
        all(abs(a / factor - b) <= 1 for a, b in zip(large, small, strict=True))
        for factor in (2, 3, 4)
    )


def _decode_tiff(image: Tiff.TiffImageFile, file_size: int) -> Grey:
    tags = image.tag_v2
    offsets = tags.get(Tiff.TILEOFFSETS) or tags.get(Tiff.STRIPOFFSETS, ())
    counts = tags.get(Tiff.TILEBYTECOUNTS) or tags.get(Tiff.STRIPBYTECOUNTS, ())
    if not offsets or max(map(sum, zip(offsets, counts, strict=False)), default=0) > file_size:
        raise BadPageError("truncated: the file ends before its pixels do")
    _libtiff.broken = False
    image.load()
    if _libtiff.broken:
        raise BadPageError("damaged: the G4 data holds invalid codes")
    grey = _grey(image)
    # Pillow honours white-is-zero only up to 8 bits.
    return ~grey if _is_deep(image) and tags.get(Tiff.PHOTOMETRIC_INTERPRETATION) == 0 else grey


def _load_jpeg(image: Image.Image, data: bytes, header_size: int) -> None:
    """Decode luma alone, and refuse the short files that libjpeg would quietly fill up."""
    end = data.rfind(_END_OF_JPEG)
    if end < header_size:  # a thumbnail in the header has a marker of its own
        raise BadPageError("truncated: the JPEG has no end marker")
    image.draft("L", None)
    image.load()
    if image.getpixel((image.width - 1, image.height - 1)) == 128:
        # Mid-grey is what missing data looks like. If it is missing, more of it changes the image.
        longer = Image.open(io.BytesIO(data[:end] + bytes(64) + _END_OF_JPEG), formats=["JPEG"])
        longer.draft("L", None)
        if longer.tobytes() != image.tobytes():
            raise BadPageError("truncated: the JPEG ends before its pixels do")


def _is_deep(image: Image.Image) -> bool:
    return image.mode.startswith(("I", "F"))


def _grey(image: Image.Image) -> Grey:
    if _is_deep(image):
        return eight_bits(np.asarray(image))
    # Band by band, the copies stay in the cache, and a large master is never held twice.
    grey = np.empty((image.height, image.width), np.uint8)
    step = max(_BAND_PIXELS // image.width, 1)
    for top in range(0, image.height, step):
        band = image.crop((0, top, image.width, min(top + step, image.height)))
        grey[top : top + step] = np.asarray(_on_white(band))
    return grey


def _on_white(image: Image.Image) -> Image.Image:
    if image.mode == "LAB":
        return image.getchannel("L")
    if image.has_transparency_data:
        white = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(white, image.convert("RGBA"))
    return image if image.mode == "L" else image.convert("L")


def eight_bits(samples: Array) -> Grey:
    """Deep samples as bytes. Scanners often put 10, 12 or 14 bits into 16."""
    if samples.dtype.kind == "f":
        samples = np.nan_to_num(samples, posinf=0).clip(0, 2**31)
        samples = np.rint(samples * 255 if samples.max() < 2 else samples).astype(np.uint32)
        if samples.max() < 512:  # a little whiter than white
            samples = samples.clip(0, 255)
    depth = next(bits for bits in (8, 10, 12, 14, 16, 24, 32) if int(samples.max()) < 2**bits)
    return np.asarray(samples.clip(0, None) >> (depth - 8), np.uint8)
