"""Quick versions of the simulations in benchmarks/accuracy/groups.py."""

import pytest

from benchmarks.accuracy import groups as simulation


@pytest.mark.parametrize("name", [name for name in simulation.WORST_GROUP if "5,000" not in name])
def test_the_worst_group_interval_holds_the_truth(name):
    # 94% less two standard errors of 100 trials.
    assert simulation.worst_group_coverage(*simulation.WORST_GROUP[name], trials=100) >= 0.89


@pytest.mark.parametrize("kind", simulation.METRICS)
def test_each_metrics_own_interval_holds_the_truth(kind):
    coverage = simulation.own_coverage(kind, size=200, trials=600)
    assert {name: share for name, share in coverage.items() if share < 0.92} == {}


def test_beyond_noise_passes_unchanged_runs_that_a_literal_gate_fails():
    setting = (100, [1000] * 20, 0.8, 0.8)
    assert simulation.gate_failures(*setting).max() <= 0.08
    assert simulation.gate_failures(*setting, beyond_noise=False).max() > 0.5


@pytest.mark.parametrize("others", [0.8, 0.9])
def test_beyond_noise_catches_a_fall_of_ten_points(others):
    before, after = simulation.one_bad(0.8, others), simulation.one_bad(0.7, others)
    assert simulation.gate_failures(100, [1000] * 20, before, after).min() >= 0.93
