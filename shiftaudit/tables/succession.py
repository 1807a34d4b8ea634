"""The order in time that names such as `week 2` and `2025 Q1` spell out."""

import re
from collections.abc import Sequence

from shiftaudit.tables.classes import as_number


def sorted_labels(labels: Sequence[str]) -> list[str] | None:
    """Labels in the order that they spell out, if any: 2 before 10, lot_2 before lot_10."""
    if all(as_number(label) is not None for label in labels):
        return sorted(labels, key=lambda label: (float(label), label))
    if all(re.match(r"\d{4}-\d\d-\d\d", label) for label in labels):
        return sorted(labels)
    if len({re.sub(r"\d+", "0", label) for label in labels}) > 1:
        return None
    numbers = {label: [int(run) for run in re.findall(r"\d+", label)] for label in labels}
    varying = sum(len(set(place)) > 1 for place in zip(*numbers.values(), strict=True))
    # In "Q1 2025" the first number is not the most significant.
    if varying > 1 and not all(re.match(r"\D*\d{4}", label) for label in labels):
        return None
    return sorted(labels, key=numbers.__getitem__)
