"""What each corruption does to the values that the model is given."""

import numpy as np
import pandas as pd
import pytest

from tests.corrupt.helpers import curve_of, line, on_a_line, run, seen_by_model, values


@pytest.fixture
def table():
    return on_a_line(2000)


@pytest.mark.parametrize("impute", ["mean", "median", "zero", "none"])
def test_lost_values_are_filled_from_the_training_table(table, impute):
    training = on_a_line(seed=1).assign(a=lambda frame: np.exp(frame.a))
    training.loc[::9, "a"] = np.nan
    options = {"corruption": "missing", "corrupt_features": "a", "strengths": [0.1, 0.4]}
    (few, many), _ = seen_by_model(table, fit_on=training, impute=impute, **options)

    fill = {"mean": training.a.mean(), "median": training.a.median(), "zero": 0, "none": np.nan}
    lost_early, lost = few.a != table.a, many.a != table.a
    assert (lost_early.mean(), lost.mean()) == pytest.approx((0.1, 0.4), abs=0.03)
    assert lost[lost_early].all()
    np.testing.assert_allclose(many.a[lost], fill[impute])
    assert many.b.equals(table.b)


def test_the_last_value_follows_time_within_each_cluster(table):
    rng = np.random.default_rng(1)
    stamps = pd.Timestamp("2026-01-01") + pd.to_timedelta(rng.permutation(2000), "h")
    table = table.assign(when=stamps, unit=rng.integers(100, size=2000))
    options = {"corruption": "missing", "corrupt_features": "a", "strengths": 0.5}
    (seen,), _ = seen_by_model(table, impute="last", time="when", cluster="unit", **options)

    gappy = table.assign(a=table.a.where(seen.a == table.a)).sort_values("when")
    expected = gappy.groupby("unit").a.ffill().fillna(table.a.mean()).sort_index()
    assert gappy.a.isna().mean() == pytest.approx(0.5, abs=0.04)
    np.testing.assert_allclose(seen.a, expected)


def test_what_was_missing_stays_missing(table):
    table = table.assign(kind=np.resize(["x", "y", None], 2000))
    table.loc[::4, "a"] = np.nan
    frames, _ = seen_by_model(table, strengths=0.5, corrupt_features="a,kind")

    assert len(frames) == 10
    for frame in frames:
        assert frame[["a", "kind"]].isna().equals(table[["a", "kind"]].isna())


def test_noise_is_one_draw_scaled_by_the_strength(table):
    options = {"corruption": "noise", "corrupt_features": "b", "strengths": [1, 3], "repeats": 2}
    frames, _ = seen_by_model(table, **options)

    weak, strong, again, _ = (frame.b - table.b for frame in frames)
    np.testing.assert_allclose(strong, 3 * weak, atol=1e-12)
    assert weak.std() == pytest.approx(table.b.std(), rel=0.05)
    assert abs(np.corrcoef(weak, again)[0, 1]) < 0.1


def test_spikes_go_both_ways_and_are_counted_outside_the_range(table):
    options = {"corruption": "spike", "corrupt_features": "a", "strengths": 0.2, "spike_size": 20}
    (seen,), report = seen_by_model(table, **options)

    heights = ((seen.a - table.a) / table.a.std(ddof=0)).round(6)
    shares = heights.value_counts(normalize=True).to_dict()
    assert shares == pytest.approx({0: 0.8, 20: 0.1, -20: 0.1}, abs=0.03)
    outside = [point["outside"] for point in curve_of(report, "spike", "a")["points"]]
    assert outside == pytest.approx([0, 1 - shares[0]])


def test_clipping_keeps_damage_inside_the_training_range(table):
    training = on_a_line(50, seed=1)
    low, high = training.a.min(), training.a.max()
    options = {"corruption": "offset", "corrupt_features": "a", "strengths": 1, "fit_on": training}
    (_, free), report = seen_by_model(table, **options)
    (_, kept), clipped = seen_by_model(table, clip=True, **options)

    inside = table.a.between(low, high)
    pushed = curve_of(report, "offset", "a")["points"][-1]["outside"]
    assert pushed == pytest.approx((inside & (free.a > high)).mean()) and pushed > 0.05
    np.testing.assert_allclose(kept.a[inside], free.a[inside].clip(low, high))
    assert kept.a[table.a > high].equals(table.a[table.a > high])
    assert {point["outside"] for point in curve_of(clipped, "offset", "a")["points"]} == {0}


