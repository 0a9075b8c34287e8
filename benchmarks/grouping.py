"""How well `cluster` recovers the writers: the adjusted Rand index against a store's labels.

python benchmarks/grouping.py score STORE...
python benchmarks/grouping.py invent FOLDER     # a synthetic archive, to index and then score
"""

import argparse
from pathlib import Path

import cv2
import numpy as np
from sklearn.metrics import adjusted_rand_score

import writerid
from writerid_core.synthetic import invent_hand, write_page

HANDS_BY_PAGES = {1000: 1, 300: 1, 100: 1, 30: 2, 10: 5, 5: 8, 3: 10, 2: 20, 1: 60}


def invent(folder):
    sizes = [pages for pages, hands in HANDS_BY_PAGES.items() for _ in range(hands)]
    folder.mkdir(parents=True)
    rows = ["path,writer"]
    for writer, pages in enumerate(sizes):
        hand = invent_hand(writer)
        for _ in range(pages):
            cv2.imwrite(folder / f"{len(rows)}.jpg", write_page(hand, len(rows), 6, 1200))
            rows.append(f"{len(rows)}.jpg,w{writer}")
    (folder / "labels.csv").write_text("\n".join(rows))


def score(store):
    collection = writerid.open(store)
    groups = collection.cluster().groups
    pages = collection.store.snapshot().pages
    writers = pages.label("writer").tolist()
    found = np.arange(len(pages)) + len(groups)  # a page that was set aside stands alone
    for number, group in enumerate(groups):
        found[pages.require(group)] = number
    print(
        f"{store}: {len(pages)} pages, {len(set(writers))} writers, {len(groups)} groups, "
        f"adjusted Rand index {adjusted_rand_score(writers, found):.3f}"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["score", "invent"])
    parser.add_argument("places", nargs="+", type=Path)
    arguments = parser.parse_args()
    for place in arguments.places:
        {"score": score, "invent": invent}[arguments.action](place)
