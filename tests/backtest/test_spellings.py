"""Ways of writing the same policies."""

import pytest

import shiftaudit


def scores(sample_data, **options):
    report = shiftaudit.backtest(
        sample_data / "stream.parquet", label_delay="3d", train_on="window=2w", **options
    )
    return [(policy.refits, policy.overall) for policy in report.result.policies]


def test_dates_as_batches_words_for_spans_and_commas(sample_data):
    spelt_out = scores(sample_data, time="date", every="1d", retrain=["every=1mo", "every=3w"])
    assert scores(sample_data, time="date", every="daily", retrain="monthly,3w") == spelt_out
    assert scores(sample_data, batch="date", retrain="monthly,3w") == spelt_out


def test_m_is_neither_minutes_nor_months(sample_data):
    with pytest.raises(shiftaudit.InputError, match="Write 1min or 1mo"):
        scores(sample_data, time="date", every="1M")
