"""Typed formats, workbooks, JSON Lines, tables in memory, and writing rows back."""

import gzip
import lzma
import pickle
import subprocess
import sys
import zipfile
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from pyarrow import feather, parquet

from shiftaudit.tables.readers import workbook
from shiftaudit.tables.writing import write_rows
from tests.tables.helpers import contents, opened, read, refusal, saved, streamed, values

NOON = datetime(2024, 1, 31, 12, tzinfo=ZoneInfo("Asia/Seoul"))
LISTS = [[0.25, 0.75], None]
TYPED = {
    "dictionary": (pa.array(["b", None]).dictionary_encode(), "category", "b"),
    "small codes": (pa.array(["b", None], pa.dictionary(pa.int8(), pa.string())), "category", "b"),
    "large": (pa.array(["007", None], pa.large_string()), "text", "007"),
    "view": (pa.array([" é ", ""], pa.string_view()), "text", "é"),
    "bytes": (pa.array([b"a", None]), "text", "a"),
    "boolean": (pa.array([True, None]), "boolean", "true"),
    "decimal": (pa.array([Decimal("2.50"), None]), "number", "2.5"),
    "half": (pa.array(np.array([0.5, np.nan], np.float16)), "number", "0.5"),
    "single": (pa.array([0.1, None], pa.float32()), "number", "0.1"),
    "long": (pa.array([2**63 - 1, None]), "number", str(2**63 - 1)),
    "duration": (pa.array([1500, None], pa.duration("ms")), "number", "1.5"),
    "day": (pa.array([date(2024, 1, 31), None]), "time", "2024-01-31"),
    "zoned": (pa.array([NOON, None]), "time", "2024-01-31 12:00:00+0900"),
    "nothing": (pa.nulls(2), "number", None),
}
LISTED = {
    "list": pa.array(LISTS),
    "large list": pa.array(LISTS, pa.large_list(pa.float16())),
    "fixed list": pa.array(LISTS, pa.list_(pa.float32(), 2)),
}


def stored(table, form):
    if form == "parquet":
        parquet.write_table(table, "t")
    elif form == "feather":
        feather.write_feather(table, "t")
    elif form == "stream":
        with pa.ipc.new_stream("t", table.schema) as writer:
            writer.write(table)
    return table if form == "memory" else "t"


@pytest.mark.parametrize("form", ["parquet", "feather", "stream", "memory"])
def test_every_type_that_a_pipeline_writes(form):
    columns = {name: array for name, (array, _, _) in TYPED.items()}
    nested = pa.array([{"site": {"id": 4}}, None])
    table = opened(stored(pa.table(columns | LISTED | {"meta": nested}), form)).read()
    for name, (_, kind, first) in TYPED.items():
        assert (name, table.kind(name), values(table, name)) == (name, kind, [first, None])
    for name in LISTED:
        assert table.kind(name) == "list"
        assert_array_equal(table.matrix(name), [[0.25, 0.75], [np.nan, np.nan]])
    assert values(table, "meta.site.id") == ["4", None]
    assert_array_equal(table.numbers("decimal"), [2.5, np.nan])
    assert_array_equal(table.times("zoned"), np.array(["2024-01-31T03", "NaT"], "datetime64[us]"))
    assert table.locate(1).endswith(", row 2")
    assert "holds a list in each row" in refusal(table.encode, "list")


def test_layouts_that_only_arrow_has():
    tensor = pa.FixedShapeTensorArray.from_numpy_ndarray(np.eye(2))
    runs = pa.RunEndEncodedArray.from_arrays([2], ["a"])
    view = pa.array(LISTS, pa.list_view(pa.float64()))
    table = opened(pa.table({"tensor": tensor, "runs": runs, "view": view})).read()
    assert_array_equal(table.matrix("tensor"), np.eye(2))
    assert_array_equal(table.matrix("view")[0], LISTS[0])
    assert values(table, "runs") == ["a", "a"]


def test_an_unusable_column_matters_only_if_it_is_wanted():
    source = opened(
        stored(pa.table({"a": [1], "image": [b"\xff\xd8"], "boxes": [[[1]]]}), "parquet")
    )
    assert source.read(["a"]).rows == 1
    for name in ("image", "boxes"):
        assert f"column '{name}' holds" in refusal(source.read, [name])


@pytest.mark.parametrize("form", ["parquet", "feather"])
def test_a_file_cut_short_is_refused(form):
    path = Path(stored(pa.table({"a": range(1000)}), form))
    path.write_bytes(path.read_bytes()[:-50])
    assert "cut short" in refusal(opened, path)


def test_a_table_with_no_rows_is_refused():
    source = opened(stored(pa.table({"a": pa.array([], pa.int8())}), "parquet"))
    assert "has no rows" in refusal(source.read)
    assert "has no rows" in refusal(streamed, source, "a")


