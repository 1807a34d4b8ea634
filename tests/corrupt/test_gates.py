"""Limits and baselines, which fail closed."""

import pytest
from sklearn.linear_model import LogisticRegression

import shiftaudit
from tests.corrupt.helpers import curve_of, line, on_a_line, run, sign_of_a, two_classes, values

OFFSET = {"model": sign_of_a, "corruption": "offset", "corrupt_features": "a"}


def gates(*tables, **options):
    return {gate["name"]: gate for gate in run(*tables, **options)["gates"]}


def test_a_floor_is_read_at_exactly_the_strength_given():
    table = two_classes()
    step = 0.17 * table.a.std(ddof=0)
    lowest = min(((table.a + move > 0) == table.y_true).mean() for move in (step, -step))

    def holds(floor, **options):
        return run(table, fail_under=floor, **OFFSET, **options)["passed"]

    assert holds(lowest, up_to=0.17)
    assert not holds(lowest + 0.001, up_to=0.17)
    assert not holds(lowest)
    assert not holds(lowest, up_to=0.17, by="site")
    assert holds(lowest, up_to=0.17, by="site", ignore_group="site=near")


def test_up_to_gates_only_the_corruptions_that_it_names():
    options = {"model": line, "fail_over": 1, "repeats": 1}

    assert run(on_a_line(), up_to={"noise": 0.1, "gain": "1%"}, **options)["passed"]
    failed = gates(on_a_line(), up_to={"noise": 0.5}, **options)["fail-over"]
    assert not failed["passed"] and "noise on a at 0.5 sd" in failed["reason"]


def test_a_model_that_rejects_nan_fails_every_gate_while_other_curves_go_on():
    table = two_classes()
    model = LogisticRegression().fit(table[["a", "b"]], table.y_true)
    options = {"model": model, "impute": "none", "corruption": ["missing", "gain"], "repeats": 1}
    plain = run(table, **options)
    report = run(table, fail_under=0.1, up_to="gain=0.01", baseline=plain, **options)

    missing, gain = curve_of(report, "missing", "a"), curve_of(report, "gain", "a")
    assert "NaN" in missing["error"] and missing["knee"] is None
    assert [value is None for value in values(missing).values()] == [False] + [True] * 6
    assert None not in values(gain).values()
    assert plain["passed"] and [gate["passed"] for gate in report["gates"]] == [False, False]
    assert all("missing on a" in gate["reason"] for gate in report["gates"])


def test_an_undefined_group_fails_unless_it_is_skipped():
    table = two_classes()
    table.loc[table[table.y_true == 0].index[:5], "site"] = "negatives"
    options = {"by": "site", "metric": "recall", "fail_under": 0.1, "up_to": 0.1, **OFFSET}

    assert "recall is undefined" in gates(table, **options)["fail-under"]["reason"]
    assert not run(table, **options)["passed"]
    assert run(table, skip_undefined=True, **options)["passed"]
    assert not run(table, min_size=10_000, **options)["passed"]


def test_a_baseline_catches_a_model_that_is_as_good_when_clean_but_more_brittle():
    table = on_a_line().assign(idle=lambda frame: frame.a)

    def brittle(frame):
        return line(frame) + 2 * (frame.a - frame.idle)

    options = {"corruption": "noise", "corrupt_features": "a", "repeats": 2}
    baseline = run(table, model=line, **options)
    options |= {"baseline": baseline}

    assert run(table, model=line, **options)["passed"]
    failed = gates(table, model=brittle, **options)["max-drop"]
    assert not failed["passed"] and "noise=5, sensor=a went from rmse" in failed["reason"]
    assert run(table, model=brittle, max_drop=0.2, up_to=0.1, **options)["passed"]
    assert not run(table, model=brittle, max_drop=0.2, up_to=0.25, **options)["passed"]


def test_beyond_noise_excuses_another_sample_of_the_same_rows():
    options = {"baseline": run(two_classes(seed=1), **OFFSET), **OFFSET}

    assert not run(two_classes(), **options)["passed"]
    assert run(two_classes(), beyond_noise=True, **options)["passed"]


def test_what_the_baseline_had_and_this_run_lacks_fails():
    table, options = two_classes(), {"by": "site", "max_drop": 1, **OFFSET}
    options["baseline"] = run(table, by="site", **OFFSET)

    assert run(table, **options)["passed"]
    milder = gates(table, strengths=0.1, **options)["max-drop"]
    assert not milder["passed"] and "In the baseline but not in this run" in milder["reason"]
    fewer = gates(table, where="site=far", **options)["max-group-drop"]
    assert not fewer["passed"] and "site=near" in fewer["reason"]
    ignoring = gates(table, ignore_group="site=near", **options)["max-group-drop"]
    assert not ignoring["passed"] and "rest on site=near" in ignoring["reason"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"impute": "zero"}, "made with --impute mean"),
        ({"clip": True}, "made with --clip off"),
        ({"spec": "a=0.1"}, "counts noise on a in sd"),
        ({"metric": "f1"}, "primary metric is accuracy"),
        ({"by": "site"}, "grouped by nothing"),
    ],
)
def test_a_baseline_of_other_damage_is_refused(change, message):
    options = {"model": sign_of_a, "corruption": "missing,noise", "strengths": 0.5, "repeats": 1}
    baseline = run(two_classes(), **options)

    with pytest.raises(shiftaudit.InputError, match=message):
        run(two_classes(), baseline=baseline, **options, **change)


def test_a_group_with_no_scored_row_fails_the_gate():
    table = two_classes()
    table["y_true"] = table.y_true.where(table.site == "far")
    options = {"by": "site", "corruption": "gain", "fail_under": 0.1}

    assert not run(table, **options)["passed"]
    assert run(table, **options, ignore_group="site=near")["passed"]


def test_a_baseline_outlives_another_order_and_case_of_the_columns():
    table = two_classes().assign(half=lambda frame: frame.index % 2)
    baseline = run(table, by="site,half", **OFFSET)
    renamed = table.rename(columns={"site": "Site"})
    assert run(renamed, by="half,Site", baseline=baseline, **OFFSET)["passed"]
