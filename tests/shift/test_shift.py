from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import shiftaudit
from benchmarks.accuracy import shift as simulated
from tests.shift.helpers import column, normal, shift, with_vectors

ADULT = (
    "age,workclass,fnlwgt,education,education_num,marital_status,occupation,relationship,race,"
    "sex,capital_gain,capital_loss,hours_per_week,native_country,income"
)


@pytest.mark.parametrize("shape", [(2, 0), (15, 5)])
def test_false_alarms_are_rare(shape):
    make = partial(simulated.unshifted, numbers=shape[0], categories=shape[1])
    assert sum(result.shifted for result in simulated.shifts(make, 15)) <= 2


def test_only_the_classifier_sees_a_change_of_correlation():
    results = list(simulated.shifts(simulated.correlation_only, 10))
    assert all(result.shifted for result in results)
    assert np.mean([result.classifier.auc for result in results]) >= 0.68
    sides = simulated.correlation_only(np.random.default_rng(0), numbers=8)
    assert {driver.column for driver in shift(*sides).classifier.drivers[:2]} == {"x0", "x1"}
    blind = shift(*sides, no_classifier=True)
    assert not blind.shifted and blind.classifier is None


def test_the_classifier_sees_categories_that_pair_up_anew():
    coin = np.random.default_rng(0).choice(["heads", "tails"], (3, 400))
    result = shift({"a": coin[0], "b": coin[1]}, {"a": coin[2], "b": coin[2]})
    assert result.findings == ["how the features go together"]


def test_the_classifier_says_what_sample_it_used():
    report = shiftaudit.shift(normal(0, 1_000), normal(1, 150) + 1, sample=200)
    assert "on a sample of 200 and 150 rows" in " ".join(repr(report).split())


def test_p_values_are_corrected_for_every_test():
    reference, current = normal(0, columns="abcd"), normal(1, columns="abcd").add([0.3, 0, 0, 0])
    found = column(shift(reference, current), "a")
    assert found.statistic == pytest.approx(stats.ks_2samp(reference.a, current.a).statistic)
    assert found.p_adjusted == pytest.approx(found.p_value * 4 * 2)


def test_scores_and_embeddings_are_tested_without_any_feature():
    scores = shift({"y_score": stats.norm.cdf(normal(0).a)}, {"y_score": normal(1).a.abs() / 9})
    assert scores.findings == ["the model's output"]
    sides = (
        with_vectors(normal(0, columns="abcdef")),
        with_vectors(normal(1, columns="abcdef") + 0.3),
    )
    assert shift(*sides, embedding="vector").findings == ["the embedding"]
    assert column(shift(*sides), "vector").shifted


def test_a_given_model_makes_the_scores_that_are_tested():
    reference, current = simulated.classes(np.random.default_rng(0), "covariate", 300)
    result = shift(reference, simulated.unlabelled(current), model="linear")
    assert next(each for each in result.scores if each.column == "score").shifted


@pytest.mark.parametrize("kind", ["none", "covariate", "label", "conditional"])
def test_labels_show_the_kind_of_shift(kind):
    results = list(simulated.shifts(partial(simulated.classes, kind=kind, rows=800), 3))
    assert [result.diagnosis.kind for result in results] == [kind] * 3


def test_the_kind_is_unclear_where_the_sides_do_not_overlap():
    sides = [normal(seed).add([9 * seed, 0]) for seed in (0, 1)]
    result = shift(*(side.assign(y=side.b + normal(seed + 5).a) for seed, side in enumerate(sides)))
    assert result.diagnosis.kind == "unclear" and result.performance.explained.value is None


@pytest.mark.parametrize(("kind", "by_inputs"), [("covariate", 1), ("conditional", 0)])
def test_the_change_in_performance_is_split(kind, by_inputs):
    sides = simulated.classes(np.random.default_rng(0), kind, 5_000)
    found = shift(*sides).performance
    change = simulated.true_accuracy(sides[1]) - simulated.true_accuracy(sides[0])
    assert found.change.value == pytest.approx(change) and change < -0.05
    assert found.explained.value == pytest.approx(by_inputs * change, abs=0.03)
    assert found.explained.value + found.rest.value == pytest.approx(change)


def test_a_reference_of_one_class_is_still_compared():
    result = shift(normal(0).assign(y=0), normal(1).assign(y=[0, 1] * 200))
    assert result.label.shifted and result.performance is None


def test_a_y_among_the_features_is_a_coordinate():
    result = shift(normal(0, columns="xy"), normal(1, columns="xy"), features="x,y")
    assert {each.column for each in result.features} == {"x", "y"} and result.label is None


def test_adult_train_against_test_is_quiet(shared_data):
    files = (shared_data / "adult" / name for name in ("adult.data", "adult.test"))
    result = shift(*files, names=ADULT, exclude="income")
    assert not result.shifted and len(result.features) == 14
    assert min(each.p_value for each in result.features) > 0.25


def test_red_against_white_wine_is_not(shared_data):
    result = shift(*(shared_data / "wine" / f"winequality-{c}.csv" for c in ("red", "white")))
    assert all(each.shifted for each in result.features) and result.classifier.auc > 0.98
    assert column(result, "chlorides").statistic == pytest.approx(0.8266, abs=1e-4)


def test_the_second_year_of_bike_hire_is_conditional_shift(shared_data):
    result = shiftaudit.shift(
        shared_data / "bike" / "hour.csv", split="yr", label="cnt", exclude="casual,registered"
    ).result
    assert result.diagnosis.kind == "conditional"
    assert result.performance.rest.value > 0.8 * result.performance.change.value > 60


def test_the_gate_sets_the_exit_code(cli):
    for name, table in (("old", normal(0)), ("same", normal(1)), ("moved", normal(2).add([0, 1]))):
        table.to_csv(f"{name}.csv", index=False)
    assert cli("shift", "old.csv", "same.csv", "--fail-on-shift").code == 0
    assert cli("shift", "old.csv", "moved.csv").code == 0
    run = cli("shift", "old.csv", "moved.csv", "--fail-on-shift", "-o", "tests.csv")
    assert run.code == 1 and "Shifted: b." in run.text
    assert pd.read_csv("tests.csv").shifted.tolist() == [True, False, True]


@pytest.mark.parametrize(
    ("classes", "options", "test"),
    [
        (10, {}, "homogeneity"),
        (10, {"task": "regression"}, "ks"),
        (40, {}, "ks"),
        (40, {"task": "multiclass"}, "homogeneity"),
        (40, {"label": "truth"}, "homogeneity"),
    ],
)
def test_numbered_classes_are_compared_as_classes(classes, options, test):
    """Each odd class loses half its rows to its neighbour, which hardly moves their order."""
    old = np.arange(2000) % classes
    new = np.where(np.arange(2000) < 1000, old - old % 2, old)
    sides = [pd.DataFrame({"y_pred": pred, "truth": old}) for pred in (old, new.astype(float))]
    (found,) = shift(*sides, no_classifier=True, exclude="truth", **options).scores
    assert found.test == test
    assert found.statistic == pytest.approx(0.25 if test == "homogeneity" else 0.5 / classes, 0.05)