@pytest.mark.parametrize("group_rows", [3_000, 2_000_000])
def test_parts_are_of_bounded_size_whatever_the_row_groups(group_rows):
    numbers = np.arange(1_200_000)
    parquet.write_table(pa.table({"x": numbers}), "t", group_rows, use_dictionary=False)
    parts = [pickle.loads(pickle.dumps(part))() for part in opened("t").parts(["x"])]
    assert all(250_000 <= part.rows <= 300_000 for part in parts[:-1])
    assert_array_equal(np.concatenate([part.numbers("x") for part in parts]), numbers)
    assert parts[-1].locate(parts[-1].rows - 1) == "t, row 1200000"


def test_parts_of_text_and_their_tables_can_travel():
    [part] = opened(saved("a,b\n1,x\n?,y\n"), na="?", where="b=y").parts(["a"])
    table = pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(part))()))
    assert (values(table, "a"), table.locate(0)) == ([None], "t.csv, line 3")


def test_frames():
    columns = {"y": [1.0, None], "site": ["007", "NA"]}
    for frame in (columns, pd.DataFrame(columns), pl.DataFrame(columns)):
        assert contents(opened(frame).read()) == {"y": ["1", None], "site": ["007", "NA"]}
    assert "not int" in refusal(opened, 3)


def test_categories_of_numbers_are_given_back_as_numbers():
    frame = pd.DataFrame({"lot": pd.Categorical([7, None, 12])})
    for data in (frame, pa.table(frame)):
        table = opened(data).read()
        assert (table.kind("lot"), table.arrow("lot").to_pylist()) == ("category", [7, None, 12])


def test_what_only_pandas_has():
    frame = pd.DataFrame(
        {
            "id": [5, 6],
            "mixed": [1, "a"],
            "band": pd.cut([1, 9], [0, 5, 10]),
            0: pd.array([1, None]),
        }
    ).set_index("id")
    table = opened(frame).read()
    assert table.kind("band") == "category"
    assert contents(table) == {
        "id": ["5", "6"],
        "mixed": ["1", "a"],
        "band": ["(0, 5]", "(5, 10]"],
        "0": ["1", None],
    }


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("last", ["2", '"two"'])
def test_json_lines(pack, last):
    text = (
        '{"y": 1, "at": "2024-01-31T10:00:00+09:00", "meta": {"site": "007"}, "p": [0.5, 0.5]}\n\n'
        f'{{"y": {last}, "meta": null, "p": [1, 0], "late": true, "loss": NaN}}\n'
    )
    table = read(pack(text.encode()))
    assert values(table, "y") == ["1", last.strip('"')]
    assert values(table, "at") == ["2024-01-31 10:00:00+0900", None]
    assert values(table, "meta.site") == ["007", None]
    assert values(table, "late") == [None, "true"]
    assert values(table, "loss") == [None, None]
    assert_array_equal(table.matrix("p"), [[0.5, 0.5], [1, 0]])
    assert table.locate(1) == "t.csv, line 3"


def test_json_fields_may_appear_or_change_far_down(small_parts):
    table = read('{"a": 1}\n' * 100 + '{"a": 0.5, "b": "x"}\n' + '{"a": "7"}\n' * 100)
    assert_array_equal(table.numbers("a")[[0, 100, 200]], [1, 0.5, 7])
    assert values(table, "b")[99:102] == [None, "x", None]
    assert table.locate(200) == "t.csv, line 201"


def test_broken_json_names_its_line():
    assert "line 2: this is not JSON Lines" in refusal(read, '{"a": 1}\n{"a": ')
    assert "line 1: this is not JSON Lines" in refusal(read, '[{"a": 1},\n{"a": 2}]')
    assert "line 1: this is not JSON Lines" in refusal(read, '# run 3\n{"a": 1, "b": 2}')


def book(**sheets):
    made = openpyxl.Workbook()
    made.remove(made.active)
    for title, rows in sheets.items():
        sheet = made.create_sheet(title)
        for row in rows:
            sheet.append(row)
    made.save("t.xlsx")
    return "t.xlsx"


def test_a_sheet_keeps_its_cells_and_row_numbers():
    rows = [
        [],
        [None, "Results"],
        [None, "label", "site", "when", "x"],
        [None, True, "007", datetime(2024, 1, 31), 1.234],
        [],
        [None, False, "two\nlines", datetime(2024, 2, 1, 9, 30), 2.0],
        [None, False, 7, None, "oops"],
    ]
    table = opened(book(data=rows)).read()
    assert contents(table) == {
        "label": ["true", "false", "false"],
        "site": ["007", "two\nlines", "7"],
        "when": ["2024-01-31", "2024-02-01 09:30:00", None],
        "x": ["1.234", "2", "oops"],
    }
    assert "t.xlsx, row 7: column 'x' holds 'oops'" in refusal(table.numbers, "x")


