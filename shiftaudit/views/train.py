"""The view of `train`."""

from collections.abc import Sequence

from shiftaudit.results.record import Record
from shiftaudit.results.scores import Group, Grouped, Score, identity, key_text
from shiftaudit.results.train import ErrorGroup, ErrorSet, Settings, TrainedMethod, Training
from shiftaudit.results.wording import number, score_text
from shiftaudit.runtime.phrases import counted
from shiftaudit.views.blocks import (
    Block,
    Cell,
    Curve,
    CurveChart,
    Heading,
    IntervalChart,
    Note,
    Point,
    Row,
    Table,
    Tone,
    View,
)
from shiftaudit.views.cells import (
    as_interval,
    cell,
    count_cell,
    interval_cell,
    share_cell,
    table_of,
)
from shiftaudit.views.grouped import group_heading, group_name
from shiftaudit.views.marks import limit_marks, limit_of

#: Methods that have a model, each with its test scores.
Tested = Sequence[tuple[TrainedMethod, Grouped]]


def view(record: Record[Training]) -> View:
    result = record.result
    tested = [(method, method.test) for method in result.methods if method.test]
    seeds = f", mean of {result.repeats} seeds" if result.repeats > 1 else ""
    blocks: list[Block] = [
        Heading(f"Worst group on {counted(result.rows['test'], 'test row')}{seeds}"),
        *_worst_groups(record, tested),
        Heading(f"Each group's {result.chosen_test.primary}"),
        _each_group(result, tested),
        *_averages(result, tested, binary=record.settings.get("task") == "binary"),
        Heading(
            f"Trained on {counted(result.rows['train'], 'row')}, "
            f"chosen on {result.rows['validation']:,}"
        ),
        _choices(result),
        Note("validation: the worst validation group, a little flattered by the choice.", "muted"),
    ]
    for method, test in tested:
        if method.error_set and method.error_set.errors:
            blocks += _error_set(method.method, method.error_set, test)
    return View(headline=_headline(result), blocks=[*blocks, *_flatness(result)])


def _worst(test: Grouped) -> Score:
    return test.worst[test.primary]


def _average(test: Grouped) -> Score:
    return test.overall.metrics[test.primary]


def _tone(method: TrainedMethod, result: Training) -> Tone:
    return "good" if method.method == result.chosen and len(result.methods) > 1 else "plain"


def _headline(result: Training) -> str:
    test, plain = result.chosen_test, result.test_of("erm")
    worst = test.worst[test.primary]
    opening = f"Validation chose {result.chosen}. Its"
    if len(result.methods) == 1:
        opening = f"With {result.chosen}, the"
    named = f", {key_text(worst.key)}," if worst.key else ""
    text = f"{opening} worst test group{named} has {test.primary} {score_text(worst)}"
    average = number(_average(test).value)
    if plain is None or plain is test:
        return f"{text}, against {average} on average."
    noise = "the intervals overlap" if _overlap(worst, _worst(plain)) else "that is more than noise"
    return (
        f"{text}, against {number(_worst(plain).value)} with plain training (erm); "
        f"{noise}. The average goes from {number(_average(plain).value)} to {average}."
    )


def _overlap(first: Score, second: Score) -> bool:
    return not any(
        lower.high is not None and upper.low is not None and lower.high < upper.low
        for lower, upper in ((first, second), (second, first))
    )


def _worst_groups(record: Record[Training], tested: Tested) -> list[Block]:
    result, like = record.result, _worst(record.result.chosen_test).value
    with_gap = any(method.gap_closed is not None for method in result.methods)
    rows = []
    for method, test in tested:
        worst, gap = _worst(test), method.gap_closed
        cells: list[str | Cell] = [
            method.method,
            cell(worst.value, like),
            interval_cell(worst, like),
            *([Cell("" if gap is None else f"{gap:z.0%}", gap)] if with_gap else []),
            cell(_average(test).value, like),
        ]
        rows.append(Row(cells, _tone(method, result)))
    columns = ["method", "worst", "95% interval", *(["gap closed"] if with_gap else []), "average"]
    chart = IntervalChart(
        table=Table(columns=columns, rows=rows, noun="method"),
        intervals=[as_interval(_worst(test)) for _, test in tested],
        axis=f"worst group's {result.chosen_test.primary}",
        bar_after=2,
        marks=limit_marks(limit_of(record.settings, result.chosen_test.scale)),
    )
    texts = [f"Marked: {result.chosen}, which validation chose."] if len(rows) > 1 else []
    if with_gap:
        texts.append("gap closed: the share of the way from erm's worst group to group-dro's.")
    return [chart, Note(" ".join(texts), "muted")] if texts else [chart]


