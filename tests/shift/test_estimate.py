import numpy as np
import pandas as pd
import pytest
from scipy import stats

import shiftaudit
from benchmarks.accuracy import shift as simulated
from tests.shift.helpers import normal


def classes(kind, rows=2_000):
    return [pd.DataFrame(t) for t in simulated.classes(np.random.default_rng(0), kind, rows)]


def estimate(reference, current, **options):
    return shiftaudit.estimate(reference, current.drop(columns="y_true"), jobs=1, **options)


def test_refitting_with_the_weights_straightens_the_bent_line():
    plain, weighted = np.median([simulated.refitted_errors(seed) for seed in range(7)], axis=0)
    assert plain > 0.5 and weighted < 0.15


def test_the_weights_follow_the_true_density_ratio():
    reference, current = simulated.bent_line(np.random.default_rng(0), 2_000)
    result = shiftaudit.estimate(reference, {"x": current["x"]}, write_rows="w.csv").result
    rows = pd.read_csv("w.csv")
    true = stats.norm.pdf(rows.x, 1.5, 0.6) / stats.norm.pdf(rows.x)
    assert np.corrcoef(rows.weight, true)[0, 1] > 0.97
    assert result.effective_sample_size == pytest.approx(
        rows.weight.sum() ** 2 / (rows.weight**2).sum()
    )
    assert "a number, not a class" in result.estimates.label.reason


def test_accuracy_under_label_shift():
    runs = [simulated.estimation("label", 20_000, seed) for seed in range(2)]
    assert np.mean([abs(e.label.metrics["accuracy"].value - true) for e, true in runs]) < 0.02


def test_label_shift_needs_no_calibration_and_takes_many_classes():
    rng = np.random.default_rng(0)

    def side(shares):
        truth = rng.choice(4, 6_000, p=shares)
        right = rng.random(6_000) < np.array([0.95, 0.9, 0.7, 0.5])[truth]
        return pd.DataFrame({"y_true": truth, "y_pred": np.where(right, truth, (truth + 1) % 4)})

    reference, current = side([0.4, 0.3, 0.2, 0.1]), side([0.1, 0.2, 0.3, 0.4])
    result = estimate(reference, current).result
    assert [s.current for s in result.class_shares] == pytest.approx([0.1, 0.2, 0.3, 0.4], abs=0.05)
    found = result.estimates.label.metrics["accuracy"]
    assert found.low < (current.y_true == current.y_pred).mean() < found.high < 0.75


def test_groups_are_estimated_under_covariate_shift_and_label_shift_is_contradicted():
    reference, current = classes("covariate", 6_000)
    estimates = estimate(reference, current, by="x1", bins="x1=0").result.estimates
    assert estimates.label.contradicted and estimates.label.metrics["accuracy"].value is None
    for group in estimates.covariate.by_group.groups:
        rows = current[(current.x1 <= 0) == group.key["x1"].startswith("(-inf")]
        assert group.n == len(rows)
        assert group.metrics["accuracy"].value == pytest.approx(
            simulated.true_accuracy(rows), abs=0.04
        )


def test_the_gate_reads_the_worse_estimate():
    report = estimate(*classes("label"), fail_under=0.72)
    values = [each.metrics["accuracy"].value for each in report.result.estimates.by_name.values()]
    assert values[0] > 0.72 > values[1]
    assert not report.passed and report.gates[0].reason.startswith("Under label shift")
    assert estimate(*classes("label"), fail_under=0.55).passed


def test_without_support_there_is_no_number_and_the_gate_fails():
    reference, current = classes("none")
    current.loc[:599, "x1"] += 10
    report = estimate(reference, current, fail_under=0.1)
    assert report.result.unsupported == pytest.approx(0.3, abs=0.02)
    assert all(
        e.metrics["accuracy"].value is None for e in report.result.estimates.by_name.values()
    )
    assert not report.passed and "No estimate is left" in report.gates[0].reason


def test_a_new_group_has_no_number_and_fails_the_gate():
    reference, current = classes("none")
    sides = reference.assign(site="old"), current.assign(site=["new"] * 40 + ["old"] * 1_960)
    report = estimate(*sides, by="site", fail_under=0.5)
    assert not report.passed and "undefined for site=new" in report.gates[0].reason
    assert estimate(*sides, by="site", fail_under=0.5, ignore_group="site=new").passed


def test_a_blind_model_gives_no_class_shares():
    reference, current = classes("label", 500)
    result = estimate(*(t.assign(y_score=0.2) for t in (reference, current))).result
    assert not result.estimates.label.stands


def test_corrected_probabilities_and_class_weights_are_written():
    reference, current = classes("label", 5_000)
    estimate(
        reference, current, write_probabilities="p.csv", write_rows="w.csv", reweight_for="label"
    )
    true = 1 / (1 + np.exp(-(1.5 * current.x0 - 1.125 + np.log(4))))
    assert (pd.read_csv("p.csv").proba_corrected - true).abs().mean() < 0.03
    weighted = pd.read_csv("w.csv")
    assert np.average(weighted.y_true, weights=weighted.weight) == pytest.approx(0.8, abs=0.03)


def test_one_table_whose_current_rows_have_no_labels_or_predictions():
    reference, current = classes("none", 300)
    reference.loc[:9, "y_true"] = np.nan
    table = pd.concat([reference.assign(part="train"), current.assign(part="new", y_true=np.nan)])
    report = shiftaudit.estimate(table.assign(weight=70.0), split="part", write_rows="w.csv")
    assert report.record.inputs[0].left_out == {"no label": 10}
    assert report.result.estimates.covariate.n == 300
    assert pd.read_csv("w.csv").input_weight.tolist() == [70] * 290
    bare = estimate(reference, current.drop(columns="y_score")).result.estimates
    assert bare.covariate.stands and "lack the model's 'y_score'" in bare.label.reason


def test_a_reference_without_labels_is_refused():
    with pytest.raises(shiftaudit.InputError, match="has no labels"):
        shiftaudit.estimate(normal(0), normal(1))