def test_the_sheet_is_the_one_with_the_columns_or_must_be_named():
    path = book(notes=[["about"]], May=[["a", "site"], [1, 2]], June=[["a", "b"], [3, 4]], blank=[])
    source = opened(path, by="site")
    assert (source.names, source.notes) == (("a", "site"), ["Read the sheet 'May' of t.xlsx."])
    assert "several sheets: 'May', 'June'" in refusal(opened, path, by="a")
    assert opened(path, sheet="june").names == opened(path, sheet=3).names == ("a", "b")
    assert "Did you mean 'June'?" in refusal(opened, path, sheet="Jun")
    assert "is empty" in refusal(opened, path, sheet="blank")


def test_a_cell_merged_down_counts_for_each_of_its_rows():
    frame = pd.DataFrame({"site": list("aab"), "id": [1, 2, 3], "y": [0, 1, 0]})
    frame.set_index(["site", "id"]).to_excel("t.xlsx", startrow=1, startcol=2)
    assert values(opened("t.xlsx").read(), "site") == ["a", "a", "b"]


def test_workbooks_past_a_limit_are_refused_unread(monkeypatch):
    path = book(data=[["a", "b"], [1, 2]])
    made = openpyxl.load_workbook(path)
    made.active["XFD1048576"] = "stray"
    made.save("far.xlsx")
    assert "reaches XFD1048576" in refusal(opened, "far.xlsx")
    monkeypatch.setattr(workbook, "MAX_WORKBOOK_BYTES", 1000)
    assert "unpacks to" in refusal(opened, path)


def test_other_files_say_what_they_are():
    with zipfile.ZipFile("t.zip", "w") as archive:
        archive.writestr("t.csv", "a,b\n1,2\n")
    assert "Unpack it" in refusal(opened, "t.zip")
    assert "is an xz archive" in refusal(read, lzma.compress(b"a,b\n1,2\n"))
    assert "is a pickle" in refusal(read, pickle.dumps([1]))
    assert "cut short" in refusal(read, Path(book(data=[["a"], [1]])).read_bytes()[:-100])


@pytest.mark.parametrize("name", ["rows.csv", "rows.parquet"])
def test_written_rows_read_back_the_same(name):
    rows = pa.table(
        {
            "text": ["007", 'NA, "x"\ny'],
            "kind": pa.array(["=1+1", None]).dictionary_encode(),
            "number": [0.1, None],
            "when": [datetime(2024, 1, 31, 9), None],
            "p": LISTS,
        }
    )
    write_rows(rows, name)
    before, after = opened(rows).read(), opened(name).read()
    for column in rows.column_names[:-1]:
        assert values(after, column) == values(before, column)
    assert_array_equal(after.matrix("p"), before.matrix("p"))


def test_a_write_that_fails_leaves_the_old_file():
    saved("old", "rows.csv")
    assert "Parquet" in refusal(write_rows, pa.table({"a": [[[1]]]}), "rows.csv")
    assert [path.read_text() for path in Path().iterdir()] == ["old"]
    assert ".csv or .parquet" in refusal(write_rows, pa.table({"a": [1]}), "rows.txt")


def test_reading_and_writing_files_never_import_pandas():
    rows = pa.table({"x": [0.5, None], "g": ["a", " b"], "t": ["13/01/2024"] * 2, "p": LISTS})
    write_rows(rows, "t.parquet")
    saved("title\nx;g;t;p\n0,5;a;13/01/2024;[1, 2]\n;;;\n?; b;;[3, 4]\n")
    saved('{"x": 1, "g": "a", "t": "2024-01-01", "p": [1, 2]}\n', "t.jsonl")
    book(data=[["x", "g", "t", "p"], [1, "a", date(2024, 1, 1), "[1, 2]"]])
    script = """
import sys
import pyarrow as pa
from shiftaudit.options.reading import ReadOptions
from shiftaudit.tables.source import open_source
from shiftaudit.tables.writing import write_rows

files = ["t.parquet", "t.csv", "t.jsonl", "t.xlsx"]
options = ReadOptions(files, na=["?", "-1"], relabel="g: a -> c", where="g != z", file_column="f")
table = open_source(options).read()
table.numbers("x"), table.categories("g"), table.times("t"), table.matrix("p")
[table.kind(name) for name in table.names]
for name in ("o.csv", "o.parquet"):
    write_rows(pa.Table.from_arrays([table.arrow(n) for n in table.names], table.names), name)
assert "pandas" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
