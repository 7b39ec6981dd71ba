"""Holds the fake GitHub to GitHub's own description of its API, where a copy is at hand.

The fake leaves out what Landdesk does not read. Every field that it does send must be in the
description, with that type and, for an enumeration, that value.
"""

import json
import re
from functools import cache
from pathlib import Path

SPEC = Path(__file__).parents[3] / "shared/specs/github-openapi-subset.json"
_TYPES = {"object": dict, "array": list, "string": str, "integer": int, "boolean": bool}


@cache
def _spec():
    return json.loads(SPEC.read_text())


def _resolved(part):
    if "$ref" not in part:
        return part
    _, _, section, name = part["$ref"].split("/")
    return _spec()["components"][section][name]


def departures(request, answer):
    """None when the description has no schema for this answer."""
    for route, methods in _spec()["paths"].items():
        if re.fullmatch("/api/v3" + re.sub(r"\{\w+\}", "[^/]+", route), request.path):
            response = methods[request.method.lower()]["responses"].get(str(answer.status), {})
            if content := _resolved(response).get("content"):
                return list(_departures(answer.body, content["application/json"]["schema"], route))
    return None


def _departures(value, schema, place):
    schema = _resolved(schema)
    if value is None:
        if not schema.get("nullable"):
            yield f"{place} may not be null"
    elif not isinstance(value, _TYPES[schema["type"]]) or value not in schema.get("enum", [value]):
        yield f"{place} may not be {value!r}"
    elif isinstance(value, list):
        for item in value:
            yield from _departures(item, schema["items"], place)
    elif isinstance(value, dict):
        for key, item in value.items():
            if key in schema["properties"]:
                yield from _departures(item, schema["properties"][key], f"{place}.{key}")
            else:
                yield f"{place} has no {key}"
