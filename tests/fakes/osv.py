"""OSV's API on loopback. Requests and answers are held to its schemas where those are at hand.

with FakeOSV() as osv:
    osv.add("PyPI", "flask", "GHSA-0001", "0", "2.3.2", aliases=["CVE-2023-1"])
"""

import json
from functools import cache
from pathlib import Path

from packaging.version import Version
from semver import Version as Semver

from tests.forges.loopback import Answer, Loopback

SPECS = Path(__file__).parents[3] / "shared" / "specs"


class FakeOSV(Loopback):
    def __init__(self):
        super().__init__(self._answer)
        self._server.socket.listen(64)
        self.down = False
        self.page_size = 1000
        self.records = {}
        self._ranges = {}
        self._changes = 0

    def add(self, ecosystem, name, id, introduced, fixed, aliases=(), summary="", severity=""):
        """`fixed` is empty when there is no fix. Adding to a known id gives it another range."""
        self._changes += 1
        record = self.records.setdefault(id, {"id": id, "affected": []})
        record["modified"] = f"2026-01-01T00:00:00.{self._changes:06}Z"
        given = {"aliases": list(aliases), "summary": summary}
        given["database_specific"] = severity and {"severity": severity}
        record |= {key: value for key, value in given.items() if value}
        events = [{"introduced": introduced}, *([{"fixed": fixed}] if fixed else [])]
        kind = "ECOSYSTEM" if ecosystem == "PyPI" else "SEMVER"
        package = {"ecosystem": ecosystem, "name": name}
        record["affected"].append(
            {"package": package, "ranges": [{"type": kind, "events": events}]}
        )
        self._ranges.setdefault((ecosystem, name), []).append((id, introduced, fixed))
        _check(record, "osv-schema.json")

    def _answer(self, request):
        if self.down:
            return _refusal(503, "The service is unavailable.")
        if (request.method, request.path) == ("POST", "/v1/querybatch"):
            if len(queries := request.body["queries"]) > 1000:
                return _refusal(400, "Too many queries.")
            _check(request.body, "osv-api-swagger.json", "v1BatchQuery")
            body = {"results": [self._result(query) for query in queries]}
            _check(body, "osv-api-swagger.json", "v1BatchVulnerabilityList")
            return Answer(body)
        record = self.records.get(request.path.removeprefix("/v1/vulns/"))
        return Answer(record) if record else _refusal(404, "Bug not found.")

    def _result(self, query):
        ecosystem, name = query["package"]["ecosystem"], query["package"]["name"]
        order = Version if ecosystem == "PyPI" else Semver.parse
        hit = {
            id
            for id, introduced, fixed in self._ranges.get((ecosystem, name), ())
            if introduced == "0" or order(introduced) <= order(query["version"])
            if not fixed or order(query["version"]) < order(fixed)
        }
        start = int(query.get("page_token", 0))
        end = start + self.page_size
        page = [{"id": id, "modified": self.records[id]["modified"]} for id in sorted(hit)]
        result = {"vulns": page[start:end], "next_page_token": str(end) if page[end:] else ""}
        return {key: value for key, value in result.items() if value}


def _refusal(status, message):
    return Answer({"code": status, "message": message}, status)


def _check(value, spec, definition=""):
    if SPECS.is_dir():
        _validator(spec, definition).validate(value)


@cache
def _validator(spec, definition):
    from jsonschema import Draft202012Validator

    schema = json.loads((SPECS / spec).read_text())
    if definition:
        # The API refuses a field that it does not know, though its schema does not say so.
        closed = {n: d | {"additionalProperties": False} for n, d in schema["definitions"].items()}
        schema = {"definitions": closed, "$ref": f"#/definitions/{definition}"}
    return Draft202012Validator(schema)
