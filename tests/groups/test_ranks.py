"""Rank metrics on tables that are too large to keep: the same numbers, in little memory."""

import errno
import tempfile
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk

import shiftaudit
from shiftaudit.metrics import evaluator
from shiftaudit.metrics.ranks.ordering import rising
from shiftaudit.tables.readers import memory
from tests.compare.helpers import flat
from tests.groups.helpers import by_group, rank_in_pieces

BOTH = ["auc", "average_precision"]
MODELS = ["smooth", "rounded", "saturated", "constant"]


def scored(rows):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=rows)
    smooth = 1 / (1 + np.exp(0.5 - y - rng.normal(size=rows)))
    return pd.DataFrame(
        {
            "y": y,
            "smooth": smooth,
            "rounded": smooth.round(1),
            "saturated": np.clip(3 * smooth - 1, 0, 1),
            "constant": 0.5,
            "g": rng.integers(7, size=rows),
            "one": 0,
            "w": rng.exponential(size=rows),
            "patient": rng.integers(50, size=rows),
        }
    )


def test_scores_that_differ_in_their_last_bits_are_still_sorted():
    rng = np.random.default_rng(0)
    score = rng.choice([-1e308, -0.0, 0.0, 1.0, 1e308], 500) * (
        1 + rng.integers(9, size=500) * 2e-16
    )
    order, ordered = rising(score)
    assert (ordered == np.sort(score)).all()
    assert (ordered == score[order]).all()
    assert sorted(order) == list(range(500))


@pytest.mark.parametrize("score", MODELS)
def test_ties_that_fill_many_bands_match_scikit_learn(score, monkeypatch):
    table = scored(2000)
    rank_in_pieces(monkeypatch, 50)
    report = shiftaudit.groups(table, by="g", score=score, weight="w", metric=BOTH)
    for name, reference in zip(BOTH, (sk.roc_auc_score, sk.average_precision_score), strict=True):
        expected = {
            str(g): reference(rows.y, rows[score], sample_weight=rows.w)
            for g, rows in table.groupby("g")
        }
        assert by_group(report, name) == pytest.approx(expected)


def test_a_light_group_is_not_lost_in_the_rounding_of_a_heavy_one():
    table = scored(2000)
    options = {"by": "g", "score": "smooth", "weight": "w", "metric": "auc"}
    uneven = table.assign(w=table.w * 1e-8**table.g)
    expected = by_group(shiftaudit.groups(table, **options))
    assert by_group(shiftaudit.groups(uneven, **options)) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("options", [{}, {"weight": "w", "cluster": "patient"}])
def test_neither_pieces_nor_threads_nor_a_full_disk_change_a_comparison(options, monkeypatch):
    table = scored(2000)

    def figures(jobs):
        options.update(by=["g", "patient"], score=MODELS[:3], metric=BOTH, jobs=jobs)
        return flat(shiftaudit.compare(table, **options).to_dict()["result"])

    def no_room(**_):
        raise OSError(errno.ENOSPC, "No space left on device")

    whole = figures(1)
    rank_in_pieces(monkeypatch, 200)
    monkeypatch.setattr(evaluator, "_ROWS_FOR_THREADS", 0)
    in_pieces = figures(1)
    assert in_pieces == pytest.approx(whole, abs=1e-7)
    assert figures(3) == in_pieces
    monkeypatch.setattr(tempfile, "TemporaryFile", no_room)
    assert figures(1) == in_pieces


def test_perfect_rankings_leave_the_difference_open_however_the_weights_round():
    table = scored(300).assign(g=np.arange(300) // 6, y=np.arange(300) % 2)
    table = table.assign(old=table.y + table.smooth / 2, new=table.y + table.rounded / 2)
    report = shiftaudit.compare(table, by="g", score=["old", "new"], weight="w", metric=BOTH)
    (changes,) = filter(None, (model.changes for model in report.result.models))
    assert min(d.high for each in changes.groups for d in each.differences.values()) > 0.2


@pytest.mark.parametrize(
    ("audit", "options"),
    [
        (shiftaudit.groups, {"by": "g", "score": "smooth"}),
        (shiftaudit.groups, {"by": "one", "score": "constant", "cluster": "patient"}),
        (shiftaudit.compare, {"by": "g", "score": MODELS, "cluster": "patient"}),
    ],
)
def test_rank_metrics_take_few_bytes_for_each_further_row(audit, options, monkeypatch):
    monkeypatch.setattr(memory, "PART_ROWS", 20_000)
    rank_in_pieces(monkeypatch, 5000)

    def peak(rows):
        table = scored(rows)
        tracemalloc.start()
        audit(table, weight="w", metric=BOTH, jobs=1, **options)
        found = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return found

    peak(100)
    assert peak(200_000) - peak(40_000) < 8 * 160_000
