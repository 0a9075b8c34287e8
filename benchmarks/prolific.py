"""Hands with many pages, from real writing: each page of a manuscript is cut into 18 pieces.

    python benchmarks/prolific.py DATA/medieval DATA/iam

Each collection is fitted as it is by default, and then with every page counting in full.
"""

import argparse
from pathlib import Path
from unittest import mock

import numpy as np
from labelled import fit, ink_of, leave_one_out, read_grey, read_labels

from writerid_core.ink.region import ink_within

ROWS, COLUMNS = 6, 3
MANUSCRIPTS, OTHER_PAGES = (4, 12), 400


def pieces(ink):
    """Rectangles of about equal amounts of ink."""

    def spans(profile, count):
        edges = np.searchsorted(np.cumsum(profile), np.linspace(0, profile.sum(), count + 1))
        return zip(edges[:-1], np.diff(edges), strict=True)

    whole = type(ink)(ink.mask, ink.scale)
    for top, height in spans(ink.mask.sum(axis=1), ROWS):
        for left, width in spans(ink.mask[top : top + height].sum(axis=0), COLUMNS):
            yield ink_within(whole, top, left, height, width)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manuscripts", type=Path)
    parser.add_argument("others", type=Path)
    options = parser.parse_args()
    _, paths, writers = read_labels(options.manuscripts)
    cut = [
        (piece, writer)
        for path, writer in zip(paths, writers, strict=True)
        if writer < max(MANUSCRIPTS)
        for piece in pieces(ink_of(read_grey(path)))
    ]
    _, paths, writers = read_labels(options.others)
    others = [
        (ink_of(read_grey(paths[at])), max(MANUSCRIPTS) + writers[at])
        for at in np.argsort(writers)[:OTHER_PAGES]
    ]
    collections = {f"{n} manuscripts": [each for each in cut if each[1] < n] for n in MANUSCRIPTS}
    for name, pages in {**collections, "these among the others": cut + others}.items():
        inks, writers = zip(*pages, strict=True)
        print(f"{name}, {len(inks)} pages: {leave_one_out(fit(inks)[1], np.array(writers))}")
        with mock.patch("writerid_core.models.centring._FEWEST_PAGES", np.inf):
            print(f"  every page in full: {leave_one_out(fit(inks)[1], np.array(writers))}")


if __name__ == "__main__":
    main()
