"""The options of `train`."""

from shiftaudit.options.base import OUTPUT, RowOutputOptions, SchedulerOptions
from shiftaudit.options.gating import LimitOptions
from shiftaudit.options.kinds import (
    Choice,
    Count,
    Flag,
    OptionalCount,
    OptionalNumber,
    Pairs,
    Text,
    Texts,
    Thing,
)
from shiftaudit.options.modelling import MODEL, FeatureOptions
from shiftaudit.options.scoring import GroupOptions, ScoreOptions

SPLITTING = "Training, validation and test rows"
TRAINING = "Training"


class TrainOptions(
    SchedulerOptions, RowOutputOptions, LimitOptions, GroupOptions, FeatureOptions, ScoreOptions
):
    """Train with robust methods, and see which of them lifts the worst group."""

    essentials = ("by", "label", "method", "split", "test", "repeats", "save_model", "output")
    examples = (
        "shiftaudit train data.parquet --by background,label --method erm --method jtt",
        "shiftaudit train train.csv --test test.csv --by sex,label --save-model model.skops",
    )

    method: Texts = Texts(
        "A method to try; repeatable: erm, reweight, group-dro, cvar, lff, jtt, dfr, sam, coral, "
        "swa or swad, the last two also on top of another, as in coral+swad; or all. "
        "Default: erm, reweight, group-dro and jtt.",
        metavar="NAME",
        panel=TRAINING,
    )
    model: Choice = Choice(
        "What the methods train. gbm goes with erm, reweight and jtt.",
        default="mlp",
        choices=("mlp", "linear", "gbm"),
        panel=MODEL,
    )
    hidden: OptionalCount = OptionalCount(
        "Units in the MLP's hidden layer. Default 64.", minimum=1, metavar="UNITS", panel=MODEL
    )
    split: Text = Text(
        "Column that marks each row as train, validation or test. Default: a random split.",
        metavar="COLUMN",
        panel=SPLITTING,
    )
    test: Thing = Thing(
        "A table of test rows. The main table is then split into training and validation.",
        metavar="TABLE",
        panel=SPLITTING,
        file="input",
    )
    validation_share: OptionalNumber = OptionalNumber(
        "Share of the rows to choose by. Default 0.2.", minimum=0.01, maximum=0.9, panel=SPLITTING
    )
    test_share: OptionalNumber = OptionalNumber(
        "Share of the rows to report on. Default 0.2.", minimum=0.01, maximum=0.9, panel=SPLITTING
    )
    repeats: Count = Count(
        "Train each method's chosen settings from this many seeds, and report the mean.",
        default=3,
        minimum=1,
        maximum=1000,
        panel=TRAINING,
    )
    grid: Pairs = Pairs(
        "Try these values of a setting in place of the usual ones, as in l2=0.01,0.1; repeatable.",
        metavar="SETTING=VALUES",
        panel=TRAINING,
    )
    epochs: OptionalCount = OptionalCount(
        "Passes over the training rows. Default: from 3 to 60, for about 3,000 steps.",
        minimum=1,
        panel=TRAINING,
    )
    minibatch: OptionalCount = OptionalCount(
        "Rows in each step. Default: 64, or 128 from 10,000 training rows.",
        minimum=1,
        metavar="ROWS",
        panel=TRAINING,
    )
    flatness: Flag = Flag(
        "Also show how fast each network's loss rises as its weights move.", panel=TRAINING
    )
    save_model: Text = Text(
        "Save the model that validation chose, with its preprocessing, as .skops.",
        metavar="FILE",
        panel=OUTPUT,
        file="output",
    )
