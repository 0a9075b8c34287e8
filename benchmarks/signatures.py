"""Signatures that the store has never seen: only samples 1 to 12 are enrolled, and fitted on.

python benchmarks/signatures.py DATA/signatures NEW_STORE
"""

import argparse
import csv
from pathlib import Path

import numpy as np

import writerid

EVERY = 3  # of the test signatures and forgeries; each is read and encoded for every question


def main(folder, store):
    with open(folder / "labels.csv", newline="") as table:
        rows = list(csv.DictReader(table))
    genuine = [row for row in rows if row["kind"] == "genuine"]
    enrolled = [row for row in genuine if int(row["sample"]) <= 12]
    tested = [row for row in genuine if int(row["sample"]) > 12][::EVERY]
    forged = [row for row in rows if row["kind"] == "forgery"][::EVERY]

    collection = writerid.open(store)
    collection.enrol(folder / "labels.csv", include=[row["path"] for row in enrolled])
    for method in ("embedding", "histograms"):
        first = tested[0]
        claim = collection.verify_signature(folder / first["path"], first["writer"], method=method)
        right, own, others = [], [], []
        for row in tested + forged:
            hits = collection.identify_signature(folder / row["path"], top=999, method=method).hits
            right.append(hits[0].writer == row["writer"])
            own += [hit.distance for hit in hits if hit.writer == row["writer"]]
            others.append([hit.distance for hit in hits if hit.writer != row["writer"]])
        count, accepted = len(tested), np.array(own) <= claim.threshold
        print(
            f"{method}: Top-1 {np.mean(right[:count]):.1%} of {count}; verify rejects "
            f"{1 - accepted[:count].mean():.1%} of genuine signatures, and accepts "
            f"{np.mean(np.array(others[:count]) <= claim.threshold):.1%} of random and "
            f"{accepted[count:].mean():.1%} of {len(forged)} skilled forgeries"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("store")
    main(**vars(parser.parse_args()))
