"""Delimited text as people save it, and as it arrives damaged."""

import bz2
import csv
import gzip
import io
import os
import random
import threading

import pytest

from shiftaudit.tables import limits
from tests.tables.helpers import contents, opened, read, refusal, saved, values

CLEAN = {"truth": ["1", "0"], "guess": ["0.5", "1.5"], "site": ["NA", "서울"]}
BODY = "1,0.5,NA\n0,1.5,서울\n"
PLAIN = "truth,guess,site\n" + BODY
FORMS = {
    "plain": PLAIN,
    "no last line end": PLAIN.rstrip(),
    "semicolons and decimal commas": PLAIN.replace(",", ";").replace(".", ","),
    "tabs": PLAIN.replace(",", "\t"),
    "pipes": PLAIN.replace(",", "|"),
    "quoted decimal commas": 'truth,guess,site\n1,"0,5",NA\n0,"1,5",서울\n',
    "byte order mark": "\ufeff" + PLAIN,
    "CRLF": PLAIN.replace("\n", "\r\n"),
    "CR": PLAIN.replace("\n", "\r"),
    "CR CR LF": PLAIN.replace("\n", "\r\r\n"),
    "title": "Results\n\n" + PLAIN,
    "title with commas": "Results, run 3\n" + PLAIN,
    "padded title": "Results,,\nby line 2,,\n,,\n" + PLAIN,
    "title with commas over semicolons": "Results, run 3\n"
    + PLAIN.replace(",", ";").replace(".", ","),
    "Excel's separator line": "sep=;\n" + PLAIN.replace(",", ";"),
    "blank rows": "\ntruth,guess,site\n\n1,0.5,NA\n  \n\n0,1.5,서울\n\n",
    "rows of separators": 'truth,guess,site\n,,\n1,0.5,NA\n , ,\n"","",""\n,\n0,1.5,서울\n,,\n',
    "empty last columns": PLAIN.replace("\n", ",,\n"),
    "separators after the rows only": "truth,guess,site\n" + BODY.replace("\n", ",\n"),
    "separators after the header only": "truth,guess,site,,\n" + BODY,
    "separators after one row": "truth,guess,site\n1,0.5,NA\n0,1.5,서울,,\n",
    "spaces": PLAIN.replace(",", " , ").replace("\n", "\u00a0\n"),
    "spaces round quotes": 'truth, "guess" , "site"\n1, "0.5", "NA" \n0, 1.5, "서울"\n',
    "header again": "truth,guess,site\n1,0.5,NA\ntruth,guess,site\n0,1.5,서울\n",
    "a column twice": "truth,guess,site,truth\n1,0.5,NA,1\n0,1.5,서울, 0\n",
    "gzip": gzip.compress(PLAIN.encode()),
    "bzip2": bz2.compress(PLAIN.encode()),
}


@pytest.mark.parametrize("named", [{}, {"label": "truth", "by": "site"}])
@pytest.mark.parametrize("form", FORMS)
def test_each_form_reads_as_the_clean_file(form, named):
    assert contents(read(FORMS[form], **named)) == CLEAN


def test_named_columns_find_the_header_under_a_block_as_wide_as_the_table():
    source = opened(saved("model,v2,final\ndate,2024,draft\n" + PLAIN), label="truth")
    assert contents(source.read()) == CLEAN
    assert source.notes == ["Skipped 2 lines above the table in t.csv."]


def test_a_cell_that_reads_like_a_usual_name_is_not_the_header():
    table = read("answer,kind\nn,decoy\ny,target\ny,decoy\nn,target\n")
    assert (table.names, table.rows) == (("answer", "kind"), 4)


def test_a_row_of_totals_is_skipped_unless_total_is_a_value():
    source = opened(saved("site,y\na,1\nb,2\nTotal,3\n,\n"))
    assert values(source.read(), "site") == ["a", "b"]
    assert source.notes == ["Skipped the row of totals at the foot of t.csv."]
    assert read("loss,y\ntotal,1\npartial,2\ntotal,3\n").rows == 3


def test_decimal_commas_do_not_pass_for_the_separator_under_names():
    assert values(read("a;0,5;1,5\nb;2,5;3,5\n", names="g,y,p"), "p") == ["1.5", "3.5"]


def test_a_header_of_numbers_keeps_a_row_that_equals_it():
    assert read("0,1\n0,1\n1,1\n").rows == 2


def test_an_unnamed_column_with_values_is_kept():
    assert read(",a,b,\n0,x,y,z\n").names == ("column 1", "a", "b", "column 4")


def test_letter_case_is_ignored_unless_it_tells_columns_apart():
    source = opened(saved("Site,age,AGE\na,1,2\n"))
    assert (source.find("SITE"), source.find("AGE"), source.find("Age")) == ("Site", "AGE", None)
    assert "'age', 'AGE'" in refusal(source.resolve, "Age", "--by")


def test_a_name_with_a_comma_wins_over_the_split():
    source = opened(saved('a,b,"a,b",c\n1,2,3,4\n'))
    assert source.resolve_list("a,b", "--by") == ["a,b"]
    assert source.resolve_list("b, a", "--by") == ["b", "a"]
    assert source.resolve_list("c,a,b", "--by") == ["c", "a,b"]


@pytest.mark.parametrize("name", ["run[1].csv", "run*.csv", "my run.csv", "~run.csv"])
def test_a_file_name_is_no_pattern(name):
    saved("a,b\nwrong,file\n", "run1.csv")
    assert contents(opened(saved(PLAIN, name)).read()) == CLEAN


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_can_be_read_twice():
    os.mkfifo("pipe")
    threading.Thread(target=saved, args=(PLAIN, "pipe"), daemon=True).start()
    source = opened("pipe")
    assert contents(source.read()) == contents(source.read()) == CLEAN


