"""Options that say which columns are features, and which model uses them."""

from shiftaudit.options.kinds import Flag, Texts, Thing
from shiftaudit.options.reading import ReadOptions

MODEL = "Features and model"


class FeatureOptions(ReadOptions):
    features: Texts = Texts(
        "Columns to use as features, as in a,b or 'sensor_*'. Default: all but labels, "
        "predictions, weights, clusters, IDs and times.",
        metavar="NAMES",
        panel=MODEL,
    )
    exclude: Texts = Texts(
        "Columns to keep out of the features, as in a,b or 'debug_*'.", metavar="NAMES", panel=MODEL
    )


class ModelOptions(FeatureOptions):
    model: Thing = Thing(
        "linear, gbm, forest, a robust method such as coral+swad, or your own: "
        "package.module:attribute or a saved estimator (.skops).",
        metavar="MODEL",
        panel=MODEL,
        file="input",
    )
    trust_model: Flag = Flag(
        "Load a pickle, or a .skops file with unknown types. Either can run code.", panel=MODEL
    )
