"""Knowing bare paper, which a binarizer may well call half ink, from a few of its rows."""

import numpy as np

from writerid_core.arrays import Grey, Ints, Mask
from writerid_core.ink.marks import find_runs

SAMPLED_ROWS = 128
LEAST_CONTRAST = 12
"""In grey levels."""
LEAST_CONTRAST_TO_NOISE = 5.5


def is_blank(grey: Grey, binary: Mask, runs: Ints) -> bool:
    """Whether the supposed ink, as a mask and as runs, is only grain, shading or noise."""
    inked = np.flatnonzero(np.bincount(runs[:, 0]))
    rows = inked[:: len(inked) // SAMPLED_ROWS + 1]
    return not len(rows) or _is_scattered(binary, rows) or _is_faint(grey[rows], binary[rows])


def _is_scattered(binary: Mask, rows: Ints) -> bool:
    """Whether ink is hardly likelier next to ink than anywhere else."""
    here, below = binary[rows], binary[np.minimum(rows + 1, len(binary) - 1)]
    ink = np.count_nonzero(here)
    joined = max(np.count_nonzero(here & below), np.count_nonzero(here[:, 1:] & here[:, :-1]))
    chance = ink / here.size
    return bool(joined / ink - chance <= 0.06 * (1 - chance))


def _is_faint(grey: Grey, binary: Mask) -> bool:
    """Whether next to none of the ink stands out from the paper beside it."""
    levels = grey.astype(np.int16)
    runs = find_runs(binary)
    row, start, stop = runs[:: len(runs) // 4000 + 1].T
    middle = levels[row, (start + stop) // 2]
    reach = np.minimum(2 + (stop - start) // 2, 12)
    beside = np.clip([start - reach, stop - 1 + reach], 0, grey.shape[1] - 1)
    contrast = np.abs(levels[row, beside] - middle).max(axis=0)
    least = max(LEAST_CONTRAST, LEAST_CONTRAST_TO_NOISE * _noise(levels))
    return bool(np.mean(contrast > least) < 0.02)


def _noise(levels: Ints) -> float:
    """The paper's standard deviation. Shading inflates one estimate, crowded writing the other."""
    sample = levels[:, :: max(1, min(16, levels.shape[1] // 32))]
    differences = np.abs(np.diff(sample))
    # For Gaussian noise, both this quantile over 0.545 and the span of the two below are σ.
    by_steps = np.quantile(differences, 0.3) / 0.545 if differences.size else 0
    light, lightest = np.quantile(sample, [0.841, 0.977])
    return float(min(by_steps, lightest - light) if lightest < 255 else by_steps)
