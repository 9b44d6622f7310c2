"""The published JSON Schema of the report, made strict: a key that it lacks is an error."""

import functools
import json
from typing import Any

import jsonschema

from testbed import SOURCE


def forbid_unknown_keys(schema: dict[str, Any]) -> dict[str, Any]:
    return {"additionalProperties": False, **schema} if "required" in schema and "type" in schema \
        else schema


@functools.cache
def validator() -> Any:
    text = (SOURCE / "data/report.schema.json").read_text()
    jsonschema.Draft202012Validator.check_schema(json.loads(text))
    return jsonschema.Draft202012Validator(json.loads(text, object_hook=forbid_unknown_keys))


def validate(report: object) -> None:
    validator().validate(report)
