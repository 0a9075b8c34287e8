"""Accuracy and cost of the four word features, beside nearest neighbour on pixels.

    python benchmarks/words.py DATA/words-arabic DATA/words-and [--features gsc wmr]

Each folder has a labels.csv with path, writer, word and sample. A document is one sample of all of
a writer's words. For identification, the last sample is the query and the others are references.
"""

import argparse
import csv
import time
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from scipy.spatial.distance import cdist

from writerid_core.evaluation.words import balanced_pairs, by_document, identify, verify
from writerid_core.features.words.gsc import gsc_bits
from writerid_core.features.words.shapes import shape_context, shape_curvature, wmr
from writerid_core.ink.recipe import extract_ink
from writerid_core.matching import words as matching


def thumbnail(image, side):
    return cv2.resize(np.float32(image), (side, side), interpolation=cv2.INTER_AREA).ravel()


def by_character(feature, compare):
    return (
        lambda row: feature(row["mask"], row["word"]),
        partial(matching.word_distances, compare=compare),
    )


FEATURES = {
    "pixels": (lambda row: thumbnail(row["grey"], 64), cdist),
    "cropped-pixels": (lambda row: thumbnail(row["mask"], 16), cdist),
    "gsc": (lambda row: np.packbits(gsc_bits(row["mask"])), matching.bit_correlation),
    "wmr": by_character(wmr, matching.compare_wmr),
    "curvature": by_character(shape_curvature, matching.compare_curvature),
    "shape-context": by_character(shape_context, matching.compare_context),
}


def read_words(folder):
    with open(folder / "labels.csv", newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    for row in rows:
        row["grey"] = cv2.imread(str(folder / row["path"]), cv2.IMREAD_GRAYSCALE)
        row["mask"] = extract_ink(row["grey"], kind="word").mask
    return rows


def percentages(values):
    return " ".join(f"{100 * value:.1f}" for value in values)


def report(title, accuracies, words):
    ranked = ", ".join(f"{words[w]} {100 * accuracies.each_word[w]:.1f}" for w in accuracies.order)
    print(f"  {title}: one word {100 * accuracies.each_word.mean():.1f} ({ranked})")
    print(f"    accumulated {percentages(accuracies.accumulated)}", flush=True)


def measure(rows, encode, compare):
    names, documents = np.unique(
        [(r["writer"], r["sample"]) for r in rows], axis=0, return_inverse=True
    )
    writers = np.unique(names[:, 0], return_inverse=True)[1]
    words, word_of = np.unique([row["word"] for row in rows], return_inverse=True)
    asks = names[:, 1] == max(names[:, 1])
    places = np.where(asks, np.cumsum(asks), np.cumsum(~asks)) - 1

    compare(*[[encode(rows[0])]] * 2)  # compiles
    start = time.process_time()
    encodings = [encode(row) for row in rows]
    encoded = time.process_time()
    tables = []
    for word in range(len(words)):
        sides = [np.flatnonzero((word_of == word) & side[documents]) for side in (asks, ~asks)]
        distances = compare(*([encodings[i] for i in side] for side in sides))
        codes = (places[documents[side]] for side in sides)
        tables.append(by_document(distances, *codes, (asks.sum(), (~asks).sum())))
    print(f"  CPU s: encoding {encoded - start:.1f}, comparing {time.process_time() - encoded:.1f}")
    report("identification", identify(np.array(tables), writers[asks], writers[~asks]), words)

    pairs = balanced_pairs(writers)
    image = dict(zip(zip(word_of, documents, strict=True), encodings, strict=True))
    vectors = np.full((len(words), len(pairs.same)), np.nan)
    for word, pair in np.ndindex(vectors.shape):
        a, b = (image.get((word, side[pair])) for side in (pairs.first, pairs.second))
        if a is not None and b is not None:
            vectors[word, pair] = compare([a], [b])[0, 0]
    report(f"verification of {(~pairs.training).sum()} pairs", verify(vectors, pairs), words)
    scalar = verify(vectors, pairs, as_vectors=False)
    print(f"    by document distance {percentages(scalar.accumulated)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--features", nargs="+", choices=FEATURES, default=FEATURES)
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    for folder in arguments.folders:
        rows = read_words(folder)
        for name in arguments.features:
            print(f"{folder.name}, {name}")
            measure(rows, *FEATURES[name])
