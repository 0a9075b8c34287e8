"""What a distance says about the hand."""

from dataclasses import dataclass
from typing import Literal

Verdict = Literal[
    "same writer",
    "different writers",
    "inconclusive",
    "uncalibrated",
    "not enough writing",
    "same scan",
]


@dataclass(frozen=True)
class Basis:
    """What a calibration rests on, and how well it did on writers that it had not seen."""

    writers: int
    same_pairs: int
    different_pairs: int
    cllr: float
    """0 is perfect; 1 is no better than saying nothing."""
    bounds: tuple[float, float]
    """The least and the greatest `log10_lr` that its pairs can support."""
    borrowed_from: str | None


@dataclass(frozen=True)
class Distributions:
    """The calibration's scores, and one pair's among them. Higher is more alike."""

    edges: list[float]
    same: list[float]
    """The share of same-writer pairs between each two edges."""
    different: list[float]
    score: float


@dataclass(frozen=True)
class Identification:
    """Which of the known writers, if any, wrote the query."""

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
