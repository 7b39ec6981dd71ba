"""Gitea and Forgejo."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote, urljoin

from bot.forges.api import MINUTE, Api
from bot.forges.forge import (
    LATEST_PULLS,
    Ci,
    Comment,
    Failure,
    Job,
    JobState,
    Merged,
    Pull,
    Reviews,
)
from bot.forges.logs import actions_failure, explained, readable
from bot.forges.opinions import oldest_first, tally
from bot.web import WebError, understood

_STATES: dict[str, JobState] = {
    "success": "passed",
    "failure": "red",
    "error": "red",
    "pending": "running",
    "skipped": "skipped",
}
# Actions reports these as a failure and, in some versions, a success. Only the description tells.
_DESCRIBED: dict[str, JobState] = {
    "Has been cancelled": "cannot tell",
    "Has been skipped": "skipped",
}
_ACTIONS_JOB = re.compile(r"(/actions/runs/\d+)/jobs/\d+$")


class Gitea:
    def __init__(self, api: Api) -> None:
        self._api = api

    @understood("Gitea")
    def ci(self, commit: str) -> Ci:
        """Its own roll-up is no use: it calls a lone warning or skip a success."""
        try:
            statuses = self._api.all(f"/commits/{commit}/status", "statuses")
        except WebError as error:
            is_unknown = error.status == 404 and error.cause == "cannot tell"
            raise (self._api.unknown_commit(commit) if is_unknown else error) from None
        return Ci(tuple(_job(status, commit) for status in statuses))

    def failure(self, job: Job) -> Failure:
        return explained(job, lambda: self._actions_failure(job))

    @understood("Gitea")
    def open_pulls(self) -> list[Pull]:
        found = self._api.all("/pulls", state="open", sort="oldest")
        return list({raw["number"]: _pull(raw) for raw in found}.values())

    @understood("Gitea")
    def merged_pulls(self, base: str) -> list[Merged]:
        return [
            Merged(_pull(raw), raw["merged_at"], raw["merge_commit_sha"] or "", raw["merge_base"])
            for raw in self._api.all(
                "/pulls", "", LATEST_PULLS, state="closed", sort="recentupdate"
            )
            if raw["merged"] and raw["base"]["ref"] == base
        ]

    @understood("Gitea")
    def pull(self, number: int) -> Pull:
        return _pull(self._api.get(f"/pulls/{number}"))

    @understood("Gitea")
    def reviews(self, pull: Pull) -> Reviews:
        reviews = self._api.all(f"/pulls/{pull.number}/reviews")
        latest = {
            review["user"]["login"]: review
            for review in reviews
            if review["state"] in ("APPROVED", "REQUEST_CHANGES") and self._is_colleague(review)
        }
        standing = {login: review for login, review in latest.items() if not review["dismissed"]}
        approves = {login: review["state"] == "APPROVED" for login, review in standing.items()}
        counted = sum(approves[login] and standing[login]["official"] for login in standing)
        path = f"/branches/{quote(pull.base)}"
        base = self._api.recent(path, MINUTE, lambda: self._api.find(path) or {})
        asked = any(review["state"] == "REQUEST_REVIEW" for review in reviews)
        return tally(approves, asked, counted < base.get("required_approvals", 0))

    @understood("Gitea")
    def comments(self, pull: Pull) -> list[Comment]:
        reviews = self._api.all(f"/pulls/{pull.number}/reviews")
        sent = [raw for raw in reviews if raw["state"] not in ("PENDING", "REQUEST_REVIEW")]
        written = {
            "review": [raw for raw in sent if not raw["dismissed"] and raw["state"] != "APPROVED"],
            "comment": [
                *self._unresolved(pull, sent),
                *self._api.get(f"/issues/{pull.number}/comments"),
            ],
        }
        return oldest_first(
            (raw.get("submitted_at") or raw["created_at"], _comment(kind, raw))
            for kind in written
            for raw in written[kind]
            if self._is_colleague(raw)
        )

    @understood("Gitea")
    def open_pull(self, branch: str, base: str, title: str, body: str) -> Pull:
        for pull in self.open_pulls():
            if pull.branch == branch and not pull.from_fork:
                return pull
        return _pull(
            self._api.send("POST", "/pulls", head=branch, base=base, title=title, body=body)
        )

    def describe(self, pull: Pull, body: str) -> None:
        self._api.send("PATCH", f"/pulls/{pull.number}", body=body)

    def _is_colleague(self, said: Any) -> bool:
        """Those who may write can be assigned. Only an admin may ask for anybody's permission."""
        team = self._api.recent("team", MINUTE, lambda: self._api.get("/assignees"))
        return bool(said["user"]) and any(user["id"] == said["user"]["id"] for user in team)

    def _unresolved(self, pull: Pull, reviews: list[Any]) -> Iterator[Any]:
        """A thread is the comments on one line of one review. Only its first is marked."""
        for review in (review for review in reviews if review["comments_count"]):
            found = self._api.get(f"/pulls/{pull.number}/reviews/{review['id']}/comments")
            resolved = {_place(raw) for raw in found if raw["resolver"]}
            yield from (raw for raw in found if _place(raw) not in resolved)

    def _actions_failure(self, job: Job) -> tuple[str, str]:
        """A status's link has no ids that the API takes. Only owners may list runs."""
        if not (link := _ACTIONS_JOB.search(job.url)):
            return "", ""
        for run in self._api.all("/actions/runs", "workflow_runs", head_sha=job.handle):
            if run["html_url"].endswith(link[1]):
                for raw in self._api.all(f"/actions/runs/{run['id']}/jobs", "jobs"):
                    if raw["html_url"].endswith(link[0]):
                        log = self._api.log(f"/actions/jobs/{raw['id']}/logs")
                        return actions_failure(raw["steps"] or [], log)
        return "", ""


def _job(raw: Any, commit: str) -> Job:
    state = _DESCRIBED.get(raw["description"]) or _STATES.get(raw["status"], "cannot tell")
    url = raw["target_url"] and urljoin(raw["url"], raw["target_url"])
    return Job(raw["context"], state, readable(raw["description"] or raw["status"]), url, commit)


def _pull(raw: Any) -> Pull:
    head, base = raw["head"], raw["base"]
    # With no branch behind it, anybody who can read may have pushed it, to refs/for/.
    has_branch = bool(head["label"]) and not head["ref"].startswith("refs/pull/")
    # It lists as requested everybody who has reviewed, too.
    asked = raw.get("requested_reviewers") and not raw.get("review_comments")
    return Pull(
        number=raw["number"],
        state="merged" if raw["merged"] else raw["state"],
        title=raw["title"],
        body=raw["body"],
        url=raw["html_url"],
        author=(raw["user"] or {}).get("login", ""),
        head=head["sha"],
        branch=head["label"] or head["ref"],
        base=base["ref"],
        ref=f"refs/pull/{raw['number']}/head",
        from_fork=head["repo_id"] != base["repo_id"] or not has_branch,
        draft=bool(raw.get("draft")),
        updated_at=raw["updated_at"],
        asks_review=bool(asked or raw.get("requested_reviewers_teams")),
    )


def _place(raw: Any) -> tuple[str, int]:
    return raw.get("path", ""), raw.get("position") or raw.get("original_position") or 0


def _comment(kind: str, raw: Any) -> Comment:
    author = raw["user"]["login"]
    return Comment(f"{kind}-{raw['id']}", author, raw["body"], raw["html_url"], *_place(raw))
