"""Figures from scikit-learn's pipelines on public data sets."""

import pandas as pd
import pytest

from tests.logo.helpers import audit, tags, values

AIRFOIL = {"names": "frequency,angle,chord,velocity,thickness,spl", "label": "spl"}
HEART = "age,sex,cp,trestbps,chol,fbs,restecg,thalach,exang,oldpeak,slope,ca,thal,num"
ADULT = (
    "age,workclass,fnlwgt,education,education_num,marital_status,occupation,relationship,race,sex,"
    "capital_gain,capital_loss,hours_per_week,native_country,income"
)


def assert_figures(result, metric, held_out, at_random, pooled):
    def figures(text):
        return pytest.approx([float(word) for word in text.split()], abs=5.1e-5)

    assert values(result, metric) == figures(held_out)
    assert values(result, metric, "in_distribution") == figures(at_random)
    found = [result[part]["metrics"][metric]["value"] for part in ("overall", "in_distribution")]
    assert found == figures(pooled)


def test_concrete(shared_data):
    path = shared_data / "concrete" / "Concrete_Data.csv"
    label = pd.read_csv(path, sep=";").columns[-1].strip()

    result = audit(path, "Age (day)", label=label)

    assert_figures(
        result,
        "rmse",
        "24.6928 18.0727 11.3358 4.4907 10.8025 12.8435 10.6031 11.8756 12.1895 3.6249 8.0298 "
        "12.7926 25.4801 30.6308",
        "25.0221 14.7628 9.3554 4.4392 8.6796 11.4845 9.6099 11.2855 10.2556 2.9314 7.8696 "
        "12.2307 23.7383 21.1371",
        "12.6494 10.4835",
    )
    assert [age for age, tag in tags(result).items() if tag == "extrapolation"] == ["1", "365"]
    means = [summary["mean"] for summary in result["tags"].values()]
    assert means == pytest.approx([11.8451, 27.6618], abs=5.1e-5)


@pytest.mark.parametrize(
    ("target", "figures"),
    [
        (
            "velocity",
            ("4.7077 4.9077 5.0839 4.7477", "4.7299 4.8341 5.0545 4.7533", "4.8551 4.8316"),
        ),
        (
            "chord",
            (
                "7.9576 4.2407 4.8482 4.7109 4.3130 3.2124",
                "6.8718 4.2513 4.7121 4.4378 4.2585 2.9843",
                "5.2198 4.8316",
            ),
        ),
    ],
)
def test_airfoil(shared_data, target, figures):
    path = shared_data / "airfoil" / "airfoil_self_noise.dat"

    assert_figures(audit(path, target, **AIRFOIL), "rmse", *figures)


def test_heart(shared_data):
    paths = sorted((shared_data / "heart").glob("processed.*.data"))

    result = audit(
        paths, "site", file_column="site", names=HEART, na="?", label="num", positive=[1, 2, 3, 4]
    )

    assert_figures(
        result,
        "accuracy",
        "0.7426 0.7959 0.5854 0.7150",
        "0.8416 0.8197 0.8699 0.7550",
        "0.7326 0.8196",
    )
    # scikit-learn stops short of the optimum, which leaves a few close pairs in another order.
    assert values(result, "auc") == pytest.approx([0.8478, 0.8643, 0.6304, 0.7073], abs=3e-4)


def test_wine(shared_data):
    paths = sorted((shared_data / "wine").glob("*.csv"))

    result = audit(paths, "colour", file_column="colour", label="quality", task="regression")

    assert_figures(result, "rmse", "1.0099 0.7877", "0.6597 0.7602", "0.8478 0.7367")


def test_airfoil_with_gbm(shared_data):
    path = shared_data / "airfoil" / "airfoil_self_noise.dat"

    assert_figures(
        audit(path, "velocity", model="gbm", jobs=1, **AIRFOIL),
        "rmse",
        "2.2536 2.5840 2.1040 3.4782",
        "1.5011 1.8235 1.5008 2.1130",
        "2.7642 1.8110",
    )


def test_bike(shared_data):
    path = shared_data / "bike" / "hour.csv"

    result = audit(path, "temp", bins="temp=.2,.4,.6,.8", label="cnt", exclude="casual,registered")

    assert_figures(
        result,
        "rmse",
        "98.0258 123.1341 150.4379 170.5169 156.9044",
        "94.0374 113.3747 149.9749 165.4383 151.4271",
        "146.6602 141.9066",
    )


def test_adult(shared_data):
    path = shared_data / "adult" / "adult.data"
    columns = {"names": ADULT, "label": "income", "exclude": "fnlwgt,education"}

    result = audit(path, "race", positive=">50K", **columns)

    accuracies = [0.9068, 0.8258, 0.9177, 0.9225, 0.8395]
    assert values(result, "accuracy") == pytest.approx(accuracies, abs=2e-3)
    assert values(result, "auc") == pytest.approx(
        [0.8894, 0.8836, 0.9417, 0.9205, 0.8985], abs=2e-3
    )
