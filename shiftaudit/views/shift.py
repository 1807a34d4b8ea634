"""The view of `shift`."""

from collections.abc import Iterator, Sequence

from shiftaudit.results.record import Record
from shiftaudit.results.shift import ClassifierTest, ColumnShift, Performance, Profile, Shift, Test
from shiftaudit.results.wording import interval, number, p_value, percent
from shiftaudit.views.blocks import Block, Cell, Facts, Heading, Note, Row, Table, TidyRow, View
from shiftaudit.views.grouped import MOST_ROWS, cell

_KINDS = {
    "covariate": "The data fit covariate shift.",
    "label": "The data fit label shift.",
    "conditional": "That is conditional shift.",
    "unclear": "The data cannot tell which kind of shift it is.",
}


def view(record: Record[Shift]) -> View:
    result, alpha = record.result, record.settings["alpha"]
    blocks: list[Block] = []
    roles = [(result.scores, " (model)"), (_label(result), " (label)")]
    rows = [
        _row(column, role, alpha)
        for columns, role in (*roles, (result.features, ""))
        for column in columns[:MOST_ROWS]
    ]
    if rows:
        rows.sort(key=lambda row: row.tone != "warn")
        total = len(result.features) + len(result.scores) + bool(result.label)
        headings = ["column", "verdict", "effect", "p", "change"]
        more = max(0, total - MOST_ROWS)
        blocks += [
            Table(columns=headings, rows=rows[:MOST_ROWS], noun="column", more=more),
            Note(
                "effect: KS distance, or total variation for categories and gaps, from 0 to 1. "
                "p allows for all the tests made.",
                "muted",
            ),
        ]
    if facts := [*_classifier_facts("Classifier", result.classifier, record)]:
        blocks.append(Facts(facts))
    if facts := [*_classifier_facts("Embedding", result.embedding, record)]:
        blocks.append(Facts(facts))
    if result.diagnosis:
        kind = [("Kind of shift", f"{result.diagnosis.kind}. {result.diagnosis.reason}")]
        change = _performance_facts(result.performance) if result.performance else []
        blocks += [Heading("With the labels"), Facts([*kind, *change])]
    elif not result.label:
        blocks.append(Note(_caveat(result.shifted), "muted"))
    return View(
        headline=_headline(result, alpha), blocks=blocks, tone="warn" if result.shifted else "plain"
    )


def tidy(result: Shift) -> list[TidyRow]:
    def row(part: str, column: str | None, name: str, test: Test) -> TidyRow:
        numbers = {field: getattr(test, field) for field in Test.__struct_fields__}
        return {"part": part, "column": column, "test": name, **numbers}

    parts = {"feature": result.features, "score": result.scores, "label": _label(result)}
    rows = []
    for part, columns in parts.items():
        for each in columns:
            rows.append(row(part, each.column, each.test, each))
            if each.missingness and each.test != "missingness":
                rows.append(row(part, each.column, "missingness", each.missingness))
    link = result.diagnosis.label_given_inputs if result.diagnosis else None
    others: Sequence[tuple[str, str, Test | None]] = (
        ("features", "classifier", result.classifier),
        ("embedding", "classifier", result.embedding),
        ("label", "label given inputs", link),
    )
    return rows + [row(part, None, name, test) for part, name, test in others if test]


def _label(result: Shift) -> list[ColumnShift]:
    return [result.label] if result.label else []


def _headline(result: Shift, alpha: float) -> str:
    tests = [*result.features, *result.scores, result.classifier, result.embedding, result.label]
    if result.shifted:
        sentences = [f"The data have shifted: {'; '.join(result.findings)}."]
    elif any(test and test.p_adjusted <= alpha for test in tests):
        sentences = ["The data differ detectably, but by less than --min-effect: no shift."]
    else:
        sentences = ["No shift was found."]
    if result.diagnosis and result.diagnosis.kind in _KINDS:
        sentences.append(_KINDS[result.diagnosis.kind])
    if (found := result.performance) and (found.change.low or 0) * (found.change.high or 0) > 0:
        before, now = (
            number(side.metrics[found.metric].value) for side in (found.reference, found.current)
        )
        opening = "The model's" if result.shifted else "Even so, the model's"
        sentences.append(f"{opening} {found.metric} went from {before} to {now}.")
    return " ".join(sentences)


def _caveat(shifted: bool) -> str:
    if shifted:
        return "A shift need not hurt the model. `shiftaudit estimate` gauges whether it does."
    return (
        "That is no evidence that performance holds: without labels, a change in how they "
        "depend on the inputs cannot be seen."
    )


def _verdict(test: Test, alpha: float) -> str:
    return "shifted" if test.shifted else "negligible" if test.p_adjusted <= alpha else ""


def _row(column: ColumnShift, role: str, alpha: float) -> Row:
    p = Cell(
        "<0.001" if column.p_adjusted < 0.001 else f"{column.p_adjusted:.3f}", column.p_adjusted
    )
    cells: list[str | Cell] = [
        column.column + role,
        _verdict(column, alpha),
        cell(column.statistic, 0.5),
        p,
        _change(column),
    ]
    return Row(cells, "warn" if column.shifted else "plain")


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
    verdict = _verdict(test, record.settings["alpha"]) or "no shift"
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

    def signed(value: float | None) -> str:
        return ("+" if value and value > 0 else "") + number(value, like)

    def with_interval(name: str) -> str:
        score = getattr(found, name)
        return signed(score.value) + (f" (95%: {interval(score, like)})" if score.value else "")

    ends = f"{number(before, like)} → {number(now, like)}"
    facts = [(f"Change in {found.metric}", f"{ends}: {with_interval('change')}")]
    if found.explained.value is None:
        return [*facts, ("From the inputs", f"unknown, as {found.explained.reason}")]
    parts = [
        ("From the inputs", signed(found.explained.value)),
        ("The rest", with_interval("rest")),
    ]
    return facts + parts
