"""Accuracy and the scale of distances when the embedding is fitted on only some of the pages.

python benchmarks/out_of_fit.py DATA/iam
"""

import argparse
from pathlib import Path

import numpy as np
from labelled import EMBEDDING, fit, ink_of, leave_one_out, read_grey, read_labels

from writerid_core.matching.cosine import cosine_distances


def print_scales(encodings, writers, fitted):
    distances = cosine_distances(encodings, encodings)
    same = writers[:, None] == writers
    inside = fitted[:, None].astype(int) + fitted
    for count in (2, 1, 0):
        pairs = np.triu(inside == count, 1)
        mates, strangers = distances[pairs & same], distances[pairs & ~same]
        print(
            f"  {count} of the pair in the fit: one hand {mates.mean():.2f} on average; "
            f"two hands under {np.quantile(strangers, 0.001):.2f} once in 1,000"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    _, paths, writers = read_labels(parser.parse_args().folder)
    inks = [ink_of(read_grey(path)) for path in paths]
    turns = np.random.default_rng(0).permutation(len(inks))
    for count in (1, 20, len(inks) // 2):
        model, _ = fit([ink for ink, turn in zip(inks, turns, strict=True) if turn < count])
        encodings = EMBEDDING.encode(inks, model)
        print(f"fitted on {count}:", leave_one_out(encodings, writers), flush=True)
    print_scales(encodings, writers, turns < count)


if __name__ == "__main__":
    main()
