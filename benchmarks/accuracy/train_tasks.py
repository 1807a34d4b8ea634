"""Tasks with a known cause of failure."""

import numpy as np
import pandas as pd
from scipy import ndimage
from sklearn.datasets import load_digits

ANGLES = (0, 15, 30, 45, 60, 75)
#: The options for the Adult census files (Becker and Kohavi 1996), which have no header.
ADULT = {
    "names": "age,workclass,fnlwgt,education,education_num,marital_status,occupation,"
    "relationship,race,sex,capital_gain,capital_loss,hours_per_week,native_country,income",
    "label": "income",
    "relabel": [">50K. -> >50K", "<=50K. -> <=50K"],
    "positive": ">50K",
    "by": "sex,income",
}


def coloured_digits(seed):
    """Is the digit under 5? Its channel gives the answer away in 95% of the training rows."""
    rng = np.random.default_rng(seed)
    pixels, digits = load_digits(return_X_y=True)
    order = rng.permutation(len(digits))
    rows = np.r_[order, order[1300:]]
    tested = len(order) - 1300
    label = (digits[rows] < 5).astype(int)
    agrees = np.r_[
        np.arange(1000) < 950, np.arange(300) < 150, np.ones(tested, bool), np.zeros(tested, bool)
    ]
    channel = np.where(agrees, label, 1 - label)
    x = np.hstack([pixels[rows] / 16 * (channel[:, None] == side) for side in (0, 1)])
    split = np.repeat(["train", "validation", "test"], [1000, 300, 2 * tested])
    return _table(x, label=label, attribute=channel, split=split)


def core_and_spurious(seed, sizes=(3000, 1000, 10_000)):
    """100 faint features of the label, and 100 clear ones of an attribute that mostly agrees."""
    rng = np.random.default_rng(seed)
    label = np.arange(sum(sizes)) % 2
    shares = zip(sizes, (0.9, 0.5, 0.5), strict=True)
    agrees = np.concatenate([np.arange(size) < share * size for size, share in shares])
    attribute = np.where(agrees, label, 1 - label)
    core = (2 * label[:, None] - 1 + 10 * rng.standard_normal((len(label), 100))) / np.sqrt(101)
    spurious = (2 * attribute[:, None] - 1 + rng.standard_normal((len(label), 100))) / np.sqrt(2)
    split = np.repeat(["train", "validation", "test"], sizes)
    return _table(np.hstack([core, spurious]), label=label, attribute=attribute, split=split)


def rotated_digits(seed):
    """Each digit at 12 × 12, turned by one of `ANGLES`."""
    digits = load_digits()
    angle = np.random.default_rng(seed).permutation(np.resize(ANGLES, len(digits.target)))
    images = ndimage.zoom(digits.images / 16, (1, 1.5, 1.5), order=1)
    for turn in ANGLES:
        chosen = angle == turn
        images[chosen] = ndimage.rotate(images[chosen], turn, axes=(1, 2), reshape=False, order=1)
    return _table(images.reshape(len(images), -1), label=digits.target, angle=angle)


def _table(x, **columns):
    features = pd.DataFrame(x, columns=[f"x{place}" for place in range(x.shape[1])])
    return pd.concat([features, pd.DataFrame(columns)], axis=1)
