import numpy as np
import pandas as pd

import shiftaudit


def normal(seed, rows=400, columns="ab"):
    values = np.random.default_rng(seed).normal(size=(rows, len(columns)))
    return pd.DataFrame(values, columns=list(columns))


def shift(reference, current, **options):
    return shiftaudit.shift(reference, current, jobs=1, **options).result


def column(result, name):
    return next(each for each in result.features if each.column == name)


def with_vectors(frame):
    return pd.DataFrame({"vector": list(frame.to_numpy())})
