"""GitLab, where a pull request is a merge request."""

from typing import Any, Literal

from bot.forges import gitlab_ci
from bot.forges.api import HOUR, MINUTE, Api
from bot.forges.forge import LATEST_PULLS, Ci, Comment, Failure, Job, Merged, Pull, Reviews
from bot.forges.logs import explained, gitlab_failure
from bot.forges.opinions import oldest_first, tally
from bot.web import understood

_DEVELOPER = 30
# A locked one is in the middle of being merged.
_STATES: dict[str, Literal["open", "merged", "closed"]] = {
    "opened": "open",
    "locked": "open",
    "merged": "merged",
    "closed": "closed",
}


class GitLab:
    def __init__(self, api: Api) -> None:
        self._api = api

    @understood("GitLab")
    def ci(self, commit: str) -> Ci:
        return gitlab_ci.ci(self._api, commit)

    def failure(self, job: Job) -> Failure:
        return explained(job, lambda: gitlab_failure(job.handle and self._api.log(job.handle)))

    @understood("GitLab")
    def open_pulls(self) -> list[Pull]:
        found = self._api.all("/merge_requests", state="opened", order_by="created_at", sort="asc")
        return list({raw["iid"]: _pull(raw) for raw in found}.values())

    @understood("GitLab")
    def merged_pulls(self, base: str) -> list[Merged]:
        wanted = {"state": "merged", "target_branch": base, "order_by": "updated_at"}
        return list(map(self._merged, self._api.all("/merge_requests", "", LATEST_PULLS, **wanted)))

    @understood("GitLab")
    def pull(self, number: int) -> Pull:
        return _pull(self._api.get(f"/merge_requests/{number}"))

    @understood("GitLab")
    def reviews(self, pull: Pull) -> Reviews:
        path = f"/merge_requests/{pull.number}"
        approvals = self._api.get(f"{path}/approvals")
        # Only people whom the project allows can approve, and only reviewers can want changes.
        approves = {given["user"]["username"]: True for given in approvals["approved_by"]}
        for reviewer in self._api.all(f"{path}/reviewers") if pull.asks_review else []:
            if reviewer["state"] == "requested_changes" and self._is_colleague(reviewer["user"]):
                approves[reviewer["user"]["username"]] = False
        return tally(approves, pull.asks_review, bool(approvals.get("approvals_left")))

    @understood("GitLab")
    def comments(self, pull: Pull) -> list[Comment]:
        return oldest_first(
            (note["created_at"], _comment(pull, note))
            for discussion in self._api.all(f"/merge_requests/{pull.number}/discussions")
            for note in discussion["notes"]
            # An internal note must not find its way into a public branch.
            if not any(note.get(flag) for flag in ("system", "resolved", "internal"))
            and self._is_colleague(note["author"])
            and not self._is_bot(note["author"])
        )

    @understood("GitLab")
    def open_pull(self, branch: str, base: str, title: str, body: str) -> Pull:
        for raw in self._api.all("/merge_requests", state="opened", source_branch=branch):
            if not (pull := _pull(raw)).from_fork:
                return pull
        ends = {"source_branch": branch, "target_branch": base}
        text = {"title": title, "description": _without_quick_actions(body)}
        return _pull(self._api.send("POST", "/merge_requests", **ends, **text))

    def describe(self, pull: Pull, body: str) -> None:
        path = f"/merge_requests/{pull.number}"
        self._api.send("PUT", path, description=_without_quick_actions(body))

    def _merged(self, raw: Any) -> Merged:
        pull, at = _pull(raw), raw["merged_at"] or raw["updated_at"]
        if commit := raw["merge_commit_sha"] or raw["squash_commit_sha"]:
            return Merged(pull, at, commit, "")
        # A fast-forward. The list does not say where it began.
        ends = self._api.get(f"/merge_requests/{pull.number}")["diff_refs"] or {}
        return Merged(pull, at, pull.head, ends.get("base_sha") or "")

    def _is_colleague(self, user: Any) -> bool:
        path = f"/members/all/{user['id']}"
        member = self._api.recent(path, 10 * MINUTE, lambda: self._api.find(path) or {})
        return bool(member.get("access_level", 0) >= _DEVELOPER)

    def _is_bot(self, user: Any) -> bool:
        path = f"users/{user['id']}"
        return self._api.recent(path, HOUR, lambda: bool((self._api.find(path) or {}).get("bot")))


def _without_quick_actions(body: str) -> str:
    """GitLab obeys a line that starts with /merge or /close, once it has dropped every CR."""
    lines = body.replace("\r", "").split("\n")
    return "\n".join(f"\u200b{line}" if line.startswith("/") else line for line in lines)


def _pull(raw: Any) -> Pull:
    return Pull(
        number=raw["iid"],
        state=_STATES[raw["state"]],
        title=raw["title"],
        body=raw["description"] or "",
        url=raw["web_url"],
        author=(raw["author"] or {}).get("username", ""),
        head=raw["sha"] or "",
        branch=raw["source_branch"],
        base=raw["target_branch"],
        ref=f"refs/merge-requests/{raw['iid']}/head",
        from_fork=raw["source_project_id"] != raw["target_project_id"],
        draft=raw["draft"],
        updated_at=raw["updated_at"],
        asks_review=bool(raw.get("reviewers")),
    )


def _comment(pull: Pull, note: Any) -> Comment:
    place = note.get("position") or {}
    return Comment(
        id=f"note-{note['id']}",
        author=note["author"]["username"],
        text=note["body"],
        url=f"{pull.url}#note_{note['id']}",
        path=place.get("new_path") or "",
        line=place.get("new_line") or place.get("old_line") or 0,
    )
