"""What cells mean as numbers, times and categories."""

import numpy as np
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from shiftaudit.tables.arrays import from_numpy, text_array, to_numpy
from shiftaudit.tables.categories import natural_order, spell
from tests.tables.helpers import column, opened, read, refusal, saved, streamed, values

NAN = np.nan


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1", " .7 ", "-2e-3", "+4", "", "inf"], [1, 0.7, -0.002, 4, NAN, np.inf]),
        (["1", "NA", "nan", "NULL", "None", "#N/A"], [1, NAN, NAN, NAN, NAN, NAN]),
        (["2,5", "1,234", "-0,125", "1,5E-3"], [2.5, 1.234, -0.125, 0.0015]),
        (["1,234", "2.5"], [1234, 2.5]),
        (["1,234", "1,234,567"], [1234, 1234567]),
        (["1.234", "1.234,5"], [1234, 1234.5]),
        (["1.234", "5.678"], [1.234, 5.678]),
        (["1 234,5", "1'234.5", "−3"], [1234.5, 1234.5, -3]),
        (["85%", "12,5 %"], [0.85, 0.125]),
        (["$1,200.50", "-$3", "4 €"], [1200.5, -3, 4]),
        (["(2.5)", "2.5-", "($1,200.5)", "(50%)"], [-2.5, -2.5, -1200.5, -0.5]),
        (["TRUE", "false"], [1, 0]),
    ],
)
def test_numbers(cells, expected):
    assert_array_equal(column(*cells).numbers("x"), expected)


def test_a_number_with_two_readings_is_refused_until_the_mark_is_given():
    message = refusal(column("7", "1,234").numbers, "x")
    assert "t.csv, line 3: column 'x' holds '1,234', which may be 1234 or 1.234" in message
    assert_array_equal(column("1,234", decimal=",").numbers("x"), [1.234])
    assert_array_equal(column("1,234", decimal=".").numbers("x"), [1234])
    assert_array_equal(column("1.234", decimal=",").numbers("x"), [1234])


def test_other_columns_settle_a_decimal_comma_but_never_make_thousands():
    table = read("a;b;c\n0,5;1,234;1.234\n")
    assert_array_equal(table.numbers("b"), [1.234])
    assert "--decimal" in refusal(table.numbers, "c")
    assert "--decimal" in refusal(read('a,b\n0.5,"1,234"\n').numbers, "b")


@pytest.mark.parametrize(
    ("early", "late", "expected"),
    [
        ("1", "0.847", [1, 0.847]),
        ("1,234", "0,5", [1.234, 0.5]),
        ("1,234", "0.5", [1234, 0.5]),
        ("1.234", "1.234,5", [1234, 1234.5]),
        ("1.234", "7", [1.234, 7]),
    ],
)
def test_a_late_cell_decides_for_the_early_parts_too(early, late, expected):
    source = opened(saved("n;x\n" + f"1;{early}\n" * 300_000 + f"1;{late}\n"))
    assert len(list(source.parts(["x"]))) > 1
    whole = source.read().numbers("x")
    assert_array_equal(whole[[0, -1]], expected)
    assert_array_equal(streamed(source, "x"), whole)


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (["1", "2.5", "NA", ""], "number"),
        (["2,5", "3"], "number"),
        (["", ""], "number"),
        (["007", "12"], "text"),
        (["EU", "NA"], "text"),
        (["1", "a", "b", "c"], "text"),
        (["1", "2", "3", "4", "5", "A/5", "PC 1", "C.A. 2", "W 3"], "text"),
        (["1.10.12", "1.11.10"], "text"),
        (["TRUE", "False", ""], "boolean"),
        (["2024-01-31", "2024-02-01 10:00"], "time"),
        (["[0.1, 0.9]", "[1 0]"], "list"),
    ],
)
def test_kinds(cells, kind):
    assert column(*cells).kind("x") == kind


@pytest.mark.parametrize(
    "cells",
    [
        ["1.5", "2", "oops", "4"],
        ["1.5", "2.5", "<0.5", "<0.1", ">9", "n.d.", "3.5", "4.5", "5.5"],
        ["1", "2", *["?"] * 30, *map(str, range(20))],
    ],
)
def test_a_stray_word_does_not_turn_numbers_into_text(cells):
    for ask in ("kind", "numbers"):
        message = refusal(getattr(column(*cells), ask), "x")
        assert f"line 4: column 'x' holds '{cells[2]}'" in message
        assert f"--na '{cells[2]}'" in message
    assert (
        column(*cells, na=[cell for cell in cells if not cell[0].isdigit()]).kind("x") == "number"
    )
    assert column(*cells, as_text="x").kind("x") == "text"


@pytest.mark.parametrize(
    ("raw", "spelt"),
    [
        (["25.0", "25", ".7", "-0.0", "1e-07", "+1"], ["25", "25", "0.7", "0", "1e-07", "1"]),
        (["25,5", "3,0", "1,250"], ["25.5", "3", "1.25"]),
        (["0.50", "0.25", "1.00"], ["0.5", "0.25", "1"]),
        (["0.10000000000000001", "0.5"], ["0.1", "0.5"]),
        (["TRUE", "False", None], ["true", "false", None]),
        (["1.0", "?"], ["1", "?"]),
        (["1e+20", "12345678901234567891.0"], ["1" + "0" * 20, "12345678901234567891"]),
        (["2024-01-31T00:00:00", "2024-01-31T10:00+00:00"], ["2024-01-31", "2024-01-31 10:00:00Z"]),
        (["e\u0301"], ["é"]),
        (["007", "7", "NA", "None", "1E5"], None),
        (["1.1", "1.10", "2.0"], None),
        (["1.9", "1.10"], None),
        (["1.0", "1.0.1"], None),
        (["1,234"], None),
        (["12345678901234567890", "12345678901234567891"], None),
    ],
)
def test_spelling(raw, spelt):
    assert spell(raw) == (spelt or raw)


