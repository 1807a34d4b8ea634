import numpy as np
import pytest
from scipy import stats

from shiftaudit.stats.twosample import homogeneity_test, ks_test, mann_whitney_test, share_test


@pytest.mark.parametrize("sizes", [(1, 1), (5, 7), (400, 400), (64, 129), (30, 20_000)])
@pytest.mark.parametrize("decimals", [0, 1, 8])
def test_ks_statistic_matches_scipy(sizes, decimals):
    rng = np.random.default_rng(decimals)
    first = np.sort(rng.normal(size=sizes[0]).round(decimals))
    second = np.sort(rng.normal(0.1, 1.2, size=sizes[1]).round(decimals))
    assert ks_test(first, second).effect == pytest.approx(stats.ks_2samp(first, second).statistic)


@pytest.mark.parametrize("sizes", [(10, 10), (12, 300), (400, 400), (900, 2_000)])
def test_ks_p_value_is_near_the_exact_one_and_errs_high_in_the_tail(sizes):
    rng = np.random.default_rng(0)
    for move in np.linspace(1, 5, 9) / np.sqrt(sizes[0]):
        first, second = np.sort(rng.normal(size=sizes[0])), np.sort(rng.normal(move, size=sizes[1]))
        exact = stats.ks_2samp(first, second, method="exact").pvalue
        found = ks_test(first, second).p_value
        assert found >= min(0.99 * exact, 0.1)
        if sizes[0] >= 400:
            assert found == pytest.approx(exact, rel=0.2)


@pytest.mark.parametrize(
    "table", [(0, 400, 1, 400), (3, 10, 9, 12), (50, 5_000, 9, 200), (5, 5, 0, 5)]
)
def test_share_test_matches_fisher(table):
    a, n, b, m = table
    expected = stats.fisher_exact([[a, n - a], [b, m - b]]).pvalue
    assert share_test(*table).p_value == pytest.approx(expected)


def test_homogeneity_matches_chi_square_on_common_categories():
    first, second = np.array([600, 300, 100, 0]), np.array([50, 30, 20, 0])
    found = homogeneity_test(first, second)
    assert found.p_value == pytest.approx(stats.chi2_contingency([first[:3], second[:3]]).pvalue)
    assert found.effect == pytest.approx(0.1)


def test_homogeneity_sees_a_new_category_in_a_small_sample():
    assert homogeneity_test(np.array([500, 500, 0]), np.array([10, 11, 9])).p_value < 1e-6


def test_homogeneity_holds_its_level_on_a_long_tail_of_rare_categories():
    rng = np.random.default_rng(0)
    shares = 1 / np.arange(1, 201) ** 1.5
    shares /= shares.sum()
    found = [
        homogeneity_test(rng.multinomial(3_000, shares), rng.multinomial(100, shares)).p_value
        for _ in range(1_000)
    ]
    assert np.mean(np.array(found) < 0.05) < 0.065


def test_mann_whitney_matches_scipy_with_ties():
    rng = np.random.default_rng(0)
    first, second = rng.normal(size=90).round(1), rng.normal(0.3, size=140).round(1)
    expected = stats.mannwhitneyu(second, first, alternative="greater")
    found = mann_whitney_test(first, second)
    assert found.p_value == pytest.approx(expected.pvalue)
    assert found.effect + 0.5 == pytest.approx(expected.statistic / (90 * 140))
