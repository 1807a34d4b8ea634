"""The view of `shift`."""

from collections.abc import Iterator

from shiftaudit.results.record import Record
from shiftaudit.results.scores import Score
from shiftaudit.results.shift import ClassifierTest, ColumnShift, Performance, Profile, Shift
from shiftaudit.results.wording import distinctly, interval, number, p_value, percent, signed
from shiftaudit.views.blocks import (
    Block,
    Facts,
    Heading,
    Interval,
    IntervalChart,
    Mark,
    Note,
    Row,
    View,
)
from shiftaudit.views.cells import (
    MOST_ROWS,
    cell,
    p_cell,
    table_of,
)

_KINDS = {
    "covariate": "The data fit covariate shift.",
    "label": "The data fit label shift.",
    "conditional": "That is conditional shift.",
    "unclear": "The data cannot tell which kind of shift it is.",
}


def view(record: Record[Shift]) -> View:
    result, alpha = record.result, record.settings["alpha"]
    min_effect = record.settings.get("min_effect", 0)
    blocks = _columns(result, min_effect)
    facts = [
        *_classifier_facts("Classifier", result.classifier, record),
        *_classifier_facts("Embedding", result.embedding, record),
    ]
    if facts:
        blocks.append(Facts(facts))
    if result.diagnosis:
        kind = [("Kind of shift", f"{result.diagnosis.kind}. {result.diagnosis.reason}")]
        change = _performance_facts(result.performance) if result.performance else []
        blocks += [Heading("With the labels"), Facts([*kind, *change])]
    blocks += [Note(text, "muted") for text in _caveats(result)]
    return View(
        headline=_headline(result, alpha, min_effect),
        blocks=blocks,
        tone="warn" if result.shifted or _clear_change(result) else "plain",
    )


def _headline(result: Shift, alpha: float, min_effect: float) -> str:
    tests = [*result.features, *result.scores, result.classifier, result.embedding, result.label]
    detectable = [test.statistic for test in tests if test and test.p_adjusted <= alpha]
    if result.shifted:
        sentences = [f"The data have shifted: {'; '.join(result.findings)}."]
    elif detectable:
        effect, limit = distinctly(max(detectable), min_effect)
        sentences = [
            f"No shift worth an alarm: the largest real change is {effect}, and an alarm takes "
            f"over {limit}."
        ]
    else:
        sentences = ["No shift was found."]
    if result.diagnosis and result.diagnosis.kind in _KINDS:
        sentences.append(_KINDS[result.diagnosis.kind])
    if found := _clear_change(result):
        before, now = (
            side.metrics[found.metric].value for side in (found.reference, found.current)
        )
        opening = "The model's" if result.shifted else "Even so, the model's"
        sentences.append(f"{opening} {found.metric} went from {number(before)} to {number(now)}.")
    return " ".join(sentences)


def _clear_change(result: Shift) -> Performance | None:
    """The performance, if its change is beyond sampling noise."""
    found = result.performance
    return found if found and (found.change.low or 0) * (found.change.high or 0) > 0 else None


def _caveats(result: Shift) -> Iterator[str]:
    if result.shifted and not result.performance:
        yield "A shift need not hurt the model. `shiftaudit estimate` gauges whether it does."
    if not result.shifted and not result.label:
        yield (
            "This is no evidence that performance holds: without labels, a change in how they "
            "depend on the inputs cannot be seen."
        )
    if not result.shifted:
        yield "A small group can move far and hardly show here: `ood --by` looks at each."


def _columns(result: Shift, min_effect: float) -> list[Block]:
    roles = ("", result.features), (" (model)", result.scores), (" (label)", [result.label])
    named = [(each.column + role, each) for role, columns in roles for each in columns if each]
    named.sort(key=lambda each: (not each[1].shifted, -each[1].statistic))
    shown = named[:MOST_ROWS]
    chart = IntervalChart(
        table=table_of(["column", "change", "p", "effect"], named, lambda n: _row(*n), "column"),
        intervals=[Interval(value=c.statistic, low=0, high=c.statistic) for _, c in shown],
        axis="effect",
        bar_after=4,
        marks=[Mark(f"negligible up to {min_effect:g}", min_effect)],
    )
    key = (
        "The effect is the KS distance, or total variation for categories and gaps, "
        "from 0 to 1. p allows for all the tests made, and ! marks a shift."
    )
    return [chart, Note(key, "muted")] if shown else []


def _row(name: str, column: ColumnShift) -> Row:
    numbers = p_cell(column.p_adjusted), cell(column.statistic, 0.5)
    return Row([name, _change(column), *numbers], "warn" if column.shifted else "plain")


def _change(column: ColumnShift) -> str:
    """What moved most, in the column's own units."""
    before, now, parts = column.reference, column.current, []
    if column.test == "ks" and before.quartiles and now.quartiles:
        parts.append(_move(before, now, column.shifted))
    elif column.test == "homogeneity" and before.share is not None and now.share is not None:
        parts.append(f"{column.level!r} {percent(before.share)} → {percent(now.share)}")
    if column.test == "missingness" or (column.missingness and column.missingness.shifted):
        parts.append(f"missing {percent(before.missing)} → {percent(now.missing)}")
    return "; ".join(parts)


def _move(before: Profile, now: Profile, shifted: bool) -> str:
    old, new = before.quartiles, now.quartiles
    name, ends = "median", (old[1], new[1])
    spreads = old[2] - old[0], new[2] - new[0]
    if shifted and abs(spreads[1] - spreads[0]) > 2 * abs(new[1] - old[1]):
        name, ends = "IQR", spreads
    elif old[1] == new[1] and before.mean is not None and now.mean is not None:
        name, ends = "mean", (before.mean, now.mean)
    like = max(*spreads, *map(abs, ends)) or None
    texts = (number(end, like) for end in ends)
    short = (
        text.rstrip("0").rstrip(".") if "." in text and "e" not in text else text for text in texts
    )
    return f"{name} {' → '.join(short)}"


def _classifier_facts(
    name: str, test: ClassifierTest | None, record: Record[Shift]
) -> Iterator[tuple[str, str]]:
    if test is None:
        return
    real = test.p_adjusted <= record.settings["alpha"]
    verdict = "shifted" if test.shifted else "negligible" if real else "no shift"
    text = f"{verdict}: AUC {number(test.auc)} (0.5 is chance), {p_value(test.p_adjusted)}"
    kept = sum(table.rows - sum(table.left_out.values()) for table in record.inputs)
    if test.reference_rows + test.current_rows < kept:
        text += f", on a sample of {test.reference_rows:,} and {test.current_rows:,} rows"
    yield name, text
    if test.drivers:
        drivers = (f"{each.column} ({each.auc_drop:.2f})" for each in test.drivers)
        yield "Driven by", f"{', '.join(drivers)}: the AUC lost without each"


def _performance_facts(found: Performance) -> list[tuple[str, str]]:
    before, now = (side.metrics[found.metric].value for side in (found.reference, found.current))
    like = max(abs(before or 0), abs(now or 0)) or None

    def with_interval(score: Score) -> str:
        return signed(score.value, like) + f" (95%: {interval(score, like)})" * bool(score.value)

    ends = f"{number(before, like)} → {number(now, like)}"
    facts = [(f"Change in {found.metric}", f"{ends}: {with_interval(found.change)}")]
    if found.explained.value is None:
        return [*facts, ("From the inputs", f"unknown, as {found.explained.reason}")]
    parts = [
        ("From the inputs", signed(found.explained.value, like)),
        ("From other causes", with_interval(found.rest)),
    ]
    return facts + parts
