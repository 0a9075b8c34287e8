import numpy as np
import pytest

from writerid_core.evaluation.scores import Scores
from writerid_core.evaluation.selection import Candidates, evolve
from writerid_core.ink.amount import amount_of_writing
from writerid_core.ink.excerpt import WORD, first_words
from writerid_core.ink.recipe import extract_ink
from writerid_core.synthetic import invent_hand, write_page


def test_fitness_is_equation_4_7_with_ties_against_the_mate():
    random = np.random.default_rng(0)
    writers = np.arange(12) // 3
    distances = random.integers(4, size=(5, 12, 12)).astype(np.float32)
    same = writers[:, None] == writers
    candidates = Candidates(distances, same & ~np.eye(12, dtype=bool), ~same)
    subsets = random.random((8, 5)) < 0.6
    for subset, fitness in zip(subsets, candidates.fitness(subsets), strict=True):
        scores, n = Scores.from_matrix(distances[subset].sum(axis=0), writers), 11
        weighted = sum((n - i + 1) * scores.top(i) for i in range(1, n + 1))
        assert fitness == pytest.approx(weighted / (n * (n + 1) / 2))


@pytest.mark.parametrize("seed", range(3))
def test_evolution_keeps_what_helps_and_drops_what_does_not(seed):
    worth = np.array([1, -1, 0] * 5)
    subset, fitness = evolve(lambda subsets: subsets @ worth, 15, 50, np.random.default_rng(seed))
    assert subset.tolist() == (worth > 0).tolist()
    assert fitness == 5


def test_a_subset_is_never_empty():
    assert evolve(lambda subsets: -subsets.sum(axis=1), 3, 10, np.random.default_rng(0))[1] == -1


def test_an_excerpt_is_the_start_of_the_page():
    grey = write_page(invent_hand(0), 0)
    ink = extract_ink(grey)
    part = first_words(ink, 4)
    assert amount_of_writing(part) * part.scale / ink.scale == pytest.approx(4 * WORD, rel=0.25)
    placed = part.on_scan(grey.shape)
    assert (placed <= ink.on_scan(grey.shape)).all()
    assert placed.nonzero()[0].max() < len(grey) / 2
    assert first_words(ink, 10_000) is ink
