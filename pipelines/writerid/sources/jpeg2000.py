"""What JPEG 2000 needs beyond Pillow: deep colour, and the smaller sizes that a file holds."""

import math
import os

import cv2
import numpy as np
from PIL import Jpeg2KImagePlugin

from writerid.errors import BadPageError
from writerid_core.arrays import Array

File = Jpeg2KImagePlugin.Jpeg2KImageFile

THREADS = "OPJ_NUM_THREADS"
"""OpenJPEG reads this variable for each file. A master takes seconds on one core."""
os.environ.setdefault(THREADS, "ALL_CPUS")

_SIZES, _CODING_STYLE = b"\xff\x4f\xff\x51", b"\xff\x52"


def is_deep_colour(image: File, data: bytes) -> bool:
    first_depth = data[data.index(_SIZES) + 42]
    return image.mode in ("RGB", "RGBA") and first_depth & 0x7F >= 8


def decode_deep_colour(data: bytes) -> Array:
    """RGB or RGBA samples. Pillow rounds these up, so that the whitest white overflows to black."""
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    samples = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    if samples is None:
        raise BadPageError("truncated or damaged JPEG 2000")
    return samples[..., [2, 1, 0, 3][: samples.shape[2]]]


def draft(image: File, data: bytes, zoom: float) -> None:
    """Have Pillow decode the file's smallest size that is no less than ``zoom`` of the whole."""
    at = data.index(_SIZES) + 2
    if any(data[at + 14 : at + 22]):  # Pillow cannot reduce an image that is offset on its grid
        return
    while data[at] == 0xFF and data[at : at + 2] != _CODING_STYLE:
        at += 2 + int.from_bytes(data[at + 2 : at + 4])
    image.reduce = halvings = min(max(int(-math.log2(zoom)), 0), data[at + 9])
    # OpenJPEG rounds a reduced side up, and Pillow to the nearest.
    image._size = (
        image.width + -image.width % 2**halvings,
        image.height + -image.height % 2**halvings,
    )
