"""The names by which a column's role is known without being told."""

import re

LABEL_NAMES = ("y_true", "label", "target", "y", "labels", "true_label", "ground_truth", "actual")
PRED_NAMES = (
    "y_pred",
    "pred",
    "prediction",
    "predicted",
    "preds",
    "predictions",
    "predicted_label",
    "pred_label",
    "y_hat",
    "yhat",
)
SCORE_NAMES = (
    "y_score",
    "score",
    "proba",
    "probability",
    "prob",
    "y_prob",
    "y_proba",
    "scores",
    "probs",
    "probas",
    "probabilities",
    "pred_proba",
)


def is_model_output(name: str) -> bool:
    return name.casefold() in (*PRED_NAMES, *SCORE_NAMES) or is_class_score(name)


def is_class_score(name: str) -> bool:
    """Whether a column is named like one class's score, as `proba_cat` is."""
    return bool(re.match(r"(y_)?(score|proba?|probability)_.", name, re.IGNORECASE))
