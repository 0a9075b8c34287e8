"""Sentences for invented writers to copy: letters about nothing in particular."""

from collections.abc import Iterator

import numpy as np

_PARTS = [
    part.split("|")
    for part in (
        "On Monday|Before dawn,|After the storm|Last week|In June|By evening|Every autumn|"
        "Quite early,|Since Friday|With some luck|Today|Much later,|Once again|At noon|"
        "During the frost|Near midnight",
        "the miller|our neighbour|my brother|a young clerk|the old judge|her cousin|the ferryman|"
        "a quiet visitor|the baker|his daughter|the surveyor|your uncle|a weaver|the keeper",
        "brought|counted|mended|carried|weighed|packed|found|ordered|examined|borrowed|fixed|"
        "sold|left|gathered|painted|delivered",
        "six boxes of apples|a dozen candles|the broken wheel|some heavy blankets|a jar of honey|"
        "the parish books|a bundle of maps|five sacks of barley|the copper kettle|all the letters|"
        "a square table|twelve yards of linen|the garden gate|enough firewood",
        "at the harbour|behind the chapel|for the market|by the river|without delay|in the village|"
        "over the bridge|near the orchard|with great care|under the stairs|beyond the meadow",
        "and went home.|as we had agreed.|but said nothing.|while it rained.|just in time.|"
        "and was glad of it.|though nobody asked.|before the bell rang.|as usual.",
    )
]


def words(random: np.random.Generator) -> Iterator[str]:
    """An endless run of words, with their capitals and punctuation."""
    while True:
        for phrases in _PARTS:
            yield from phrases[random.integers(len(phrases))].split()