@pytest.mark.parametrize(
    "above", ["", "|1x3 notes\n", "Results,,\n", "A,B,C\n", "truth,guess,site\n"]
)
def test_names_read_a_file_without_a_header(above):
    source = opened(saved(above + BODY), names="truth,guess,site")
    assert contents(source.read()) == CLEAN
    assert len(source.notes) == bool(above)


@pytest.mark.parametrize("encoding", ["utf-16", "cp949", "utf-8-sig"])
def test_another_encoding_needs_only_its_name(encoding):
    assert contents(read(PLAIN.encode(encoding), encoding=encoding)) == CLEAN


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (b"a,b\n1,x\n2,caf\xe9\n", {}, "line 3: this is not text in the UTF-8"),
        (PLAIN.encode("utf-16"), {}, "--encoding"),
        (PLAIN.encode("utf-16-le"), {}, "--encoding"),
        (PLAIN, {"encoding": "ascii"}, "line 3: this is not text in the ascii"),
        (PLAIN, {"encoding": "klingon"}, "the name of an encoding"),
        ("a,b,c\n1,2,3\n4,5\n6,7,8\n", {}, "line 3: the row has 2 cells, but there are 3"),
        ("a,b\n1,2\n\n3,4,5\n6,7\n", {}, "line 4: the row has 3 cells"),
        ("a,b\n1,2,\n3,4,5\n6,7,\n", {}, "line 3: the row has 3 cells"),
        ("a,b,c\n1,2,3\n4,", {}, "may be cut short"),
        ('a,b\n1,x\n2,"y\n3,z\n', {}, "line 3: a quote opens here"),
        ('a,b\n1,"x\n2,"y"\n3,"z"\n', {}, "line 2: a quote opens here"),
        ('a,b\n1,"x\n2,"y\n3,z\n', {}, "line 2: a quote opens here"),
        ('a,"b\n1,x\n', {}, "line 1: a quote opens here"),
        ("a,a\n1,1\n2,3\n", {}, "line 3: there are two columns named 'a'"),
        ("", {}, "is empty"),
        ("\ufeff\n \n", {}, "is empty"),
        ("a,b\n,\n", {}, "no rows"),
        (gzip.compress(PLAIN.encode(), mtime=0)[:-12], {}, "cut short"),
        (BODY, {"names": "a,b"}, "--names gives 2 names, but the rows of t.csv have 3"),
        ("1,2\n" + BODY, {"names": "a,b,c"}, "line 1: the row has 2 cells"),
        (PLAIN, {"decimal": ";"}, "--decimal takes '.' or ','"),
        (PLAIN, {"sheet": "1"}, "--sheet is for xlsx files"),
    ],
)
def test_damage_is_refused_with_its_place(content, options, message):
    assert message in refusal(read, content, **options)


def test_an_absent_column_or_file_suggests_the_nearest():
    assert "Did you mean 'site'?" in refusal(opened(saved(PLAIN)).resolve, "sight", "--by")
    assert "--names" in refusal(opened(saved(BODY)).resolve, "site", "--by")
    assert "Did you mean 't.csv'?" in refusal(opened, "tt.csv")


def test_an_inch_sign_is_not_a_quote():
    assert values(read('a,b\n1,5" disk\n2,"x"\n3,3" disk\n'), "b") == ['5" disk', "x", '3" disk']


@pytest.mark.parametrize("seed", range(12))
def test_awkward_cells_and_their_lines_survive_any_cut(seed, small_parts):
    rng = random.Random(seed)
    delimiter, line_end = rng.choice(",;\t|"), rng.choice(["\n", "\r\n"])
    text, cells, lines = io.StringIO(), [], []
    quoting = rng.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL])
    writer = csv.writer(text, delimiter=delimiter, lineterminator=line_end, quoting=quoting)
    writer.writerow(["id", "label", "note"])
    for row in range(150):
        if rng.random() < 0.05:
            writer.writerow([""] * rng.choice([0, 3]))
        cells.append("<" + "".join(rng.choices(['"', "\n", "é", " ", "x", *",;\t|"], k=6)) + ">")
        lines.append(text.getvalue().count("\n") + 1)
        writer.writerow([row, "a", cells[-1]])
    table = read(text.getvalue())
    assert len(table.spans) > 5
    assert values(table, "note") == cells
    for row in rng.sample(range(150), 5):
        assert table.locate(row) == f"t.csv, line {lines[row]}"


def test_faults_far_down_name_their_own_line():
    rows = ("a,b\n" + "1,text\n" * 400_000).encode()
    for fault in (b"2\n", b"2,caf\xe9\n", b'2,"open\n'):
        assert "line 400002:" in refusal(read, rows + fault + b"3,x\n")


def test_limits_are_refused_before_the_file_is_parsed():
    wide = ",".join(["c"] * (limits.MAX_COLUMNS + 1))
    assert "the limit is 50,000" in refusal(read, f"{wide}\n{wide}\n")
    long = "x" * (limits.MAX_ROW_BYTES * 2)
    assert "line 3: the row is longer" in refusal(read, f"a,b\n1,2\n3,{long}\n4,5\n")
    assert "line 1: the row is longer" in refusal(read, long)


def test_a_long_cell_under_the_limit_is_read():
    assert len(values(read(f'a,b\n1,"{"x" * 500_000}"\n,\n2,y\n'), "b")[0]) == 500_000
