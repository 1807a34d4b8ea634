"""Options that people guess, and what to use in their place."""

from collections.abc import Container

_WRITE = "-o FILE writes a report, in the format that its extension names"
_LABEL = ("label", "the column with the truth is --label")
_PRED = ("pred", "the column with the prediction is --pred")
_SCORE = ("score", "the column with the score or probability is --score")
_BY = ("by", "the column to group by is --by")
_LIMIT = ("fail_under", "gate with --fail-under or --fail-over")
_ALARM = ("fail_on", "gate with --fail-on inputs or --fail-on performance")
_FLAGS = ("fail_over", "gate with --fail-over, on the share of rows that are flagged")
_SHIFT = ("fail_on_shift", "gate with --fail-on-shift")

#: For each guess: an option that the command may have, and what to say if it does.
_INSTEAD: dict[str, tuple[tuple[str, str], ...]] = {
    **dict.fromkeys(("format", "html", "markdown", "md", "junit", "out"), (("output", _WRITE),)),
    **dict.fromkeys(("target", "y_true", "y", "truth"), (_LABEL,)),
    **dict.fromkeys(("y_pred", "prediction"), (_PRED,)),
    **dict.fromkeys(("y_score", "proba", "prob"), (_SCORE,)),
    **dict.fromkeys(("group", "groups", "group_by", "sensitive_features"), (_BY,)),
    **dict.fromkeys(("fail_under", "fail_over", "fail_on"), (_ALARM, _SHIFT, _LIMIT, _FLAGS)),
    "fail_on_shift": (_ALARM,),
    "max_drop": (_LIMIT, _ALARM, _SHIFT),
    "sample_weight": (("weight", "the column of row weights is --weight"),),
    "by": (
        ("target", "the column whose groups are held out is --target"),
        ("fail_on_shift", "`shiftaudit ood --by` looks for shift in each group"),
        ("depth", "it finds the groups itself, among the columns that --features names"),
    ),
    "baseline": (
        ("against", "the first model is the baseline, or the one that --against names"),
        ("reference", "the table to compare with is --reference"),
    ),
    "model": (
        ("pred", "it scores the table's own predictions, so write the model's into a column first"),
    ),
}


def instead_of(guess: str, declared: Container[str]) -> str:
    """A sentence on what to use in place of an option that this command lacks, if it is known."""
    advice = _INSTEAD.get(guess.lstrip("-").replace("-", "_"), ())
    return next((f" In this command, {text}." for option, text in advice if option in declared), "")
