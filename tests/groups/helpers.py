from pathlib import Path

from shiftaudit.metrics.ranks import ordering, rows, shelf


def write_csv(name="t.csv", **columns):
    """Each column is its cells joined by commas: `write_csv(y="0,1", g="a,")`."""
    cells = [text.split(",") if isinstance(text, str) else text for text in columns.values()]
    lines = [list(columns), *zip(*cells, strict=True)]
    Path(name).write_text("".join(",".join(map(str, line)) + "\n" for line in lines))
    return name


def with_accuracies(name="t.csv", rows=100, **accuracies):
    """A table in which each named group has exactly that accuracy."""
    groups = [group for group in accuracies for _ in range(rows)]
    right = [int(row < round(share * rows)) for share in accuracies.values() for row in range(rows)]
    return write_csv(name, y=[1] * len(right), pred=right, g=groups)


def by_group(report, metric=None):
    """Each group's value, under its key's values joined by slashes."""
    result = report.result
    return {
        "/".join(map(str, group.key.values())): group.metrics[metric or result.primary].value
        for group in result.groups
    }


def rank_in_pieces(monkeypatch, band):
    """Bands of so many rows, so that a small table crosses every boundary of the ranking code."""
    monkeypatch.setattr(ordering, "_BAND_ROWS", band)
    monkeypatch.setattr(ordering, "_STRIDE", max(1, band // 100))
    monkeypatch.setattr(rows, "_PART_ROWS", 7 * band)
    monkeypatch.setattr(shelf, "_BYTES_IN_MEMORY", 20 * band)
    monkeypatch.setattr(shelf, "_ROWS_AT_A_TIME", 3 * band)
