"""CI on GitLab: the latest pipeline for each ref, its children, and merged results."""

import re
from dataclasses import replace
from typing import Any

from bot.forges.api import HOUR, Api
from bot.forges.forge import Ci, Job, JobState
from bot.forges.logs import readable

_WAITING = ("created", "waiting_for_resource", "preparing", "waiting_for_callback", "scheduled")
_STATES: dict[str, JobState] = {
    "success": "passed",
    "failed": "red",
    "skipped": "skipped",
    **dict.fromkeys((*_WAITING, "pending", "running"), "running"),
}


def ci(api: Api, commit: str) -> Ci:
    requests = api.find(f"/repository/commits/{commit}/merge_requests")
    if requests is None:
        raise api.unknown_commit(commit)
    pipelines = api.all("/pipelines", sha=commit)
    for request in requests:
        if request["state"] == "opened" and request["sha"] == commit:
            # A merged result has a commit of its own, and a fork's pipeline runs in the fork.
            head = api.get(f"/merge_requests/{request['iid']}").get("head_pipeline")
            if head and (head["sha"] == commit or _is_merged_result(api, head, commit)):
                pipelines.append(head)
    latest = {_series(run): run for run in sorted(pipelines, key=lambda run: run["id"])}
    return Ci(tuple(job for run in latest.values() for job in _remembered_jobs(api, run)))


def _series(pipeline: Any) -> object:
    """A later pipeline replaces an earlier one of its series."""
    ref = re.sub(r"^(refs/merge-requests/\d+)/.*", r"\1", pipeline["ref"])
    return pipeline["project_id"], ref, pipeline.get("source") == "external"


def _is_merged_result(api: Api, pipeline: Any, commit: str) -> bool:
    """Just after a push, the head pipeline is still that of the commit before."""
    path = f"projects/{pipeline['project_id']}/repository/commits/{pipeline['sha']}"
    return pipeline["ref"].startswith("refs/merge-requests/") and commit in api.recent(
        path, 24 * HOUR, lambda: (api.find(path) or {}).get("parent_ids", [])
    )


def _remembered_jobs(api: Api, pipeline: Any) -> list[Job]:
    """Only a pass is kept: a child can be retried without its parent changing."""
    jobs: list[Job] = []

    def if_passed() -> list[Job] | None:
        jobs.extend(_jobs(api, pipeline))
        return jobs if Ci(tuple(jobs)).outcome == "passed" else None

    key = ("pipeline", pipeline["id"], pipeline["status"], pipeline["updated_at"])
    return api.recent(key, HOUR, if_passed) or jobs


def _jobs(api: Api, pipeline: Any) -> list[Job]:
    project = f"projects/{pipeline['project_id']}"
    path = f"{project}/pipelines/{pipeline['id']}"
    whole = _job(pipeline | {"name": "pipeline"})
    jobs = [_job(raw, f"{project}/jobs/{raw['id']}/trace") for raw in api.all(f"{path}/jobs")]
    children = []
    for bridge in api.all(f"{path}/bridges"):
        child = bridge["downstream_pipeline"]
        if not child or child["project_id"] != pipeline["project_id"]:
            jobs.append(_job(bridge))
            continue
        for job in _jobs(api, child):
            excused = bridge["allow_failure"] and job.state == "red"
            name = f"{bridge['name']} / {job.name}"
            children.append(replace(job, name=name, state="skipped" if excused else job.state))
    if whole.state != "running":
        # They wait for a manual job, or for nothing.
        jobs = [replace(job, state="skipped") if job.said == "created" else job for job in jobs]
    jobs += children
    if not any(job.state == whole.state for job in jobs):
        # What another service reports is in the pipeline, but not among its jobs.
        statuses = api.all(f"{project}/repository/commits/{pipeline['sha']}/statuses")
        outside = (_job(raw) for raw in statuses if raw.get("pipeline_id") == pipeline["id"])
        jobs += [job for job in outside if job.state == whole.state] or [whole]
    return jobs


def _job(raw: Any, handle: str = "") -> Job:
    state = _STATES.get(raw["status"], "cannot tell")
    if raw.get("allow_failure") and raw["status"] in ("failed", "manual"):
        state = "skipped"
    said = readable(raw.get("description") or raw.get("yaml_errors") or raw["status"])
    return Job(raw["name"], state, said, raw.get("web_url") or raw.get("target_url") or "", handle)
