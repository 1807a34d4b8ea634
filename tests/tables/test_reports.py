"""Through the command line: one report from every form of a table, and no crash from any damage."""

import random
from pathlib import Path

import pytest

from tests.tables import forms
from tests.tables.helpers import saved

AUDIT = ["--by", "site,dose", "--metric", "accuracy", "--metric", "brier", "--json"]


def summary(run):
    assert run.code == 0, run.text
    return {
        (*group["key"].values(), name, end): score[end]
        for group in run.json["result"]["groups"]
        for name, score in group["metrics"].items()
        for end in ("value", "low", "high", "n_effective")
    }


@pytest.mark.parametrize("seed", range(12))
def test_every_form_of_a_table_gives_one_report(cli, seed):
    rng = random.Random(seed)
    rows = forms.random_rows(rng)
    clean = summary(cli("groups", *forms.as_json_lines(rows, rng), *AUDIT))
    for site, dose in {(row[0], row[1]) for row in rows}:
        right = [row[2] == row[3] for row in rows if row[:2] == [site, dose]]
        assert clean[site, f"{dose:g}", "accuracy", "value"] == pytest.approx(
            sum(right) / len(right)
        )
    for form in [
        *forms.SINGLE_FILES,
        forms.as_folder,
        forms.as_two_files,
        *[forms.as_delimited] * 7,
    ]:
        assert summary(cli("groups", *form(rows, rng), *AUDIT)) == pytest.approx(clean), form
    for form in rng.sample(forms.SINGLE_FILES, 2):
        path, *options = form(rows, rng)
        piped = cli("groups", "-", *options, *AUDIT, stdin=Path(path).read_bytes())
        assert summary(piped) == pytest.approx(clean), form


def mutated(content, rng):
    start = rng.randrange(len(content))
    end = start + rng.choice([1, 1, 4, 40])
    typed = rng.choice(
        [b'"', b",", b";", b"\n", b"\r", b"\0", b"-", b"e999", b"nan", b"[", b"{", b"x"]
    )
    return rng.choice(
        [
            content[:start],
            content[start:],
            content[:start] + content[end:],
            content[:end] + content[start:],
            content[:start] + typed + content[start:],
            content[:start] + typed + content[start + len(typed) :],
            content[:start] + rng.randbytes(end - start) + content[end:],
        ]
    )


@pytest.mark.parametrize("form", [*forms.SINGLE_FILES, forms.as_delimited])
def test_damaged_files_end_in_a_verdict_or_a_message(cli, form, request):
    rng = random.Random(request.node.name)
    codes = set()
    for _ in range(5):
        path, *options = form(forms.random_rows(rng, 12), rng)
        content = Path(path).read_bytes()
        for _ in range(12):
            saved(mutated(content, rng), path)
            run = cli("groups", path, *options, *AUDIT, "--fail-under", "0.3")
            assert run.code in (0, 1, 2), run.text
            assert "Traceback" not in run.err
            codes.add(run.code)
    assert 2 in codes


@pytest.mark.parametrize(
    ("truths", "guesses"),
    [("1 0", "1.0 0.0"), ("TRUE FALSE", "1 0"), ("Yes No", "yes no"), ("1,0 0,0", "true false")],
)
def test_labels_may_be_spelt_differently_in_the_two_columns(cli, truths, guesses):
    rows = "".join(f"{y};{p};a\n" for y, p in zip(truths.split(), guesses.split(), strict=True))
    run = cli("groups", saved("y;pred;g\n" + rows), "--by", "g", "--json")
    assert run.json["result"]["overall"]["metrics"]["accuracy"]["value"] == 1


@pytest.mark.parametrize(
    ("rows", "options", "words"),
    [
        ("1,0.5,1,a\n0,0.2,-1,a\n", ["--weight", "w"], ["line 3", "negative"]),
        ("1,0.5,1,a\n0,1.2,1,a\n", ["--metric", "brier", "--threshold", "0.5"], ["line 3", "1.2"]),
        ("1,0.5,1,a\n0,oops,1,a\n", [], ["line 3", "'oops'"]),
        ('1,"1,234",1,a\n0,"2,345",1,a\n', ["--threshold", "2"], ["line 2", "--decimal"]),
        ("".join(f"1,0.5,1,{n / 7}\n" for n in range(3000)), [], ["--bins"]),
    ],
    ids=["weight", "probability", "word", "thousands", "continuous"],
)
def test_values_that_cannot_play_their_role_are_refused(cli, rows, options, words):
    run = cli("groups", saved("y,score,w,g\n" + rows), "--by", "g", *options)
    assert run.code == 2
    assert all(word in run.text for word in words), run.text


def test_stacked_files_must_spell_their_labels_alike(cli):
    files = [
        saved(f"y,pred\n>50K{stop},>50K{stop}\n<=50K{stop},>50K{stop}\n", f"{name}.csv")
        for name, stop in {"train": "", "test": "."}.items()
    ]
    command = ["groups", *files, "--file-column", "part", "--by", "part"]
    refused = cli(*command)
    assert refused.code == 2
    assert "--relabel" in refused.text
    run = cli(*command, "--relabel", ">50K.=>50K", "--relabel", "<=50K. -> <=50K", "--json")
    assert [g["metrics"]["accuracy"]["value"] for g in run.json["result"]["groups"]] == [0.5, 0.5]


def test_groups_that_differ_only_by_case_stay_apart_with_a_note(cli):
    report = cli("groups", saved("y,pred,g\n1,1,north\n0,1,North\n"), "--by", "g", "--json").json
    assert len(report["result"]["groups"]) == 2
    assert any("'North'" in note for note in report["notes"])


def test_a_late_fraction_turns_classes_into_a_regression_as_it_would_at_the_top(cli):
    rows, late = "1,1,a\n2,1,b\n" * 150_000, "0.847,1,a\n"
    first, last = (
        cli("groups", saved("y,pred,g\n" + text), "--by", "g", "--json")
        for text in (late + rows, rows + late)
    )
    assert last.json["result"]["primary"] == "rmse"
    assert summary(last) == pytest.approx(summary(first), abs=1e-8)


@pytest.mark.parametrize(
    ("flag", "name", "content"),
    [
        ("--baseline", "main.json", '{"schema": 1, "comm'),
        ("--baseline", "main.json", b"\xff\xfe"),
        ("--config", "audit.toml", "[groups\nby ="),
        ("--config", "audit.toml", b"by = '\xe9'"),
    ],
)
def test_a_damaged_baseline_or_config_is_named(cli, flag, name, content):
    run = cli("groups", saved("y,pred,g\n1,1,a\n"), "--by", "g", flag, saved(content, name))
    assert run.code == 2
    assert name in run.text


def test_rows_with_every_feature_missing_are_counted(cli):
    rows = "".join(f"{n * 7 % 11},{n % 5},{n % 13 / 2},{'abc'[n % 3]}\n" for n in range(60))
    path = saved("u,v,y,site\n" + rows + "?,,1.5,a\n,?,2.5,b\n")
    notes = cli("logo", path, "--target", "site", "--na", "?", "--json").json["notes"]
    assert any("2 rows" in note and "missing" in note for note in notes), notes
