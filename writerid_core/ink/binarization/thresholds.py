"""The classical binarizers, for dark writing on light paper.

The local ones set each pixel's threshold from the mean m and the standard deviation s of a square
window around it, mirrored at the image's edges (Siddiqi 2009, Table 5-1).
"""

import cv2
import numpy as np

from writerid_core.arrays import Array, Grey, Mask

WINDOW = 75


def otsu(grey: Grey) -> Mask:
    """One threshold for the whole page: that which best separates two classes (Otsu)."""
    return np.asarray(cv2.threshold(grey, 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)[1])


def niblack(grey: Grey) -> Mask:
    """Ink is below m − 0.2 s (Niblack). That takes in the darker grain of bare paper too."""
    mean, deviation = _moments(grey)
    return np.asarray(grey < mean - 0.2 * deviation, np.uint8)


def sauvola(grey: Grey) -> Mask:
    """Ink is at or below m (1 − 0.2 (1 − s / 128)) (Sauvola).

    The thesis has 0.5 for 0.2, which loses most faded handwriting.
    """
    mean, deviation = _moments(grey)
    return np.asarray(grey <= mean * (1 - 0.2 * (1 - deviation / 128)), np.uint8)


def wolf(grey: Grey) -> Mask:
    """Ink is below m − 0.5 (1 − s / R) (m − M) (Wolf and Jolion).

    M is the page's darkest grey and R its greatest s.
    """
    mean, deviation = _moments(grey)
    contrast = deviation / max(deviation.max(), 1)
    return np.asarray(grey < mean - 0.5 * (1 - contrast) * (mean - grey.min()), np.uint8)


def feng(grey: Grey) -> Mask:
    """Ink is below 0.85 m + 0.2 r³ (m − M) + 0.03 r² M (Feng and Tan).

    M is the window's darkest grey, and r is s over the greatest s in a window thrice as wide. The
    constants are the middles of the published ranges.
    """
    mean, deviation = _moments(grey)
    darkest = cv2.erode(grey, np.ones((WINDOW, WINDOW), np.uint8)).astype(np.float32)
    greatest = cv2.dilate(deviation, np.ones((3 * WINDOW, 3 * WINDOW), np.uint8))
    r = deviation / np.maximum(greatest, 1)
    threshold = 0.85 * mean + r * r * (0.2 * r * (mean - darkest) + 0.03 * darkest)
    return np.asarray(grey < threshold, np.uint8)


def two_stage(grey: Grey) -> Mask:
    """A global threshold, and then a local one for the marks that it left noisy (after Bar-Yosef).

    A mark's seeds are its pixels that are darker than the page's average ink. A clean mark lies
    close around its seeds and is kept. Any other is grown again from them, a pixel at a time, over
    whatever is nearer in grey to the ink around it than to the paper around it.
    """
    ink = otsu(grey)
    seeds = ink & (grey <= cv2.mean(grey, ink)[0])
    marks = np.asarray(cv2.connectedComponents(ink)[1], np.int32)
    count = int(marks.max()) + 1
    stray = ink > cv2.dilate(seeds, np.ones((5, 5), np.uint8))
    areas = np.bincount(marks[ink > 0], minlength=count)
    noisy = (np.bincount(marks[stray], minlength=count) > 0.1 * areas)[marks].view(np.uint8)
    neighbours = np.ones((3, 3), np.uint8)
    open_to_growth = cv2.dilate(noisy, neighbours) > 0
    ink = (ink - noisy) | seeds
    tones = grey.astype(np.float32)
    for _ in range(10):
        middle = (_mean_near(tones, ink) + _mean_near(tones, 1 - ink)) / 2
        grown = (cv2.dilate(ink, neighbours) > ink) & open_to_growth & (tones < middle)
        if not grown.any():
            break
        ink |= grown
    return np.asarray(ink, np.uint8)


def _moments(grey: Grey) -> tuple[Array, Array]:
    """The mean and the standard deviation of the window around each pixel."""
    mean = cv2.boxFilter(grey, cv2.CV_32F, (WINDOW, WINDOW))
    variance = cv2.sqrBoxFilter(grey, cv2.CV_32F, (WINDOW, WINDOW)) - mean * mean
    return mean, np.sqrt(np.maximum(variance, 0))


def _mean_near(tones: Array, chosen: Array) -> Array:
    """The mean tone of the chosen pixels within three of each pixel."""
    total, count = (
        cv2.boxFilter(values, cv2.CV_32F, (7, 7), normalize=False)
        for values in (tones * chosen, chosen)
    )
    return np.asarray(total / np.maximum(count, 1))
