"""Options that mend or filter a table, stacks of files, discovery and shared reads."""

import random
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from pyarrow import parquet

from shiftaudit.options.groups import GroupsOptions
from shiftaudit.tables.discovery import find_table
from shiftaudit.tables.readers import sharing
from shiftaudit.tables.readers.delimited import DelimitedReader
from shiftaudit.tables.source import open_source
from shiftaudit.tables.stack import stack_tables
from shiftaudit.tables.where import MISSING, PRESENT, Condition, parse_rule, print_rule
from tests.tables.helpers import column, contents, opened, read, refusal, saved, streamed, values


def test_missing_marks_match_by_value():
    table = column("-200", "-200,0", " ? ", "-2.000e+02", "-200,5", na=["?", "-200"])
    assert_array_equal(table.numbers("x"), [np.nan] * 4 + [-200.5])


def test_a_mark_for_one_column_leaves_the_others():
    typed = pa.table({"chol": pa.array([0.1, 2], pa.float32()), "age": [0.1, 2]})
    for data in (saved("chol,age\n0.10,0.1\n2,2\n"), typed):
        table = opened(data, na="CHOL=0.1").read()
        assert contents(table) == {"chol": [None, "2"], "age": ["0.1", "2"]}
    assert "Did you mean 'chol'?" in refusal(opened, "t.csv", na="chl=0")


def test_a_second_table_may_lack_the_column_of_a_mark():
    source = open_source(GroupsOptions(na="label=-1"), [saved("a,b\n1,2\n")])
    assert source.notes == ["--na leaves t.csv as it is: it has no column 'label'."]


@pytest.mark.parametrize(
    "rules",
    [
        [">50K. -> >50K", "<=50K.-><=50K"],
        [">50K.=>50K", "<=50K.=<=50K"],
        [">50K. => >50K", "<=50K.=><=50K"],
    ],
)
def test_relabel_respells_labels_and_predictions_only(rules):
    table = read("income,pred,note\n>50K.,<=50K.,>50K.\n", label="income", relabel=rules)
    assert contents(table) == {"income": [">50K"], "pred": ["<=50K"], "note": [">50K."]}


def test_relabel_can_swap_match_by_value_and_name_a_column():
    table = read("y,site\n1.0,N\n0,S\n", relabel=["1->0", "0->1", "site: N -> north"])
    assert contents(table) == {"y": ["0", "1"], "site": ["north", "S"]}
    assert "OLD -> NEW" in refusal(opened, "t.csv", relabel="yes")
    assert "--relabel" in refusal(read, "a,b\n1,2\n", relabel="1->0")


PEOPLE = """id,split,age,code,version,day,ok,region
0,test,17,007,1.1,2024-01-01,TRUE,NA
1,train,18.0,7,1.10,2024-02-01,false,EU
2, test,NA,7.0,1.9,,true,
3,a and b,40,8,1.1,2024-03-01 10:00,,EU
"""


@pytest.mark.parametrize(
    ("rule", "kept"),
    [
        ("split=test", [0, 2]),
        ("SPLIT == 'test' AND age<18", [0]),
        (["age>=18", "age <= 18"], [1]),
        ("age=18", [1]),
        ("age != 18", [0, 2, 3]),
        ("age is missing", [2]),
        ("region is missing", [2]),
        ("region is not missing and region=NA", [0]),
        ("code=007", [0]),
        ("code=7", [1, 2]),
        ("version=1.1", [0, 3]),
        ("version=1.10", [1]),
        ("day>2024-01-15", [1, 3]),
        ("ok=True", [0, 2]),
        ('split="a and b"', [3]),
    ],
)
def test_where(rule, kept):
    table = opened(saved(PEOPLE), where=rule).read(["id"])
    assert_array_equal(table.numbers("id"), kept)
    assert (table.names, table.filtered) == (("id",), 4 - len(kept))
    assert table.locate(len(kept) - 1) == f"t.csv, line {kept[-1] + 2}"


def test_where_on_typed_columns_and_labels_that_hold_signs():
    data = pa.table({"x": pa.array([0.1, 0.2], pa.float32()), "y": [">50K", "<=50K"]})
    for rule in ("x=0.1", "x<=0.1", "y=>50K", "y != <=50K"):
        assert values(opened(data, where=rule).read(), "x") == ["0.1"]


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("split", "Cannot read --where"),
        ("split=", "Cannot read --where"),
        ("split=test or split=train", "Cannot read --where"),
        ("split=test & age>3", "Cannot read --where"),
        ("split=test and", "Cannot read --where"),
        ("3<age<18", "Cannot read --where"),
        ("splt=test", "Did you mean 'split'?"),
        ("split>test", "takes a number or a date"),
        ("split=tset", "Column 'split' holds 'a and b', 'test', 'train'"),
    ],
)
def test_a_rule_that_cannot_be_meant_is_refused(rule, message):
    assert message in refusal(read, PEOPLE, where=rule)


