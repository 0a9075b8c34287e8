import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics import log_loss

from writerid_core.ink.amount import amount_of_writing
from writerid_core.ink.excerpt import portion
from writerid_core.ink.recipe import extract_ink
from writerid_core.models.calibration import Pairs, cllr, fit_calibration
from writerid_core.models.cohort import Background, background, likeness, with_locals
from writerid_core.synthetic import invent_hand, write_page

MUCH, LITTLE = 40_000.0, 4_000.0


def gaussian_pairs(writers, gaps, seed=0, repeats=4):
    """Likeness is N(0, 1) for two writers, and N(gap, 1) for one, with a gap for each amount."""
    random = np.random.default_rng(seed)
    own = np.repeat(np.arange(writers), repeats)
    both = np.concatenate([np.column_stack(np.triu_indices(writers, 1)), np.c_[own, own]])
    amounts = np.repeat(list(gaps), len(both))
    shifts = np.repeat(list(gaps.values()), len(both))
    both = np.tile(both, (len(gaps), 1))
    alike = random.normal(shifts * (both[:, 0] == both[:, 1]))
    return Pairs(alike, amounts, both, amounts == MUCH)


def test_cllr_is_the_balanced_log_loss_in_bits():
    ratios, same = np.random.default_rng(0).normal(size=90), np.arange(90) < 20
    loss = log_loss(same, 1 / (1 + 10**-ratios), sample_weight=np.where(same, 70, 20))
    assert cllr(ratios[same], ratios[~same]) == pytest.approx(loss / np.log(2))


def test_ratios_approach_the_true_ones_for_each_amount_of_writing():
    gaps = {MUCH: 3.0, LITTLE: 1.0}
    fitted, alike = fit_calibration(gaussian_pairs(400, gaps)), np.linspace(0, 2.5, 6)
    for amount, gap in gaps.items():
        true = (gap * alike - gap**2 / 2) / np.log(10)
        np.testing.assert_allclose(fitted.scores(alike, np.full(6, amount)), true, atol=0.2)
    little, _, much, whole = fitted.cllr
    assert (little, much, whole) == pytest.approx((0.84, 0.24, 0.24), abs=0.04)
    assert fitted.sizes.tolist() == [400, 400 * 399 // 2, 1600]


def test_amounts_beyond_the_data_are_not_extrapolated_to():
    fitted = fit_calibration(gaussian_pairs(60, {MUCH: 3.0, LITTLE: 1.0}))
    scores = fitted.scores(np.full(4, 3.0), np.array([1, LITTLE, MUCH, 1e9]))
    assert scores[0] == scores[1] < scores[2] == scores[3]
    assert np.isfinite(fitted.cllr[fitted.band(12_000)])


@pytest.mark.parametrize("writers", [16, 200])
def test_perfect_separation_is_worth_no_more_than_the_writers_counted(writers):
    fitted = fit_calibration(gaussian_pairs(writers, {MUCH: 30.0}, repeats=50))
    limits = [-np.log10(writers), np.log10(writers * (writers - 1) / 2)]
    ratios = fitted.log10_lr(fitted.scores(np.array([-99.0, 999.0]), np.full(2, MUCH)))
    assert (ratios / limits > 0.7).all()
    assert limits[0] <= ratios[0] < ratios[1] <= limits[1]


def test_meaningless_labels_support_nothing():
    fitted = fit_calibration(gaussian_pairs(100, {MUCH: 0.0}))
    assert np.abs(fitted.bounds).max() < 0.3
    assert fitted.cllr[-1] == pytest.approx(1, abs=0.03)


def against(to_cohort, is_new=False, fitted=True):
    pages, hands = to_cohort.shape
    return background(to_cohort, np.full(pages, is_new), np.full(hands, fitted))


def test_likeness_is_symmetric_and_free_of_the_distances_scale():
    random = np.random.default_rng(0)
    to_cohort, distances = random.random((5, 40)), random.random((5, 5))
    distances += distances.T
    plain, scaled = against(to_cohort), against(3 * to_cohort + 7)
    alike = likeness(distances, plain, plain)
    np.testing.assert_allclose(alike, alike.T)
    np.testing.assert_allclose(alike, likeness(3 * distances + 7, scaled, scaled))


@pytest.mark.parametrize("rare", [5, 10, 25])
def test_a_rare_script_is_judged_against_its_own_kind(rare):
    """Two pages by each of 300 synthetic hands. The first few share a script."""
    random, writers = np.random.default_rng(0), np.repeat(np.arange(300), 2)
    pages = random.normal(size=(300, 1000))[writers] + random.normal(size=(600, 1000))
    pages[writers < rare] += random.normal(size=1000)
    distances = cdist(pages, pages, "cosine")
    found = against(distances[:, ::2])
    alike, (a, b) = likeness(distances, found, found), np.triu_indices(600, 1)
    both = np.column_stack([writers[a], writers[b]])
    pairs = Pairs(alike[a, b], np.full(len(a), MUCH), both, np.ones(len(a), bool))
    fitted, few = fit_calibration(pairs.only(writers[a] >= rare)), pairs.only(writers[b] < rare)
    scores = fitted.scores(few.likeness, few.amount)
    assert scores[~few.same].max() < 1 < scores[few.same].min()


def test_a_new_page_is_held_to_more_only_where_its_nearest_strangers_were_fitted():
    to_cohort = np.random.default_rng(0).random((1, 40))
    old, new = against(to_cohort), against(to_cohort, is_new=True)
    assert new.level < old.level
    assert new.spread > old.spread
    farther = to_cohort[0] > np.median(to_cohort)
    assert against(to_cohort, is_new=True, fitted=farther) == old


@pytest.mark.parametrize("hands", [0, 1, 3, 20])
def test_locals_only_ever_make_the_background_stricter(hands):
    lent = Background(np.array([5.0, 5.0]), np.array([0.5, 0.5]))
    found = with_locals(lent, 20, np.array([[1.0], [9.0]]) + np.arange(hands) / 100)
    assert (found.level < 5).tolist() == [hands > 1, False]
    assert found.spread.tolist() == [0.5, 0.5]


def test_more_locals_than_the_lender_has_are_no_stricter():
    lent = Background(np.array([9.0]), np.ones(1))
    few, many = (with_locals(lent, 20, np.linspace(0, 1, n)[None]).level for n in (20, 60))
    assert many == pytest.approx(few, abs=0.02)


@pytest.mark.parametrize("share", [0.05, 0.2, 0.5])
def test_a_portion_has_about_its_share_of_the_writing(share):
    ink = extract_ink(write_page(invent_hand(3), 1, lines=6, width=1000))
    assert amount_of_writing(portion(ink, share)) == pytest.approx(
        share * amount_of_writing(ink), rel=0.4
    )
