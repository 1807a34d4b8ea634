"""Scoring rows: ten times the rows must not take a hundred times as long."""

from benchmarks.cases.shift import LABELLED, PLAIN, WIDE, pair
from benchmarks.harness import Case, Peer

NEIGHBOURS = Peer("scikit-learn neighbours", "ood_neighbours.py", 2)

CASES = [
    Case("2 x 5k rows", "ood", pair("plain", 5_000), size="small"),
    Case("2 x 50k rows", "ood", pair("plain", 50_000), peers=[NEIGHBOURS]),
    Case("2 x 500k rows", "ood", PLAIN, size="large"),
    Case("2 x 500k rows, Mahalanobis", "ood", PLAIN, {"method": "mahalanobis"}),
    Case("2 x 500k rows, density", "ood", PLAIN, {"method": "density"}),
    Case("2 x 500k rows, ensemble", "ood", LABELLED, {"method": "ensemble", "by": "c0"}),
    Case("2 x 10k rows, 1,000 features", "ood", WIDE),
]