def _each_group(result: Training, tested: Tested) -> Table:
    """The groups as plain training ranks them, which shows what each method traded for what."""
    first = result.test_of("erm") or result.chosen_test
    metric, like = first.primary, _worst(result.chosen_test).value
    ordered = sorted(tested, key=lambda each: each[0].method not in ("erm", result.chosen))
    values = [
        {identity(group.key): group.metrics[metric].value for group in test.groups}
        for _, test in ordered
    ]

    def row(group: Group) -> Row:
        scores = (cell(found[identity(group.key)], like) for found in values)
        cells: list[str | Cell] = [group_name(group.key, first), count_cell(group.n), *scores]
        return Row(cells, "muted" if group.excluded else "plain")

    columns = [group_heading(first), "rows", *(method.method for method, _ in ordered)]
    return table_of(columns, first.groups, row, "group")


def _averages(result: Training, tested: Tested, *, binary: bool) -> list[Block]:
    rows, like = [], _average(result.chosen_test).value
    for method, test in tested:
        average = _average(test)
        cells: list[str | Cell] = [
            method.method,
            cell(average.value, like),
            interval_cell(average, like),
        ]
        if found := method.calibration:
            cells += [
                cell(value, 0.5)
                for value in (
                    found.predicted,
                    found.observed,
                    found.ece.value,
                    found.ece.if_calibrated,
                )
            ]
        rows.append(Row(cells, _tone(method, result)))
    columns = ["method", result.chosen_test.primary, "95% interval"]
    if not tested[0][0].calibration:
        return [Heading("Average"), Table(columns=columns, rows=rows, noun="method")]
    columns += ["predicted", "true", "ece", "at best"]
    meaning = (
        "the mean probability of the positive class, beside its true share"
        if binary
        else "the mean probability of the predicted class, beside how often it is right"
    )
    return [
        Heading("Average and calibration"),
        Table(columns=columns, rows=rows, noun="method"),
        Note(f"predicted: {meaning}. at best: the ece of a calibrated model here.", "muted"),
    ]


def _choices(result: Training) -> Table:
    like = _worst(result.chosen_test).value
    rows = [
        Row(
            [
                method.method,
                cell(method.validation.value if method.validation else None, like),
                "all rows" if "training" in method.needs_groups_in else "validation",
                _settings_text(method.settings) if method.test else "every run diverged",
            ],
            _tone(method, result) if method.test else "warn",
        )
        for method in result.methods
    ]
    return Table(
        columns=["method", "validation", "needs groups of", "settings"], rows=rows, noun="method"
    )


def _settings_text(settings: Settings) -> str:
    return " ".join(f"{name}={value:g}" for name, value in settings.items())


def _error_set(method: str, found: ErrorSet, test: Grouped) -> list[Block]:
    def row(group: ErrorGroup) -> Row:
        shares = group.errors / found.errors, group.n / found.n, group.errors / group.n
        return Row(
            [group_name(group.key, test), count_cell(group.errors), *map(share_cell, shares)]
        )

    columns = [group_heading(test), "errors", "of the set", "of all rows", "error rate"]
    return [
        Heading(f"{method}'s error set: {found.errors:,} of {counted(found.n, 'training row')}"),
        table_of(columns, found.groups, row, "group"),
    ]


def _flatness(result: Training) -> list[Block]:
    curves = [
        Curve(
            method.method,
            [Point(x=p.radius, y=p.rise, low=p.low, high=p.high) for p in method.flatness],
        )
        for method in result.methods
        if method.flatness
    ]
    if not curves:
        return []
    chart = CurveChart(
        title="Flatness",
        x_axis="distance from the trained weights",
        y_axis="rise in training loss",
        curves=curves,
    )
    caution = (
        "Rescaling a network changes these curves and not its predictions: never choose by them."
    )
    return [chart, Note(caution, "muted")]
