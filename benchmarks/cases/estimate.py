"""Estimating performance without labels."""

from benchmarks.cases.shift import LABELLED, pair
from benchmarks.harness import Case


def labelled(rows):
    return pair("labelled", rows, numbers=15, categories=5, classes=2)


CASES = [
    Case("2 x 5k rows", "estimate", labelled(5_000), {"by": "c0"}, size="small"),
    Case("2 x 50k rows", "estimate", labelled(50_000), {"by": "c0"}),
    Case("2 x 500k rows", "estimate", LABELLED, {"by": "c0"}, size="large"),
    Case("2 x 50k rows, 20,000 groups", "estimate", labelled(50_000), {"by": "c0,c1,c2,c3"}),
    Case("2 x 100k rows, 1,000 classes", "estimate", pair("classes", 100_000, classes=1_000)),
]