def test_a_swap_is_always_another_category(table):
    table = table.assign(kind=np.resize(["NA", "007", "x"], 2000), flag=table.a > 2)
    frames, report = seen_by_model(table, corruption="swap", strengths=[0.3, 1])

    assert [c["features"] for c in report["result"]["curves"]] == [
        ["kind"],
        ["flag"],
        ["kind", "flag"],
    ]
    some, every = (frame.kind for frame in frames if frame.flag.equals(table.flag))
    assert (some != table.kind).mean() == pytest.approx(0.3, abs=0.03)
    assert (every != table.kind).all()
    assert set(every[table.kind == "x"]) == {"NA", "007"}
    _, flipped = (frame.flag for frame in frames if (frame.kind == table.kind).all())
    assert flipped.equals(~table.flag)


def test_a_sensor_drops_out_as_one_and_apart_from_the_others(table):
    options = {"corruption": "missing", "impute": "none", "strengths": 0.5}
    frames, report = seen_by_model(table, sensor={"pair": ["a", "b"]}, **options)

    curves = report["result"]["curves"]
    assert [(c["sensor"], c["features"]) for c in curves] == [
        ("pair", ["a", "b"]),
        ("idle", ["idle"]),
        (None, ["a", "b", "idle"]),
    ]
    _, alone, lost = sorted((frame.isna() for frame in frames), key=lambda f: f.any().sum())
    assert lost.a.equals(lost.b) and lost.a.equals(alone.a)
    assert (lost.a & lost.idle).mean() == pytest.approx(0.25, abs=0.04)


def test_a_list_column_is_one_sensor():
    table = on_a_line(300)
    packed = pd.DataFrame({"vector": table[["a", "b"]].to_numpy().tolist(), "y_true": table.y_true})

    def found(data, *features):
        report = run(
            data, strengths=1, repeats=1, corruption="missing,offset,noise,spike", clip=True
        )
        return [values(curve_of(report, name, *features)) for name in ("missing", "offset")]

    for ours, apart in zip(
        found(packed, "vector"), found(table.drop(columns="idle"), "a", "b"), strict=True
    ):
        assert ours == pytest.approx(apart)


def test_own_functions_get_the_same_draws_at_each_strength(table):
    def jitter(frame, strength, random):
        return frame + strength * random.normal(size=frame.shape)

    options = {"corrupt_features": "a", "strengths": [1, 2]}
    (weak, strong), report = seen_by_model(table, corruption={"shaky": jitter}, **options)

    np.testing.assert_allclose(strong.a - table.a, 2 * (weak.a - table.a), atol=1e-12)
    assert (weak.a - table.a).std() == pytest.approx(1, rel=0.05)
    assert report["settings"]["corruption"] == ["shaky"]


def test_an_own_function_that_fails_is_reported_for_its_curves(table):
    def short(frame, strength, random):
        return frame[:-1]

    report = run(table, model=line, corruption=[short, "gain"], corrupt_features="a")

    assert "short failed" in curve_of(report, "short", "a")["error"]
    assert curve_of(report, "gain", "a")["error"] is None


def test_each_corruption_takes_the_shared_strengths_that_it_can(table):
    options = {"model": line, "corrupt_features": "a", "repeats": 1}
    report = run(table, strengths=["0,0.5,2", "gain=10%"], **options)

    assert {c["corruption"]: list(values(c)) for c in report["result"]["curves"]} == {
        "missing": [0, 0.5],
        "noise": [0, 0.5, 2],
        "spike": [0, 0.5],
        "offset": [-2, -0.5, 0, 0.5, 2],
        "gain": [-0.1, 0, 0.1],
    }
    assert "Out of range for missing, so not tried: 2.0." in report["notes"]
