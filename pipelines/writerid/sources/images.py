"""Image files into upright grey pixels."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError
from PIL.TiffImagePlugin import PHOTOMETRIC_INTERPRETATION

from writerid.errors import BadPageError
from writerid.sources import jpeg2000, tiff
from writerid.sources.limits import MAX_PIXELS, TOO_MANY_PIXELS, check_pixels
from writerid_core.arrays import Array, Grey

# Only these parsers ever see a file: some of Pillow's others start programs.
_FORMATS = ("JPEG", "PNG", "BMP", "GIF", "PPM", "JPEG2000", "WEBP")
_BAND_PIXELS = 2**18
_END_OF_JPEG = b"\xff\xd9"

if Image.MAX_IMAGE_PIXELS is not None:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)


class ImageFrames:
    """The pages of an image file. Only a TIFF has more than one."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._image: Image.Image
        self._directories: list[int | None] = [0]
        with _explained():
            if data.startswith((b"II", b"MM")):
                self._image = tiff.TiffFile(data)
                self._directories = tiff.page_directories(self._image)
            else:
                stream = io.BytesIO(data)
                self._image = Image.open(stream, formats=_FORMATS)
                self._header_size = stream.tell()

    def __len__(self) -> int:
        return len(self._directories)

    def close(self) -> None:
        self._image.close()

    def decode(self, index: int) -> Grey:
        """One page, counted from 0."""
        image, directory = self._image, self._directories[index]
        if directory is None:
            raise BadPageError("truncated or damaged: the TIFF cannot be read from this page on")
        with _explained():
            image.seek(directory)
            check_pixels(*image.size)
            if isinstance(image, tiff.TiffFile):
                tiff.load(image, self._data)
                # Pillow honours white-is-zero only up to 8 bits.
                negative = _is_deep(image) and image.tag_v2.get(PHOTOMETRIC_INTERPRETATION) == 0
                return ~_grey(image) if negative else _grey(image)
            if isinstance(image, jpeg2000.File) and jpeg2000.is_deep_colour(image, self._data):
                return _grey(Image.fromarray(_eight_bits(jpeg2000.decode_deep_colour(self._data))))
            if image.format in ("JPEG", "MPO"):
                return _decode_jpeg(image, self._data, self._header_size)
            ImageOps.exif_transpose(image, in_place=True)
            return _grey(image)

    def preview(self, index: int, zoom: float) -> Array:
        """One page for the eye, in colour if it has any, at no less than ``zoom`` of its size."""
        image = self._image
        if image.format in ("JPEG", "MPO"):
            with _explained():
                check_pixels(*image.size)
                image.draft("RGB", (int(image.width * zoom) or 1, int(image.height * zoom) or 1))
                ImageOps.exif_transpose(image, in_place=True)
                return np.asarray(image if image.mode in ("L", "RGB") else image.convert("RGB"))
        if isinstance(image, jpeg2000.File):
            with _explained():
                if jpeg2000.is_deep_colour(image, self._data):
                    return self.decode(index)
                jpeg2000.draft(image, self._data, zoom)
                check_pixels(*image.size)
                image.load()
        grey = self.decode(index)
        return np.asarray(image) if image.mode == "RGB" else grey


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
    except tiff.DECODER_ERRORS as error:
        raise BadPageError(f"truncated, damaged or of an unsupported kind ({error})") from error


def _decode_jpeg(image: Image.Image, data: bytes, header_size: int) -> Grey:
    """Decode luma alone, and refuse the short files that libjpeg would quietly fill up."""
    end = data.rfind(_END_OF_JPEG)
    if end < header_size:  # a thumbnail in the header has a marker of its own
        raise BadPageError("truncated: the JPEG has no end marker")
    image.draft("L", None)
    # Lent the array's memory, Pillow decodes straight into it, and the page is never copied.
    grey = np.zeros((image.height, image.width), np.uint8)
    lent = Image.frombuffer("L", image.size, grey).im
    if image.mode == "L" and getattr(image, "tile", None):
        image.im = lent
    image.load()
    if image.getpixel((image.width - 1, image.height - 1)) == 128:
        # Mid-grey is what missing data looks like. If it is missing, more of it changes the image.
        longer = Image.open(io.BytesIO(data[:end] + bytes(64) + _END_OF_JPEG), formats=["JPEG"])
        longer.draft("L", None)
        if longer.tobytes() != image.tobytes():
            raise BadPageError("truncated: the JPEG ends before its pixels do")
    ImageOps.exif_transpose(image, in_place=True)
    return grey if image.im is lent else _grey(image)


def _is_deep(image: Image.Image) -> bool:
    return image.mode.startswith(("I", "F"))


def _grey(image: Image.Image) -> Grey:
    if _is_deep(image):
        return _eight_bits(np.asarray(image))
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


def _eight_bits(samples: Array) -> Grey:
    """Deep samples as bytes. Scanners often put 10, 12 or 14 bits into 16."""
    if samples.dtype.kind == "f":
        samples = np.nan_to_num(samples, posinf=0).clip(0, 2**31)
        samples = np.rint(samples * 255 if samples.max() < 2 else samples).astype(np.uint32)
        if samples.max() < 512:  # a little whiter than white
            samples = samples.clip(0, 255)
    brightest = int(samples.max())
    depth = next(bits for bits in (8, 10, 12, 14, 16, 24, 32) if brightest < 2**bits)
    return np.asarray(samples.clip(0, None) >> (depth - 8), np.uint8)
