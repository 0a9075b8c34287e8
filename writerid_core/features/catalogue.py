"""The thesis's features f1 to f15, in the order in which they stand in a page's vector."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Feature:
    name: str
    group: str
    dimension: int
    description: str


FEATURES = (
    Feature("f1", "global", 8, "chain codes"),
    Feature("f2", "global", 7, "first differences of chain codes"),
    Feature("f3", "global", 8, "second differences of chain codes"),
    Feature("f4", "global", 44, "chain code pairs"),
    Feature("f5", "global", 236, "chain code triplets"),
    Feature("f6", "global", 11, "curvature indices"),
    Feature("f7", "local", 80, "chain codes, by window"),
    Feature("f8", "local", 70, "first differences, by window"),
    Feature("f9", "local", 80, "second differences, by window"),
    Feature("f10", "polygon", 8, "segment slopes"),
    Feature("f11", "polygon", 8, "segment slopes, weighted by length"),
    Feature("f12", "polygon", 8, "angles between segments"),
    Feature("f13", "polygon", 8, "angles between segments, weighted by length"),
    Feature("f14", "polygon", 10, "segment lengths"),
    Feature("f15", "codebook", 100, "fragments, by nearest entry of the universal codebook"),
)
NAMES = tuple(feature.name for feature in FEATURES)
GROUPS = {
    group: tuple(feature.name for feature in FEATURES if feature.group == group)
    for group in dict.fromkeys(feature.group for feature in FEATURES)
} | {"all": NAMES}


def feature_columns(codebook_size: int = FEATURES[-1].dimension) -> dict[str, range]:
    """Where each feature stands in a page's vector.

    >>> feature_columns()["f2"], feature_columns()["f15"]
    (range(8, 15), range(586, 686))
    """
    columns, start = {}, 0
    for feature in FEATURES:
        stop = start + (codebook_size if feature.group == "codebook" else feature.dimension)
        columns[feature.name], start = range(start, stop), stop
    return columns


def parse_selection(text: str, others: Sequence[str] = ()) -> dict[str, float]:
    """The weight of each feature in a list of names, ranges and groups, each with ``:weight`` or 1.

    A later term overrides an earlier one, and a weight of 0 takes a feature out. ``others`` are
    further names to accept. Anything else is a `ValueError`.

    >>> parse_selection("f1-f2, local:2, f8:0")
    {'f1': 1.0, 'f2': 1.0, 'f7': 2.0, 'f9': 2.0}
    """
    weights: dict[str, float] = {}
    for term in text.split(","):
        name, colon, weight = (piece.strip() for piece in term.partition(":"))
        weights |= dict.fromkeys(_expand(name, others), _parse_weight(weight) if colon else 1.0)
    if not any(weights.values()):
        raise ValueError(f"{text!r} selects no feature")
    return {name: weights[name] for name in (*NAMES, *others) if weights.get(name)}


def _expand(term: str, others: Sequence[str]) -> Sequence[str]:
    if term in NAMES or term in others:
        return [term]
    if term in GROUPS:
        return GROUPS[term]
    ends = re.fullmatch(r"f(\d\d?)-f(\d\d?)", term)
    if ends and 1 <= int(ends[1]) <= int(ends[2]) <= len(NAMES):
        return NAMES[int(ends[1]) - 1 : int(ends[2])]
    raise ValueError(
        f"unknown feature {term!r}: use f1 to f15, a range such as f1-f14, "
        f"or one of {', '.join([*GROUPS, *others])}"
    )


def _parse_weight(text: str) -> float:
    try:
        weight = float(text)
    except ValueError:
        weight = math.nan
    if not 0 <= weight < math.inf:
        raise ValueError(f"a feature's weight is a number from 0 up, not {text!r}")
    return weight
