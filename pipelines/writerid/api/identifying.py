"""Which of the known writers, if any: the more are searched, the more a name must be worth."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from writerid.api.judging import times
from writerid_core.arrays import Floats
from writerid_core.models.calibration import Calibration, bin_of

_FALSE_ALARMS = 0.015
"""How often a stranger may pass for one of the writers searched, going by the calibration."""
_LEAST_RATIO = 1.7
"""A name needs a ratio of 50, and as much as there are writers."""
_LEAD = 0.5
"""And three times the next writer's."""


@dataclass(frozen=True)
class Identification:
    verdict: Literal[
        "known writer",
        "none of the known writers",
        "inconclusive",
        "uncalibrated",
        "not enough writing",
        "same scan",
    ]
    sentence: str
    searched: int
    """How many writers."""
    writer: str | None = None
    log10_lr: float | None = None
    """For the likeliest writer, over that writer's pages, whether named or not."""


def identify(
    calibration: Calibration, pages: dict[str, Floats], amount: float, searched: int
) -> Identification:
    """From the scores of some pages by each of the nearest writers."""
    # The mean of the ratios, so that a writer gains nothing from having more pages to match.
    scores = {name: float(np.log10(np.mean(10.0**each))) for name, each in pages.items()}
    best, *rivals = sorted(scores, key=lambda name: -scores[name])
    ratio = round(float(calibration.log10_lr(np.array(scores[best]))), 3)
    strangers, mates = calibration.reaching(amount)
    bar = int(np.count_nonzero(searched * strangers > _FALSE_ALARMS))
    among = f"{searched:,} writer{'s' * (searched > 1)} searched"

    def inconclusive(why: str) -> Identification:
        sentence = f"Inconclusive: {best} is the likeliest of the {among}, but {why}."
        return Identification("inconclusive", sentence, searched, None, ratio)

    if bin_of(scores[best]) < bar or ratio <= 0:
        # Silence means something only if the true writer would mostly have been heard.
        if mates[min(bar, len(mates) - 1)] < 0.5 and 10**ratio * searched > 0.1:
            return inconclusive("with this much writing a true match would often be missed")
        sentence = (
            f"By none of the known writers: the likeliest, {best}, is no nearer than a stranger "
            f"may come by chance, with {among}."
        )
        return Identification("none of the known writers", sentence, searched, None, ratio)
    if ratio < max(_LEAST_RATIO, np.log10(searched)):
        if scores[best] > ratio:
            return inconclusive("the calibration has too few writers to support a name")
        return inconclusive("the likeness is not strong enough for a name")
    if rivals and scores[best] - scores[rivals[0]] < _LEAD:
        return inconclusive(f"{rivals[0]} fits almost as well")
    sentence = (
        f"By {best}: this likeness is {times(ratio)} likelier from that writer than from another, "
        f"which is enough with {among}."
    )
    return Identification("known writer", sentence, searched, best, ratio)
