"""Every point of every curve as tidy rows."""

from shiftaudit.results.corrupt import ALL_AT_ONCE, Robustness
from shiftaudit.results.scores import Scored, key_text
from shiftaudit.views.blocks import TidyRow
from shiftaudit.views.tidy.scores import tidy_scored


def tidy(result: Robustness) -> list[TidyRow]:
    models = {"as given": result.curves}
    if result.augmented:
        models["augmented"] = result.augmented.curves
    rows = []
    for model, curves in models.items():
        for curve in curves:
            for point in curve.points:
                place: TidyRow = {"model": model} if result.augmented else {}
                place |= {
                    "corruption": curve.corruption,
                    "sensor": (curve.sensor or ALL_AT_ONCE) if curve.features else None,
                    "strength": point.strength,
                }
                own = tidy_scored(point, place | {"rows": "all"})
                extras = {
                    "outside": point.outside,
                    "knee": curve.knee,
                    "area_lost": curve.area_lost,
                }
                rows += [row | extras | {"group": None} for row in own]
                if point.worst and curve.worst_group:
                    worst = Scored(n=0, metrics={result.primary: point.worst})
                    (row,) = tidy_scored(worst, place | {"rows": "worst group"})
                    rows.append(
                        row
                        | {
                            "n": None,
                            "outside": None,
                            "knee": curve.worst_group.knee,
                            "area_lost": curve.worst_group.area_lost,
                            "group": None if point.worst.key is None else key_text(point.worst.key),
                        }
                    )
    return rows
