"""Every test as tidy rows."""

from collections.abc import Sequence

from shiftaudit.results.shift import Shift, Test
from shiftaudit.views.blocks import (
    TidyRow,
)


def tidy(result: Shift) -> list[TidyRow]:
    def row(part: str, column: str | None, name: str, test: Test) -> TidyRow:
        numbers = {field: getattr(test, field) for field in Test.__struct_fields__}
        return {"part": part, "column": column, "test": name, **numbers}

    parts = {
        "feature": result.features,
        "score": result.scores,
        "label": [result.label] if result.label else [],
    }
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
