"""Time the embedding's distance beside faiss's flat float32 index, in CPU time on one core.

python benchmarks/cosine.py    # takes about 6 GB
"""

import time
from timeit import repeat

import faiss
import numpy as np
from threadpoolctl import threadpool_limits

from writerid_core.matching.cosine import cosine_distances


def seconds(function):
    return min(repeat(function, timer=time.process_time, repeat=4, number=1))


def main():
    rows = np.random.default_rng(0).integers(-127, 128, (1_000_000, 1024), np.int8)
    index = faiss.IndexFlatIP(1024)
    for part in np.split(rows, 10):
        index.add(part.astype(np.float32))
    ours = seconds(lambda: cosine_distances(rows[:1], rows).argpartition(10))
    theirs = seconds(lambda: index.search(rows[:1].astype(np.float32), 10))
    print(f"1 × 1,000,000: {1000 * ours:.0f} ms; faiss: {1000 * theirs:.0f} ms")
    tile = seconds(lambda: cosine_distances(rows[:4096], rows[:4096]))
    print(f"4,096 × 4,096: {4096**2 / tile / 1e6:.0f} M pairs/s")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
