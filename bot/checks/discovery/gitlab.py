"""Checks in GitLab CI."""

import re
from fnmatch import fnmatchcase
from posixpath import dirname
from typing import Any

from bot.checks.check import Step
from bot.checks.discovery.documents import Reference, many, table, text, texts
from bot.checks.discovery.jobs import Job
from bot.checks.discovery.listing import Listing
from bot.checks.discovery.matrix import THIS_SYSTEM, system_of
from bot.checks.discovery.meaning import is_shipping
from bot.checks.discovery.reader import Reader
from bot.checks.discovery.unresolved import marked
from bot.checks.scripts import VARIABLE

FILE = ".gitlab-ci.yml"
DEEPEST = 11
"""GitLab's own limit on `extends`."""

_NOT_JOBS = {"default", "variables", "workflow", "include", "stages", "spec", "cache", "image"}
_INHERITED = ("before_script", "services")
_AFTER_LANDING = re.compile(
    r"""\$CI_COMMIT_TAG\s*($|=~|&&)|\$CI_COMMIT_(BRANCH|REF_NAME)\s*==|SOURCE\s*==\s*["'](schedule|web)"""
)
_FOR_REVIEW = re.compile(r"merge_request|MERGE_REQUEST")
_SECRET_NAME = re.compile(r"TOKEN|SECRET|PASSWORD|_KEY$")


class GitLab:
    def __init__(self, reader: Reader, listing: Listing) -> None:
        self._reader, self._files, self._listing = reader, reader.files, listing
        self._document: dict[str, Any] = {}

    def read(self) -> None:
        self._document = self._with_includes(FILE)
        for name, written in self._document.items():
            if not name.startswith(".") and name not in _NOT_JOBS and table(written):
                self._job(name, self._extended(written, 0))

    def _with_includes(self, path: str) -> dict[str, Any]:
        if path in self._listing.files:
            return {}
        self._listing.files.add(path)
        own = self._files.yaml(path)
        whole: dict[str, Any] = {}
        for entry in many(own.get("include")):
            local = (text(entry) or text(table(entry).get("local"))).lstrip("/")
            found = [p for p in self._files.inside(dirname(local)) if fnmatchcase(p, local)]
            for included in found:
                whole = _merged(whole, self._with_includes(included))
            if not found:
                where = text(entry) or " ".join(texts(list(table(entry).values())))
                job = Job(self._reader, self._listing, f"include {where}", path)
                job.skip(where, "It includes jobs that are not in this repository.")
                job.finish()
        return _merged(whole, own)

    def _extended(self, written: Any, depth: int) -> dict[str, Any]:
        self._files.spend(1 + len(str(written)) // 500)
        whole: dict[str, Any] = {}
        for parent in texts(table(written).get("extends")) if depth < DEEPEST else ():
            whole = _merged(whole, self._extended(self._document.get(parent), depth + 1))
        return _merged(whole, table(written))

    def _flat(self, value: Any, depth: int = 0) -> list[Any]:
        self._files.spend()
        if isinstance(value, Reference):
            *path, key = texts(value) or [""]
            return (
                self._flat(table(self._document, *path).get(key), depth + 1)
                if depth < DEEPEST
                else []
            )
        if isinstance(value, list):
            return [item for part in value for item in self._flat(part, depth)]
        return many(value)

    def _job(self, name: str, written: dict[str, Any]) -> None:
        defaults = self._document | table(self._document, "default")
        if table(written, "inherit").get("default") != "false":
            written = {key: defaults.get(key) for key in _INHERITED} | written
        rules = [table(rule) for rule in self._flat(written.get("rules"))]
        live = [rule for rule in rules if _is_for_review(rule)]
        variables = table(self._document, "variables") | table(written, "variables")
        env = {k: text(v) or text(table(v).get("value")) for k, v in variables.items()}
        for axis, values in table((*many(table(written, "parallel").get("matrix")), {})[0]).items():
            env[axis] = (*texts(values), "")[0]
        script = "\n".join(texts([self._flat(written.get(k)) for k in ("before_script", "script")]))
        script = re.sub(r"\$\[\[.*?\]\]", lambda found: marked(found[0][3:-2]), script)
        for used in (variable.strip("{}") for variable in VARIABLE.findall(script)):
            if _SECRET_NAME.search(used) and used not in env and f"{used}=" not in script:
                script = re.sub(rf"\$\{{?{used}\b\}}?", marked(f"secrets.{used}"), script)
        env |= {secret: marked(f"secrets.{secret}") for secret in table(written, "secrets")}
        changes = [_changes(rule) for rule in (live if rules else [table(written, "only")])]
        job = Job(
            self._reader, self._listing, name, FILE, tuple(changes) if all(changes) else (), env=env
        )
        job.required = written.get("allow_failure") != "true" and not is_shipping(name)
        job.elsewhere = _elsewhere(written, bool(live or not rules))
        services = self._flat(written.get("services"))
        job.service = ", ".join(text(s) or text(table(s).get("name")) for s in services)
        # One shell runs them all, so a `cd` or an `export` lasts.
        job.run(Step(script))
        job.finish()


def _is_for_review(rule: dict[str, Any]) -> bool:
    condition = text(rule.get("if")).strip()
    possible = _FOR_REVIEW.search(condition) or not _AFTER_LANDING.search(condition)
    return bool(possible) and rule.get("when") not in ("never", "manual")


def _elsewhere(job: dict[str, Any], ruled_in: bool) -> str:
    only = texts(table(job, "only").get("refs") or job.get("only"))
    for_review = not only or any(ref in ("merge_requests", "branches", "pushes") for ref in only)
    if not ruled_in or not for_review or job.get("when") in ("manual", "never", "on_failure"):
        return "CI does not run it on a change under review."
    if "environment" in job or is_shipping(text(job.get("stage"))):
        return "It is a deployment."
    system = system_of(" ".join(texts(job.get("tags"))))
    return "" if system in (THIS_SYSTEM, "Linux") else f"It runs on {system}."


def _changes(rule: dict[str, Any]) -> tuple[str, ...]:
    """In GitHub's notation, which has no braces and another meaning for `?`."""
    patterns = texts(table(rule, "changes").get("paths") or rule.get("changes"))
    spelled = []
    for pattern in patterns:
        if "$" in pattern or pattern.count("{") > 1:
            return ()
        start, choices, end = re.split(r"[{}]", pattern + "{}", maxsplit=2)
        spelled += [start + choice + end.removesuffix("{}") for choice in choices.split(",")]
    return tuple(pattern.replace("?", "*").replace("+", r"\+") for pattern in spelled)


def _merged(under: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    nested = {k: _merged(under[k], v) for k, v in over.items() if table(v) and table(under, k)}
    return under | over | nested
