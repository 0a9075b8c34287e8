"""Top-1 of the embedding when queries are rescanned, or written with a thicker pen.

    python benchmarks/robustness.py DATA/iam

The folder's labels.csv has a role, query or reference, for each page. The model is fitted on the
references alone, and each query is altered as an image and goes through the whole ink recipe.
"""

import argparse
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from labelled import EMBEDDING, fit, ink_of, read_grey, read_labels

from writerid_core.matching.cosine import cosine_distances


def rescanned(grey, random):
    """At 0.5 to 2 times the resolution, turned by up to 2°, as a JPEG of quality 75."""
    factor = 2 ** random.uniform(-1, 1)
    grey = np.pad(grey, 50, constant_values=255)
    size = grey.shape[::-1]
    turn = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), random.uniform(-2, 2), 1)
    grey = cv2.warpAffine(grey, turn, size, borderValue=255)
    interpolation = cv2.INTER_AREA if factor < 1 else cv2.INTER_LINEAR
    grey = cv2.resize(grey, None, fx=factor, fy=factor, interpolation=interpolation)
    jpeg = cv2.imencode(".jpg", grey, [cv2.IMWRITE_JPEG_QUALITY, 75])[1]
    return cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE)


def thickened(grey, side):
    return cv2.erode(grey, np.ones((side, side), np.uint8))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    rows, paths, writers = read_labels(parser.parse_args().folder)
    is_query = np.array([row["role"] == "query" for row in rows])
    paths = np.array(paths)
    model, references = fit([ink_of(read_grey(path)) for path in paths[~is_query]])
    changes = {
        "as scanned": lambda grey: grey,
        "rescaled, turned, JPEG": partial(rescanned, random=np.random.default_rng(0)),
        "ink dilated by 2×2": partial(thickened, side=2),
        "ink dilated by 3×3": partial(thickened, side=3),
    }
    for name, change in changes.items():
        inks = (ink_of(change(read_grey(path))) for path in paths[is_query])
        queries = np.concatenate([EMBEDDING.encode([ink], model) for ink in inks])
        named = writers[~is_query][cosine_distances(queries, references).argmin(axis=1)]
        print(f"| {name} | {100 * np.mean(named == writers[is_query]):.2f} |", flush=True)


if __name__ == "__main__":
    main()
