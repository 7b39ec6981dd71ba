"""CI on GitHub, which is spread over check runs, workflow runs and commit statuses."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from bot.forges.api import Api, T
from bot.forges.forge import Ci, Job, JobState
from bot.forges.logs import actions_failure, readable
from bot.web import WebError

_STATES: dict[str, JobState] = {
    "success": "passed",
    **dict.fromkeys(("failure", "error", "timed_out", "startup_failure"), "red"),
    **dict.fromkeys(("queued", "in_progress", "requested", "pending"), "running"),
    **dict.fromkeys(("skipped", "neutral"), "skipped"),
}
# These run at the default branch's head, but are not about its code.
_CHORES = re.compile(r"issue|discussion|label|milestone|fork|watch|gollum|dynamic/dependabot/")
_HIDDEN = Job("check runs", "cannot tell", "hidden from this token; a classic token can read them")


def ci(api: Api, commit: str) -> Ci:
    runs = _check_runs(api, commit)
    workflows = _workflows(api, commit, needed=runs is None)
    suites: dict[int, list[Job]] = {workflow["check_suite_id"]: [] for workflow in workflows}
    others: dict[object, Job] = {}
    for run in sorted(runs or [], key=lambda run: run["id"]):
        app, suite = (run["app"] or {}).get("slug"), (run["check_suite"] or {}).get("id")
        job = _job(run, f"{'job' if app == 'github-actions' else 'check'} {run['id']}")
        if suite in suites:
            suites[suite].append(job)
        else:
            # Two workflows may each have a job of one name. From another app, it is a re-run.
            others[app, run["name"], app == "github-actions" and suite] = job
    jobs = list(others.values())
    for workflow in {(run["workflow_id"], run["event"]): run for run in workflows}.values():
        if _CHORES.match(workflow["event"]) or _CHORES.match(workflow["path"]):
            continue
        whole, parts = _job(workflow, ""), suites[workflow["check_suite_id"]]
        if runs is None and whole.state not in ("passed", "skipped"):
            listed = api.all(f"/actions/runs/{workflow['id']}/jobs", "jobs")
            parts = [_job(job, f"job {job['id']}") for job in listed]
        jobs += _reconciled(whole, parts)
    if runs is None and not jobs:
        _at(api, commit, lambda: api.get(f"/commits/{commit}", per_page=1))
    jobs += map(_status, api.all(f"/commits/{commit}/status", "statuses"))
    return Ci(tuple(jobs or [_HIDDEN] * (runs is None)))


def failure(api: Api, job: Job) -> tuple[str, str]:
    kind, _, number = job.handle.partition(" ")
    if kind == "job":
        steps = api.get(f"/actions/jobs/{number}").get("steps", [])
        try:
            return actions_failure(steps, api.log(f"/actions/jobs/{number}/logs"))
        except WebError as error:
            if error.cause == "unreachable":
                raise
            return actions_failure(steps, "")[0], f"The log could not be read. {error}"
    if kind == "check":
        output = api.get(f"/check-runs/{number}")["output"]
        notes = api.get(f"/check-runs/{number}/annotations", per_page=100)
        notes = [note for note in notes if note["annotation_level"] == "failure"] or notes
        lines = "\n".join(
            f"{note['path']}:{note['start_line']}: {note['message']}" for note in notes
        )
        # Unlike a log, a report starts with what matters.
        parts = (output["title"], output["summary"], output["text"], lines)
        return "", "\n".join(readable(part, 1900) for part in parts if part)
    return "", ""


def _at(api: Api, commit: str, ask: Callable[[], T]) -> T:
    try:
        return ask()
    except WebError as error:
        is_unknown = error.cause == "cannot tell" and error.status in (404, 409, 422)
        raise (api.unknown_commit(commit) if is_unknown else error) from None


def _check_runs(api: Api, commit: str) -> list[Any] | None:
    """None when the token may not read them, as a fine-grained one may not."""
    try:
        return _at(api, commit, lambda: api.all(f"/commits/{commit}/check-runs", "check_runs"))
    except WebError as error:
        if error.status != 403:
            raise
        return None


def _workflows(api: Api, commit: str, needed: bool) -> list[Any]:
    """Oldest first. Only these show a workflow that could not start, or was replaced."""
    try:
        runs = api.all(
            "/actions/runs", "workflow_runs", head_sha=commit, exclude_pull_requests=True
        )
    except WebError as error:
        if needed or error.status not in (403, 404):
            raise
        return []
    return sorted(runs, key=lambda run: run["id"])


def _reconciled(whole: Job, parts: list[Job]) -> list[Job]:
    """A workflow's jobs, and the workflow too where they do not add up to its state."""
    if whole.state == "passed":
        # So whatever failed in it has continue-on-error.
        parts = [replace(job, state="skipped") if job.state == "red" else job for job in parts]
    return parts if any(job.state == whole.state for job in parts) else [*parts, whole]


def _job(raw: Any, handle: str) -> Job:
    said = raw["conclusion"] or raw["status"] or ""
    state = _STATES.get(said, "cannot tell")
    return Job(raw.get("name") or "workflow", state, said, raw["html_url"] or "", handle)


def _status(raw: Any) -> Job:
    state = _STATES.get(raw["state"], "cannot tell")
    said = readable(raw["description"] or raw["state"])
    return Job(raw["context"], state, said, raw["target_url"] or "")
