"""The options of `corrupt`."""

from shiftaudit.options.base import SchedulerOptions
from shiftaudit.options.gating import GATES, BaselineOptions, LimitOptions
from shiftaudit.options.kinds import (
    Flag,
    OptionalCount,
    OptionalNumber,
    Pairs,
    Text,
    Texts,
    Things,
)
from shiftaudit.options.modelling import MODEL, ModelOptions
from shiftaudit.options.scoring import COLUMNS, GroupOptions, Metrics, ReadyScoreOptions

DAMAGE = "Damage"
ALREADY_DAMAGED = "A table that was already damaged and predicted"
DEFAULT_TEST_SHARE = 0.3
DEFAULT_SPIKE_SIZE = 10.0


class CorruptOptions(
    SchedulerOptions, BaselineOptions, LimitOptions, GroupOptions, ModelOptions, ReadyScoreOptions
):
    """Damage the features step by step, and find the strength at which the model gives way."""

    essentials = (
        "model",
        "label",
        "fit_on",
        "corruption",
        "strengths",
        "by",
        "fail_under",
        "up_to",
        "output",
    )
    examples = (
        "shiftaudit corrupt test.csv --model model.skops --fit-on train.csv",
        "shiftaudit corrupt test.csv --model gbm --corruption noise --fail-under 0.8 --up-to 0.5",
        "shiftaudit corrupt preds.csv --corruption-column kind --strength-column severity",
    )

    metric: Texts = Metrics(
        "What to measure; repeatable. The first is what knees, the ranking and gates read. "
        "Default: accuracy, or rmse for regression.",
        metavar="NAME",
        panel=COLUMNS,
    )
    fit_on: Things = Things(
        "The training table. It fits a model that is not fitted yet, and gives the features' "
        "means, spreads and ranges.",
        metavar="TABLE",
        panel=MODEL,
        file="input",
    )
    test_share: OptionalNumber = OptionalNumber(
        "Without --fit-on, the share of rows held apart from fitting, to be damaged and scored. "
        f"Default {DEFAULT_TEST_SHARE}.",
        minimum=0.001,
        maximum=0.999,
        panel=MODEL,
    )
    augment: Pairs = Pairs(
        "Also refit on copies damaged this way, and show before and after; repeatable. "
        "noise=0.5 sets the strength.",
        metavar="CORRUPTION",
        panel=MODEL,
    )

    corruption: Things = Things(
        "missing, noise, spike, offset, gain or swap; repeatable. All by default. "
        "In Python also a function of (frame, strength, random).",
        metavar="NAME",
        panel=DAMAGE,
    )
    strengths: Pairs = Pairs(
        "The strengths to try: 0.5,1,2 for every corruption, or noise=0.5,1,2 for one.",
        metavar="NUMBERS",
        panel=DAMAGE,
    )
    sensor: Pairs = Pairs(
        "Columns that are damaged together, as in imu=ax,ay,az; repeatable.",
        metavar="NAME=COLUMNS",
        panel=DAMAGE,
    )
    corrupt_features: Texts = Texts(
        "Damage only these features or sensors, as in a,b or 'sensor_*'.",
        metavar="NAMES",
        panel=DAMAGE,
    )
    spec: Pairs = Pairs(
        "A feature's or sensor's specified noise, as in temperature=0.5. noise and offset count "
        "in multiples of it, and otherwise of the feature's standard deviation.",
        metavar="NAME=NOISE",
        panel=DAMAGE,
    )
    impute: Text = Text(
        "What production puts in place of a lost value; mean by default.",
        choices=("mean", "median", "last", "zero", "none"),
        panel=DAMAGE,
    )
    time: Text = Text(
        "Column with each row's time, which --impute last follows within each --cluster.",
        metavar="COLUMNS",
        panel=DAMAGE,
    )
    spike_size: OptionalNumber = OptionalNumber(
        f"The height of a spike, in standard deviations. Default {DEFAULT_SPIKE_SIZE:g}.",
        minimum=0,
        panel=DAMAGE,
    )
    clip: Flag = Flag("Keep damaged values inside the training range.", panel=DAMAGE)
    repeats: OptionalCount = OptionalCount(
        "Draws of each random corruption. Default: as many as add up to 20,000 rows, at most 20.",
        minimum=1,
        panel=DAMAGE,
    )
    tolerance: Text = Text(
        "How much worse the metric is at the knee: 0.02 in its own units, or 10% of the clean "
        "score. Default: 0.05 for a bounded metric such as accuracy, else 10%.",
        metavar="NUMBER",
        panel=DAMAGE,
    )

    corruption_column: Text = Text(
        "Column that names each row's corruption.", metavar="COLUMN", panel=ALREADY_DAMAGED
    )
    strength_column: Text = Text(
        "Column with each row's strength; 0 marks the clean rows.",
        metavar="COLUMN",
        panel=ALREADY_DAMAGED,
    )

    fail_under: OptionalNumber = OptionalNumber(
        "Fail if any curve falls under this. With --by, the worst group's curves count.",
        panel=GATES,
    )
    fail_over: OptionalNumber = OptionalNumber(
        "Fail if any curve's error rises over this. With --by, the worst group's curves count.",
        panel=GATES,
    )
    up_to: Pairs = Pairs(
        "Gate only this corruption, as far as this strength: noise=2; repeatable. "
        "A number alone will do for a single corruption. Default: every whole curve.",
        metavar="CORRUPTION=STRENGTH",
        panel=GATES,
    )
    max_drop: OptionalNumber = OptionalNumber(
        "How much worse than in the baseline any point of a curve may be, in the metric's units. "
        "Default 0.",
        minimum=0,
        panel=GATES,
    )
    max_group_drop: OptionalNumber = OptionalNumber(
        "The same for the worst group's curves, with --by. Default: as --max-drop.",
        minimum=0,
        panel=GATES,
    )