@pytest.mark.parametrize(
    "ordered", [["-2", "0.5", "9", "10", "a2", "A10", "b", None], ["1.1", "1.9", "1.10"]]
)
def test_natural_order(ordered):
    assert natural_order(ordered[::-1]) == list(range(len(ordered)))[::-1]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["2024-01-31", "", "NA"], ["2024-01-31", "NaT", "NaT"]),
        (["2024-01-31T10:00:00+02:00", "2024-01-31 10:00"], ["2024-01-31T08", "2024-01-31T10"]),
        (["01/02/2024", "13/02/2024 18.30.00"], ["2024-02-01", "2024-02-13T18:30"]),
        (["1/2/24 12:05 AM", "1/13/24 1:05 pm"], ["2024-01-02T00:05", "2024-01-13T13:05"]),
        (["31.01.2024", "2024/2/1", "20240202"], ["2024-01-31", "2024-02-01", "2024-02-02"]),
        (["5-Jan-24", "March 2, 2024", "2024-04"], ["2024-01-05", "2024-03-02", "2024-04-01"]),
        (["2024-01-31 10:00:00.123456789"], ["2024-01-31T10:00:00.123457"]),
    ],
)
def test_times(cells, expected):
    assert_array_equal(column(*cells).times("x"), np.array(expected, "datetime64[us]"))


def test_a_date_with_two_readings_is_refused_until_its_form_is_given():
    message = refusal(column("01/01/2024", "01/02/2024").times, "x")
    assert "line 3: column 'x' holds '01/02/2024'" in message
    assert "--date-format" in message
    assert column("01/02/2024", date_format="%m/%d/%Y").times("x") == np.datetime64("2024-01-02")
    assert "both kinds" in refusal(column("13/02/2024", "02/13/2024").times, "x")
    assert "does not fit" in refusal(column("2024", date_format="%d/%m").times, "x")


@pytest.mark.parametrize("cell", ["2024-02-30", "2024-01-01 25:00", "soon"])
def test_what_is_no_date_is_refused(cell):
    assert f"line 3: column 'x' holds '{cell}'" in refusal(column("2024-01-01", cell).times, "x")


def test_a_late_date_settles_the_early_parts(small_parts):
    source = opened(saved("n,x\n" + "1,01/02/2024\n" * 200 + "1,01/13/2024\n"))
    assert streamed(source, "x", "times")[0] == np.datetime64("2024-01-02")


@pytest.mark.parametrize(
    ("form", "count"), [("unix", 1706702400), ("unix-ms", 1706702400000), ("excel", 45322.5)]
)
def test_times_as_counts(form, count):
    expected = np.array(["2024-01-31T12", "NaT"], "datetime64[us]")
    assert_array_equal(column(count, "", date_format=form).times("x"), expected)
    assert "too large" in refusal(column(1e18, date_format=form).times, "x")


def test_a_date_and_an_hour_join():
    table = opened(saved("day,hour\n2024-01-31,7\n")).read(["day,hour"])
    assert table.times("day,hour") == np.datetime64("2024-01-31T07")


def test_lists_written_as_text():
    assert_array_equal(
        column("[0.1, 0.9]", "", "[1 0 ]").matrix("x"), [[0.1, 0.9], [NAN] * 2, [1, 0]]
    )
    assert "line 3: column 'x' holds a list of 1" in refusal(column("[1, 2]", "[3]").matrix, "x")
    assert "line 3" in refusal(column("[1, 2]", "[3, x]").matrix, "x")


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize(
    "kind", ["int8", "uint64", "int64", "float32", "float64", "bool", "string"]
)
def test_codes_lead_back_to_the_values(kind, seed):
    rng = np.random.default_rng(seed)
    pool = {
        "int8": [-128, -3, 0, 127],
        "uint64": [0, 5, 2**64 - 1],
        "int64": [7, 9, 300, -(2**63)],
        "bool": [True, False],
        "string": ["a", "c", " ", "é", " a"],
    }.get(kind, [1.0, 3.0, 0.5, NAN, np.inf])
    pool = [*pool[: rng.integers(1, 6)], *[None] * (seed % 2)]
    cells = [pool[index] for index in rng.integers(len(pool), size=500)]
    array = pa.array([None, *cells], kind)[1:]
    table = opened(pa.table({"x": pa.chunked_array([array[:99], array[99:]])})).read()
    codes, texts = table.encode("x")

    def text(cell):
        missing = cell is None or cell != cell
        return None if missing else str(cell).lower().strip().removesuffix(".0") or None

    assert codes.dtype == np.int32
    assert sorted(texts.to_pylist(), key=str) == sorted(set(map(text, cells)), key=str)
    assert texts.take(codes).to_pylist() == list(map(text, cells))


def test_group_values_that_differ_by_case_stay_apart():
    assert values(column("north", "North", " north "), "x") == ["north", "North", "north"]


def test_conversions_agree_with_pyarrow_on_slices():
    rng = np.random.default_rng(0)
    gaps = rng.random(50) < 0.3
    for original in (rng.random(50), rng.integers(9, size=50), rng.random(50) < 0.5):
        array = from_numpy(original, gaps)
        assert array.equals(pa.array(original, mask=gaps))
        assert_array_equal(to_numpy(array[11:], NAN), np.where(gaps, NAN, original)[11:])
    assert text_array(["é", None, ""]).equals(pa.array(["é", None, ""]))
