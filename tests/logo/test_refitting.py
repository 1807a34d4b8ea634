import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, LeaveOneGroupOut, cross_val_predict, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import shiftaudit
from benchmarks.accuracy.logo import share_with_a_hurt_fold
from shiftaudit import InputError
from tests.logo.helpers import audit, cells, folds, values
from tests.models.helpers import labels_for, linear_pipeline, messy_frame


class Fussy(Ridge):
    def fit(self, X, y):
        if X["temperature"].max() < 45:
            raise RuntimeError("too cold")
        return super().fit(X[["x"]], y)

    def predict(self, X):
        return super().predict(X[["x"]])


@pytest.mark.parametrize(
    ("classes", "metric", "function", "method"),
    [
        (0, "rmse", metrics.root_mean_squared_error, "predict"),
        (2, "accuracy", metrics.accuracy_score, "predict"),
        (3, "log_loss", metrics.log_loss, "predict_proba"),
    ],
)
@pytest.mark.parametrize("weighted", [False, True])
def test_folds_and_the_random_split_equal_scikit_learn(classes, metric, function, method, weighted):
    frame, rng = messy_frame(), np.random.default_rng(5)
    y, site = labels_for(frame, classes), rng.choice(["007", "7", "NA"], len(frame))
    w = rng.exponential(size=len(frame)) if weighted else np.ones(len(frame))

    result = audit(frame.assign(y=y, site=site, w=w), "site", metric=metric, weight="w")

    splits = {
        None: list(LeaveOneGroupOut().split(frame, groups=site)),
        "in_distribution": KFold(5, shuffle=True, random_state=0),
    }
    for part, cv in splits.items():
        weights = {"model__sample_weight": w}
        pred = cross_val_predict(
            linear_pipeline(classes), frame, y, cv=cv, method=method, params=weights
        )
        held = [site == name for name in folds(result)]
        expected = [function(y[rows], pred[rows], sample_weight=w[rows]) for rows in held]
        assert values(result, metric, part) == pytest.approx(expected, abs=1e-6)
        pooled = result[part or "overall"]["metrics"][metric]["value"]
        assert pooled == pytest.approx(function(y, pred, sample_weight=w), abs=1e-6)


def test_a_hard_group_has_no_gap_and_a_group_hurt_by_being_unseen_has_one():
    frame = cells(4000)
    noise = np.random.default_rng(1).normal(size=4000)
    frame["y_true"] += 5 * noise * (frame.temperature == 10)

    result = audit(frame)

    hard, hurt = folds(result)["10"], folds(result)["45"]
    assert result["worst"]["rmse"]["key"] == hard["key"]
    assert hard["gap"] < 0.2 < 1 < hurt["gap"]
    assert hurt["gap_p_value"] < 1e-6
    ends = [folds(result)[name] for name in ("0", "45")]
    assert result["tags"]["extrapolation"]["mean"] == pytest.approx(
        np.mean([fold["metrics"]["rmse"]["value"] for fold in ends])
    )


def test_only_an_ordered_target_is_a_feature_and_nothing_that_leaks_is():
    frame = cells().assign(w=1.0, y_pred=0.5, row_id=3, cell=np.arange(240) % 7, old=1.5)
    options = {"model": "linear", "weight": "w", "cluster": "cell", "pred": "old"}

    report = shiftaudit.logo(frame, target=["temperature", "device"], **options).to_dict()

    by_temperature, by_device = report["result"]["targets"]
    assert by_temperature["features"] == ["device", "temperature", "x"]
    assert by_device["features"] == ["temperature", "x"]
    assert by_device == audit(frame, "device", **options)
    assert audit(frame, unordered=True, **options)["features"] == ["device", "x"]


@pytest.mark.parametrize(
    ("target", "options"),
    [
        (lambda t: pd.Timestamp("2024-01-01") + pd.to_timedelta(t, unit="D"), {}),
        (lambda t: t.map({0: "z", 10: "y", 25: "x", 45: "w"}), {"order": "z,y,x,w"}),
    ],
)
def test_dates_and_ordered_text_are_features_as_numbers(target, options):
    frame = cells().assign(temperature=np.resize([0, 10, 25, 45], 240))
    places = frame.temperature.rank(method="dense") if options else frame.temperature

    found = audit(frame.assign(temperature=target(frame.temperature)), **options)

    expected = audit(frame.assign(temperature=places))
    assert values(found, "rmse") == pytest.approx(values(expected, "rmse"))


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_a_feature_that_gives_the_label_away_is_named(classes, cli):
    frame = cells(600).sort_values("y_true")
    y = pd.qcut(frame.y_true, classes, labels=False) if classes else frame.y_true
    leaks = {"curved": np.exp(y)} | ({"word": "w" + y.astype(str)} if classes else {})
    leaks |= {"gap": np.where(y == 1, np.nan, 1.0)} if classes == 2 else {}
    frame = frame.assign(y_true=y, constant=1.0, **leaks)
    frame.to_csv("t.csv", index=False)

    assert audit(frame, "device")["giveaways"] == list(leaks)
    assert "one feature alone: 'curved'" in cli("logo", "--target", "device").text


