"""Each fold's scores as tidy rows."""

from shiftaudit.results.logo import Generalisation, Logo
from shiftaudit.results.scores import key_text
from shiftaudit.views.blocks import TidyRow
from shiftaudit.views.tidy.scores import tidy_grouped


def tidy(result: Logo) -> list[TidyRow]:
    return [row for target in result.targets for row in _tidy_target(target)]


def _tidy_target(target: Generalisation) -> list[TidyRow]:
    leading: TidyRow = {"target": target.column}
    folds = {key_text(fold.key): fold for fold in target.groups}
    rows = tidy_grouped(target, leading) or [
        {**leading, "group": name, "n": fold.n} for name, fold in folds.items()
    ]
    for row in rows:
        fold = folds.get(str(row["group"]))
        usual = target.in_distribution if fold is None else fold.in_distribution
        row["tag"] = fold.tag if fold else None
        row["in_distribution"] = usual.metrics[str(row["metric"])].value if usual else None
        row["outside_range"] = fold.outside_range if fold else None
        row["shared_clusters"] = fold.shared_clusters if fold else None
    return rows