def test_any_printed_rule_parses_back():
    rng = random.Random(0)
    pieces = [*"'\"`=<>!,&|\\\n é", " and ", " or ", " is missing", "a", "1", "and"]

    def text():
        return "".join(rng.choices(pieces, k=rng.randrange(4)))

    for _ in range(3000):
        operators = rng.choices(["=", "!=", "<", "<=", ">", ">=", MISSING, PRESENT], k=2)
        rule = [Condition(text(), op, "" if "is" in op else text()) for op in operators]
        assert parse_rule(print_rule(rule)) == rule
    assert str(Condition("Age (day)", ">=", "28")) == "Age (day) >= 28"


def test_a_filter_keeps_the_same_rows_in_parts(small_parts):
    text = "n,x\n" + "".join(f"{n},NA\n" for n in range(200)) + "200,5\n"
    assert len(streamed(opened(saved(text), where="x is missing"), "n")) == 200
    assert len(streamed(opened(saved(text + "201,EU\n"), where="x is missing"), "n")) == 0


def test_stacked_files_may_differ_in_format_order_case_and_decimal_mark():
    parquet.write_table(pa.table({"g": [1.0], "x": [1.234], "extra": [0]}), "south.parquet")
    files = [saved("x;g\n1,234;1\n0,5;2\n", "north.csv.gz"), "south.parquet"]
    source = opened([*files, saved('G,X\n2,"1,234"\n2,0.5\n', "west.csv")], file_column="site")
    table = source.read()
    assert_array_equal(table.numbers("x"), [1.234, 0.5, 1.234, 1234, 0.5])
    assert values(table, "g") == ["1", "2", "1", "2", "2"]
    assert values(table, "site") == ["north", "north", "south", "west", "west"]
    assert_array_equal(table.files().codes, [0, 0, 1, 2, 2])
    shuffled = table.take(np.array([3, 0, 2]))
    assert_array_equal(shuffled.numbers("x"), [1234, 1.234, 1.234])
    assert shuffled.locate(0) == "west.csv, line 2"
    assert source.notes == ["Left out, as some of the files lack them: 'extra'."]
    assert "north.csv.gz has no column 'extra'" in refusal(source.resolve, "extra", "--by")


def test_files_of_one_name_go_by_their_folders():
    files = [saved("a,b\n1,2\n", f"{folder}/preds.csv") for folder in ("may", "june")]
    assert values(opened(files, file_column="run").read(), "run") == ["may", "june"]
    assert "already has a column 'a'" in refusal(opened, files, file_column="a")
    assert "given twice" in refusal(opened, [files[0], f"./{files[0]}"])


def test_a_folder_of_parts():
    for name, cells in {"site=a%20b/10": [2.5], "site=a%20b/9": [1], "site=c/0": [None]}.items():
        parquet.write_table(pa.table({"x": cells}), saved("", f"parts/{name}.parquet"))
    saved("", "parts/_SUCCESS"), saved("draft", "parts/_temporary/1.parquet")
    source = opened("parts")
    assert contents(source.read()) == {"x": ["1", "2.5", None], "site": ["a b", "a b", "c"]}
    assert len(list(source.parts(["x"]))) == 1
    Path("none").mkdir()
    assert "holds no Parquet parts" in refusal(opened, "none")


def test_tables_read_apart_stack():
    before = opened(saved("g;y\n0;1\n2,5;0\n"), where="y=0").read()
    table = stack_tables([before, opened(pa.table({"g": [2.5, 3]})).read()])
    assert contents(table) == {"g": ["2.5", "2.5", "3"], "y": ["0", None, None]}
    assert_array_equal(table.numbers("g"), [2.5, 2.5, 3])
    assert [table.locate(0), table.locate(2)] == ["t.csv, line 3", "the table, row 2"]


def test_discovery():
    assert "there is none" in refusal(find_table, GroupsOptions())
    saved("y,pred,site\n1,1,a\n", "preds.csv"), saved("a,b\n1,2\n", "other.csv")
    saved("site,n\na,1\n", "report.csv"), saved("damaged", "x.parquet")
    assert find_table(GroupsOptions(by="site,y")) == Path("preds.csv")
    assert find_table(GroupsOptions(by="site", output="report.csv")) == Path("preds.csv")
    assert "'preds.csv', 'report.csv'" in refusal(find_table, GroupsOptions(by="site"))
    assert "none of 'other.csv'" in refusal(find_table, GroupsOptions(by="device"))


@pytest.mark.parametrize(("budget", "decodes"), [(2**30, 1), (1, 4)])
def test_shared_reads_decode_a_file_once_if_it_fits(monkeypatch, budget, decodes):
    calls, blocks = [], DelimitedReader.blocks
    monkeypatch.setattr(DelimitedReader, "blocks", lambda *a: calls.append(1) or blocks(*a))
    monkeypatch.setattr(sharing, "_KEPT_BYTES", budget)
    saved(PEOPLE)
    with sharing.shared_reads():
        assert opened("t.csv", by="split", where="split=test").read(["age"]).rows == 2
        assert_array_equal(streamed(opened("t.csv", na="id=0"), "id"), [np.nan, 1, 2, 3])
        assert_array_equal(opened("t.csv").read().numbers("id"), [0, 1, 2, 3])
    assert len(calls) == decodes
