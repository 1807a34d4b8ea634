"""What every command's JSON promises: a schema, and that it opens again, now and later."""

import json

import pytest
from jsonschema import Draft202012Validator

import shiftaudit
from shiftaudit.api.registry import COMMANDS
from shiftaudit.api.schema import json_schema
from shiftaudit.render.formats import EXTENSIONS
from tests.check.examples import EXAMPLES, STORED
from tests.conftest import ROOT

every_command = pytest.mark.parametrize("command", COMMANDS)


@pytest.fixture(scope="module")
def published():
    return json.loads((ROOT / "docs" / "report.schema.json").read_text(encoding="utf-8"))


def read_strictly(path):
    return json.loads(path.read_text(encoding="utf-8"), parse_constant=pytest.fail)


def test_the_published_schema_is_valid_and_up_to_date(published):
    def fields(schema):
        """How a schema is worded varies with msgspec's version; its fields do not."""
        records = [schema, *schema["$defs"].values()]
        return sorted((sorted(each["properties"]), sorted(each["required"])) for each in records)

    Draft202012Validator.check_schema(published)
    remedy = "Run: python -m shiftaudit.api.schema > docs/report.schema.json"
    assert fields(published) == fields(json_schema()), remedy


@every_command
def test_a_fresh_report_meets_the_schema_and_renders_the_same_once_saved(
    command, cli, published, tmp_path, monkeypatch
):
    monkeypatch.chdir(ROOT)
    kinds = (".json", *EXTENSIONS)
    fresh = cli(*EXAMPLES[command], *(f"--output={tmp_path}/fresh{kind}" for kind in kinds))
    assert (tmp_path / "fresh.json").exists(), fresh.err
    Draft202012Validator(published).validate(read_strictly(tmp_path / "fresh.json"))

    again = cli("report", tmp_path / "fresh.json", *(f"-o{tmp_path}/again{kind}" for kind in kinds))
    assert again.out == fresh.out
    for kind in kinds:
        assert (tmp_path / f"again{kind}").read_bytes() == (tmp_path / f"fresh{kind}").read_bytes()
    assert (tmp_path / "fresh.html").stat().st_size < 300_000
    assert len((tmp_path / "fresh.csv").read_bytes().splitlines()) > 1


@every_command
def test_a_stored_report_still_opens_and_loses_nothing(command, published):
    def holds(new, old):
        if isinstance(old, dict):
            return all(key in new and holds(new[key], value) for key, value in old.items())
        if isinstance(old, list):
            return len(new) == len(old) and all(map(holds, new, old))
        return new == old

    stored = read_strictly(STORED / f"{command}.json")
    Draft202012Validator(published).validate(stored)
    report = shiftaudit.report(STORED / f"{command}.json")
    assert holds(report.to_dict(), stored)
    assert f"shiftaudit {command}" in str(report)
    assert not report.to_frame().empty


def test_a_stored_report_still_serves_as_a_baseline(cli, sample_data):
    arguments = ["--by", "device", "--baseline", STORED / "groups.json", "--max-group-drop", 0.02]
    run = cli("groups", sample_data / "preds_before.parquet", *arguments, "--json")
    assert [gate["passed"] for gate in run.json["gates"]] == [True, True]


@every_command
def test_the_schema_refuses_a_result_that_is_not_the_commands(command, published):
    stored = read_strictly(STORED / f"{command}.json")
    assert not Draft202012Validator(published).is_valid(stored | {"result": {}})


def test_the_schema_reaches_into_the_reports_of_a_check(published):
    stored = read_strictly(STORED / "check.json")
    stored["result"]["reports"][0]["result"]["groups"][0]["n"] = "many"
    assert not Draft202012Validator(published).is_valid(stored)
