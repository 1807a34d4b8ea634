"""The JSON Schema of reports, made from the result types. Run this module to print it."""

import json
from typing import Any

import msgspec

from shiftaudit.api.registry import COMMANDS
from shiftaudit.api.saved import result_type
from shiftaudit.results.record import SCHEMA_VERSION, Record


def json_schema() -> dict[str, Any]:
    types = [Record[Any], *map(result_type, COMMANDS)]
    (reference, *results), definitions = msgspec.json.schema_components(types)
    envelope = definitions.pop(reference["$ref"].rpartition("/")[2])
    envelope["properties"]["schema"] = {"const": SCHEMA_VERSION}
    envelope["properties"]["command"] = {"enum": list(COMMANDS)}
    definitions["Combined"]["properties"]["reports"]["items"] = {"$ref": "#"}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **envelope,
        "title": "shiftaudit report",
        "allOf": [
            {
                "if": {"properties": {"command": {"const": command}}},
                "then": {"properties": {"result": result}},
            }
            for command, result in zip(COMMANDS, results, strict=True)
        ],
        "$defs": dict(sorted(definitions.items())),
    }


if __name__ == "__main__":
    print(json.dumps(json_schema(), indent=2))
