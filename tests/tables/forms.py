"""A random table of predictions, and the many ways in which people would save it."""

import csv
import gzip
import io
import json
import random
from pathlib import Path

import openpyxl
import pyarrow as pa
from pyarrow import feather, parquet

from tests.tables.helpers import saved

NAMES = ["site", "dose", "y_true", "y_pred", "y_score"]
SITES = ["NA", "None", "007", "7", "서울", "Zürich", 'the "old" hall', "a, b; c|d", None]
LABELS = [("0", "1"), ("0.0", "1.0"), ("FALSE", "TRUE"), ("False", "true")]


def random_rows(rng: random.Random, count=60):
    sites = [*rng.sample(SITES, 3), "plain"]
    return [
        [
            sites[row % 4],
            rng.choice([0.5, 2.25, 25.0]),
            rng.randrange(2),
            rng.randrange(2),
            rng.randrange(1001) / 1000,
        ]
        for row in range(count)
    ]


def as_delimited(rows, rng, name="t.csv"):
    """Every choice is made afresh, so that the seeds cover the forms in combination."""

    def sometimes():
        return rng.random() < 0.35

    delimiter, mark = rng.choice(",;\t|"), "," if sometimes() else "."
    truths, guesses = rng.choice(LABELS), rng.choice(LABELS)
    gap, options = ("?", ["--na", "?"]) if sometimes() else ("", [])
    lines = [
        [
            site or gap,
            rng.choice([str(dose), f"{dose:g}"]).replace(".", mark),
            truths[truth].replace(".", mark),
            guesses[guess].replace(".", mark),
            str(score).replace(".", mark),
        ]
        for site, dose, truth, guess, score in rows
    ]
    if sometimes():
        options += ["--names", ",".join(NAMES)]
    else:
        lines.insert(0, [rng.choice([str, str.upper, str.title])(name) for name in NAMES])
    if sometimes():
        lines = [[f" {cell}  " for cell in line] for line in lines]
    for _ in range(rng.randrange(3)):
        lines.insert(rng.randrange(len(lines) + 1), [""] * rng.choice([0, 2, 5]))
    if sometimes():
        lines.insert(0, ["Results of run 3", *[""] * rng.choice([0, 4])])
    trailing = [""] * rng.choice([0, 0, 2])
    text = io.StringIO()
    csv.writer(
        text,
        delimiter=delimiter,
        lineterminator=rng.choice(["\n", "\r\n"]),
        quoting=csv.QUOTE_ALL if sometimes() else csv.QUOTE_MINIMAL,
    ).writerows(line + trailing for line in lines)
    encoding = rng.choice(["utf-8", "utf-8", "utf-8-sig", "utf-16"])
    options += ["--encoding", encoding] if encoding == "utf-16" else []
    content = text.getvalue().encode(encoding)
    return [saved(gzip.compress(content, mtime=0) if sometimes() else content, name), *options]


def as_arrow(rows, rng):
    sites, doses, truths, guesses, scores = map(pa.array, zip(*rows, strict=True))
    texts = [pa.string(), pa.large_string(), pa.string_view()]
    labels = [pa.int8(), pa.uint64(), pa.float32(), pa.bool_(), pa.string()]
    columns = [
        rng.choice([sites.dictionary_encode(), *map(sites.cast, texts)]),
        doses.cast(rng.choice([pa.float16(), pa.float64(), pa.decimal128(6, 3)])),
        truths.cast(rng.choice(labels)),
        guesses.cast(rng.choice(labels)),
        scores,
    ]
    return pa.table(columns, NAMES)


def as_parquet(rows, rng):
    parquet.write_table(as_arrow(rows, rng), "t.parquet", row_group_size=rng.choice([7, 1000]))
    return ["t.parquet"]


def as_feather(rows, rng):
    feather.write_feather(as_arrow(rows, rng), "t.feather", compression="uncompressed")
    return ["t.feather"]


def as_folder(rows, rng):
    Path("parts").mkdir(exist_ok=True)
    for part in range(3):
        parquet.write_table(as_arrow(rows[part::3], rng), f"parts/{part}.parquet")
    return ["parts"]


def as_json_lines(rows, rng):
    records = [{n: v for n, v in zip(NAMES, row, strict=True) if v is not None} for row in rows]
    escaped = rng.random() < 0.5
    return [saved("\n".join(json.dumps(r, ensure_ascii=escaped) for r in records), "t.jsonl")]


def as_workbook(rows, rng):
    book = openpyxl.Workbook()
    for row in [*[["Results"], []][: rng.randrange(3)], NAMES, *rows]:
        book.active.append(row)
    book.save("t.xlsx")
    return ["t.xlsx"]


def as_two_files(rows, rng):
    return [*as_json_lines(rows[:30], rng), *as_parquet(rows[30:], rng)]


SINGLE_FILES = [as_delimited, as_parquet, as_feather, as_json_lines, as_workbook]