def test_the_share_outside_the_training_range_matches_a_loop():
    frame = messy_frame(90).assign(y=np.arange(90) / 7, site=np.resize(list("abcd"), 90))

    result = audit(frame, "site")

    for site, fold in folds(result).items():
        held, rest = frame[frame.site == site], frame[frame.site != site]
        outside = {
            x: (held[x] < rest[x].min()) | (held[x] > rest[x].max()) for x in ("x0", "x1", "x2")
        }
        outside["kind"] = held.kind.notna() & ~held.kind.isin(rest.kind)
        assert fold["outside_range"] == pytest.approx(pd.DataFrame(outside).any(axis=1).mean())
        for name, share in fold.get("outside_by_feature", {}).items():
            assert share == pytest.approx(outside[name].mean())


def test_the_share_of_rows_whose_cluster_is_in_training():
    frame = cells(12).assign(cell=[1, 1, 2, 3, 4, 2, 5, 6, 2, 1, 7, 2])

    result = audit(frame, "device", cluster="cell")

    assert [fold["shared_clusters"] for fold in folds(result).values()] == [0.5, 0.25, 0]


def test_clusters_that_are_the_folds_leave_nothing_to_compare_with():
    report = shiftaudit.logo(cells(), target="device", cluster="device").to_dict()

    gaps = [fold["gap"] for fold in report["result"]["targets"][0]["groups"]]
    assert gaps == pytest.approx([0, 0, 0])
    assert "lies in one cluster" in " ".join(report["notes"])


def test_aligning_removes_an_offset_and_is_called_domain_adaptation(cli):
    cells(offset=5).to_csv("t.csv", index=False)

    plain, aligned = (values(audit("t.csv", "device", align=on), "rmse") for on in (False, True))

    assert plain[2] > 9 and aligned[2] < 1.5
    assert aligned == pytest.approx(values(audit(cells(), "device", align=True), "rmse"))
    assert "domain adaptation" in cli("logo", "--target", "device", "--align").text


def test_a_class_that_training_never_saw_is_scored_and_explained(cli):
    frame = cells()
    label = np.where(frame.x > 0, "high", "low")
    frame.assign(y_true=np.where(frame.device == "C", "odd", label)).to_csv("t.csv", index=False)

    fold = folds(audit("t.csv", "device"))["C"]

    assert (fold["unseen_classes"], fold["metrics"]["accuracy"]["value"]) == (["odd"], 0)
    assert "'odd' in device=C" in cli("logo", "--target", "device").text


@pytest.mark.parametrize(
    ("options", "passed"),
    [
        ({}, False),
        ({"skip_undefined": True}, False),
        ({"min_size": 5}, False),
        ({"ignore_group": "temperature=45"}, True),
    ],
)
def test_a_fold_that_cannot_be_fitted_fails_the_gate_and_stops_no_other(options, passed):
    report = shiftaudit.logo(cells(), target="temperature", model=Fussy(), fail_over=99, **options)

    [result] = report.to_dict()["result"]["targets"]
    assert report.to_dict()["passed"] is passed
    assert [value is None for value in values(result, "rmse")] == [False, False, False, True]
    assert folds(result)["45"]["n"] == 60
    assert "RuntimeError: too cold" in folds(result)["45"]["failure"]


def test_training_rows_of_one_class_are_reported(cli):
    frame = cells()
    frame.assign(y_true=(frame.device == "C") & (frame.x > 0)).to_csv("t.csv", index=False)

    run = cli("logo", "--target", "device", "--fail-under", "0")

    assert run.code == 1
    assert "No fit without device=C" in run.text and "only the class 'false'" in run.text


def test_a_one_row_fold_has_no_r2_while_the_pooled_rows_do():
    frame = pd.DataFrame({"y": [1, 2, 3, 4, 5], "g": list("aabbc"), "x": [1.1, 1.9, 3.2, 3.9, 5.3]})

    result = audit(frame, "g", metric="r2")

    assert values(result, "r2")[2] is None
    assert result["overall"]["metrics"]["r2"]["value"] > 0


