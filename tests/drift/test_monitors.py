"""The detectors against simulation and slow, obvious versions."""

import numpy as np
import pytest
from scipy import stats

from benchmarks.accuracy import drift as simulated
from shiftaudit.stats.sequential.cusum import Cusum
from shiftaudit.stats.sequential.readings import Readings
from shiftaudit.stats.sequential.repeated import repeat_tests
from shiftaudit.stats.sequential.rhythm import carry_over, find_rhythm
from shiftaudit.stats.sequential.streams import RankScale, tamed_errors
from shiftaudit.stats.sequential.threshold import SLACK, alarm_chance, cusum_threshold


def readings(values, rows, row_variance, two_sided=True):
    return Readings(
        value=values,
        rows=np.broadcast_to(rows, values.shape).astype(float),
        row_variance=np.broadcast_to(row_variance, values.shape),
        step=np.zeros(values.shape[1]),
        two_sided=np.full(values.shape[1], two_sided),
    )


def share_alarmed(found, chance):
    """Each stream is a run of its own, with this chance of a false alarm."""
    alpha = chance * found.value.shape[1]
    monitor = Cusum(found.take(slice(10)), alpha=alpha, horizon=100, min_change=0)
    return monitor.watch(found.take(slice(10, None))).raised.any(axis=0).mean()


@pytest.mark.parametrize(("alpha", "horizon"), [(0.05, 100), (0.2, 7), (0.01, 300)])
def test_the_threshold_gives_the_chance_asked_for(alpha, horizon):
    random, threshold = np.random.default_rng(0), cusum_threshold(alpha, horizon, 1)
    sums = highest = np.zeros(20_000)
    for _ in range(horizon):
        sums = np.maximum(sums + random.normal(size=len(sums)) - SLACK, 0)
        highest = np.maximum(highest, sums)
    assert (highest > threshold).mean() == pytest.approx(alpha, abs=3 * (alpha / len(sums)) ** 0.5)


@pytest.mark.parametrize("threshold", [0.5, 3, 6])
def test_one_batch_alarms_with_the_normal_tail(threshold):
    assert alarm_chance(threshold, 1) == pytest.approx(stats.norm.sf(threshold + SLACK))


def test_extreme_settings_have_a_threshold():
    threshold = cusum_threshold(1e-12, 10**9, 10**5)
    assert alarm_chance(threshold, 10**9) == pytest.approx(1e-17, rel=0.01)


def test_batches_that_only_wobble_alarm_at_the_rate_asked_for():
    values = np.random.default_rng(0).normal(size=(110, 8000))
    assert share_alarmed(readings(values, 200, 1.0), 0.05) == pytest.approx(0.05, abs=0.008)


def test_the_rate_holds_when_batch_sizes_differ_widely():
    random = np.random.default_rng(0)
    rows = np.exp(random.uniform(1, 7, (110, 3000))).round()
    values = random.normal(size=rows.shape) * np.sqrt(1 / rows + 0.01)
    assert share_alarmed(readings(values, rows, 1.0), 0.05) < 0.06


def test_heavy_tailed_errors_raise_no_more_false_alarms():
    squares = np.random.default_rng(0).standard_t(3, (110, 400, 100)) ** 2
    found = readings(squares.mean(axis=2), 100, squares.var(axis=2), two_sided=False)
    assert share_alarmed(found, 0.025) > 0.2
    assert share_alarmed(tamed_errors(found, squared=True), 0.025) < 0.045


def test_spread_is_the_mean_distance_between_scores():
    reference = np.repeat([1.0, 2.0, 5.0], [50, 30, 20])
    batch = np.repeat([1.0, 2.0, 5.0], [2, 3, 4])
    scores = np.repeat(stats.norm.ppf(np.array([25.5, 65.5, 90.5]) / 101), [2, 3, 4])
    distance = np.abs(scores[:, None] - scores).sum() / (9 * 8)
    assert RankScale(reference).read([batch]).value[0] == pytest.approx([scores.mean(), distance])


def test_alarms_in_a_row_skip_untested_batches():
    p_values = np.array([0.01, 0.01, 0.5, 0.01, np.nan, 0.01, 0.01, 0.5])[:, None]
    alarms = repeat_tests(p_values, alpha=0.05, in_a_row=3)
    assert (alarms.first, alarms.start[6, 0], alarms.raised.sum()) == (6, 3, 1)


def test_wandering_and_seasons_are_told_from_noise():
    random = np.random.default_rng(0)
    assert find_rhythm(simulated.autoregressive(random, 60, 0.8)) == 1
    assert find_rhythm(np.tile([0, 0, 0, 0, 0, 3, 3], 8) + random.normal(size=56)) == 7
    assert np.mean([find_rhythm(random.normal(size=40)) is not None for _ in range(400)]) < 0.08


@pytest.mark.parametrize(
    "draw",
    [simulated.wobbling, simulated.tied, simulated.rarely_missing, simulated.categories(1000)],
)
def test_streams_that_do_not_change_seldom_alarm(draw):
    assert (simulated.simulate(draw, 100).first["cusum"] < simulated.NEVER).mean() <= 0.05


def test_an_ageing_sensor_is_found_sooner_than_by_bonferroni():
    ageing = simulated.ageing(simulated.steady)
    first = simulated.simulate(ageing, 81, ("cusum", "bonferroni", "per-batch")).first
    assert np.median(first["cusum"]) <= 70
    assert 73 <= np.median(first["bonferroni"]) <= 77
    assert (first["per-batch"] < 60).mean() > 0.6


@pytest.mark.parametrize(("draw", "start"), [(simulated.step, 0), (simulated.halved_spread, 50)])
def test_a_step_is_found_within_a_few_batches(draw, start):
    first = simulated.simulate(draw, 50).first["cusum"]
    assert first.max() <= start + 3
    assert np.median(first) >= start


def test_a_long_reference_shows_how_far_batch_means_may_wander():
    wandering = simulated.wandering(0.8, reference=80)
    assert (simulated.simulate(wandering, 100).first["cusum"] < simulated.NEVER).mean() < 0.2
    stepped = simulated.changed(wandering, np.full(simulated.WATCHED, 3))
    assert simulated.simulate(stepped, 30).first["cusum"].max() <= 3


def test_carry_is_the_autocorrelation_where_enough_batches_show_one():
    random = np.random.default_rng(0)
    wandering = np.column_stack([simulated.autoregressive(random, 100, 0.6) for _ in range(200)])
    assert carry_over(wandering).mean() == pytest.approx(0.6, abs=0.02)
    assert not carry_over(wandering[:29]).any()
    assert not carry_over(np.full((70, 1), 0.1)).any()
    assert (carry_over(random.normal(size=(60, 1000))) > 0).mean() < 0.07