def test_unlabelled_rows_are_counted_and_neither_train_nor_anchor_a_tag():
    frame = cells()
    labelled = frame.temperature < 45

    report = shiftaudit.logo(
        frame.assign(y_true=frame.y_true.where(labelled)), target="temperature"
    )

    [result] = report.to_dict()["result"]["targets"]
    assert report.to_dict()["inputs"][0]["left_out"] == {"no label": 60}
    assert values(result, "rmse") == [*values(audit(frame[labelled]), "rmse"), None]
    assert folds(result)["25"]["tag"] == "extrapolation"


def test_a_model_without_probabilities_loses_only_the_metrics_that_need_them():
    frame = cells().assign(y_true=lambda frame: frame.y_true > 1)

    assert "auc" not in audit(frame, model=LinearSVC())["overall"]["metrics"]
    with pytest.raises(InputError, match="the model gives none"):
        audit(frame, model=LinearSVC(), metric="auc")


def test_a_robust_method_takes_the_targets_values_as_its_domains():
    frame = cells(120).assign(y_true=lambda frame: frame.x > 0)

    result = audit(frame, "device", model="coral+swad", jobs=1)

    assert min(values(result, "accuracy")) > 0.8


@pytest.mark.parametrize("model", ["linear", Ridge()])
def test_the_numbers_do_not_depend_on_jobs(model):
    frame = cells(2000).assign(
        y_true=lambda frame: frame.y_true > 1 if model == "linear" else frame.y_true
    )

    assert audit(frame, model=model, jobs=1) == audit(frame, model=model, jobs=2)


def test_the_splitter_serves_as_cv():
    frame = cells()
    X, y = frame[["temperature", "x"]], frame.y_true

    splitter = shiftaudit.LogoSplitter(frame, target="temperature")

    expected = cross_val_score(Ridge(), X, y, cv=LeaveOneGroupOut(), groups=frame.temperature)
    assert cross_val_score(Ridge(), X, y, cv=splitter) == pytest.approx(expected)
    assert [fold.tag[:5] for fold in splitter.folds] == ["extra", "inter", "inter", "extra"]
    with pytest.raises(InputError, match="made for 240 rows"):
        next(splitter.split(X[:10]))


def test_the_headline_says_whether_the_worst_fold_is_hard_or_hurt(cli):
    frame = cells(900)
    noise = np.random.default_rng(1).normal(size=900) * (frame.device == "B")
    frame.assign(y_true=frame.y_true + 5 * noise).to_csv("hard.csv", index=False)
    frame.to_csv("hurt.csv", index=False)

    hard = cli("logo", "hard.csv", "--target", "device").text
    assert "hard in itself." in hard or "not what hurts it" in hard
    assert "mostly hurt by being unseen" in cli("logo", "hurt.csv", "--target", "temperature").text


@pytest.mark.parametrize("classes", [False, True])
def test_alike_groups_are_seldom_called_hurt(classes):
    assert share_with_a_hurt_fold(groups=5, rows=100, classes=classes, bend=0, seeds=20) <= 0.1


def test_a_label_that_is_a_sum_of_features_is_noted():
    frame = cells(900)

    notes = [
        " ".join(shiftaudit.logo(table, target="device").to_dict()["notes"])
        for table in (frame, frame.assign(rest=frame.y_true - 2 * frame.x))
    ]

    assert ["all but exact" in text for text in notes] == [False, True]


def graded(grades):
    frame = cells()
    return frame.assign(y_true=pd.qcut(frame.y_true, grades, labels=False) * 3 + 3)


def test_a_regressor_makes_a_few_whole_numbers_amounts():
    frame = graded(5)

    result = audit(frame, "device", model=make_pipeline(Ridge()), features="x")

    pred = cross_val_predict(
        Ridge(), frame[["x"]], frame.y_true, groups=frame.device, cv=LeaveOneGroupOut()
    )
    expected = metrics.root_mean_squared_error(frame.y_true, pred)
    assert result["overall"]["metrics"]["rmse"]["value"] == pytest.approx(expected)


def test_a_classifier_makes_many_whole_numbers_classes():
    frame = graded(40)
    assert audit(frame, "device")["primary"] == "rmse"
    assert audit(frame, "device", model=GaussianNB())["primary"] == "accuracy"
    with pytest.raises(InputError, match="'y_true' holds amounts"):
        audit(cells(), "device", model=GaussianNB())


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (Ridge(), {"task": "multiclass"}, "--task multiclass does not suit .* a regressor"),
        (Ridge(), {"metric": "f1"}, "--metric f1 does not suit"),
        (Ridge(), {"positive": "3"}, "--positive does not suit"),
        (GaussianNB(), {"task": "regression"}, "a classifier"),
        (GaussianNB(), {"metric": "mae"}, "a classifier"),
    ],
)
def test_options_that_contradict_the_model_are_refused(model, options, message):
    with pytest.raises(InputError, match=message):
        audit(graded(5), "device", model=model, **options)
