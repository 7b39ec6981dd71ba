"""GitHub and GitHub Enterprise. GraphQL is asked only what REST does not say."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from bot.forges import github_ci
from bot.forges.api import HOUR, MINUTE, Api
from bot.forges.forge import LATEST_PULLS, Ci, Comment, Failure, Job, Merged, Pull, Reviews
from bot.forges.logs import explained
from bot.forges.opinions import oldest_first, tally
from bot.web import WebError, understood

_THREADS = """reviewThreads(first: 100, after: $after) {
  pageInfo { hasNextPage endCursor }
  nodes { isResolved comments(first: 1) { nodes { fullDatabaseId } } }
}"""


class GitHub:
    def __init__(self, api: Api) -> None:
        self._api = api

    @understood("GitHub")
    def ci(self, commit: str) -> Ci:
        return github_ci.ci(self._api, commit)

    def failure(self, job: Job) -> Failure:
        return explained(job, lambda: github_ci.failure(self._api, job))

    @understood("GitHub")
    def open_pulls(self) -> list[Pull]:
        # Oldest first, a new one changes only the last page.
        found = self._api.all("/pulls", state="open", sort="created", direction="asc")
        return list({raw["number"]: _pull(raw) for raw in found}.values())

    @understood("GitHub")
    def merged_pulls(self, base: str) -> list[Merged]:
        latest = {"sort": "updated", "direction": "desc"}
        return [
            Merged(_pull(raw), raw["merged_at"], raw["merge_commit_sha"] or "", raw["base"]["sha"])
            for raw in self._api.all(
                "/pulls", "", LATEST_PULLS, state="closed", base=base, **latest
            )
            if raw["merged_at"]
        ]

    @understood("GitHub")
    def pull(self, number: int) -> Pull:
        return _pull(self._api.get(f"/pulls/{number}"))

    @understood("GitHub")
    def reviews(self, pull: Pull) -> Reviews:
        latest = {
            review["user"]["login"]: review["state"]
            for review in self._api.all(f"/pulls/{pull.number}/reviews")
            if review["state"] not in ("COMMENTED", "PENDING") and self._is_colleague(review)
        }
        approves = {who: word == "APPROVED" for who, word in latest.items() if word != "DISMISSED"}
        # Only an admin may read the base's rule, but anybody may read what follows from it.
        decision = self._api.recent(
            ("decision", pull.number, pull.head, pull.base, pull.updated_at, *latest.items()),
            HOUR,
            lambda: self._ask_about(pull, "reviewDecision")["reviewDecision"] or "",
        )
        return tally(approves, pull.asks_review, decision == "REVIEW_REQUIRED")

    @understood("GitHub")
    def comments(self, pull: Pull) -> list[Comment]:
        reviews = self._api.all(f"/pulls/{pull.number}/reviews")
        unsent = {review["id"] for review in reviews if review["state"] == "PENDING"}
        on_lines = self._api.all(f"/pulls/{pull.number}/comments")
        resolved = set(self._resolved_threads(pull)) if on_lines else set()
        written = {
            "review": [
                raw for raw in reviews if raw["state"] in ("COMMENTED", "CHANGES_REQUESTED")
            ],
            "line": [
                raw
                for raw in on_lines
                if raw["pull_request_review_id"] not in unsent
                and (raw.get("in_reply_to_id") or raw["id"]) not in resolved
            ],
            "comment": self._api.all(f"/issues/{pull.number}/comments"),
        }
        return oldest_first(
            (raw.get("submitted_at") or raw["created_at"], _comment(kind, raw))
            for kind in written
            for raw in written[kind]
            if self._is_colleague(raw) and raw["user"]["type"] != "Bot"
        )

    @understood("GitHub")
    def open_pull(self, branch: str, base: str, title: str, body: str) -> Pull:
        head = f"{self._api.path.partition('/')[0]}:{branch}"
        for pull in map(_pull, self._api.all("/pulls", state="open", head=head)):
            if pull.branch == branch and not pull.from_fork:
                return pull
        return _pull(
            self._api.send("POST", "/pulls", head=branch, base=base, title=title, body=body)
        )

    def describe(self, pull: Pull, body: str) -> None:
        self._api.send("PATCH", f"/pulls/{pull.number}", body=body)

    def _is_colleague(self, said: Any) -> bool:
        """Somebody whose membership is private can be labelled as a stranger is."""
        if not said["user"]:
            return False
        if said["author_association"] in ("OWNER", "MEMBER", "COLLABORATOR"):
            return True
        login = said["user"]["login"]
        return self._api.recent(("writes", login), 10 * MINUTE, lambda: self._may_write(login))

    def _may_write(self, login: str) -> bool:
        try:
            found = self._api.find(f"/collaborators/{quote(login)}/permission")
        except WebError as error:
            if error.status != 403:
                raise
            return False
        return bool(found) and found["permission"] in ("admin", "write")

    def _resolved_threads(self, pull: Pull) -> Iterator[int]:
        """The id of each one's first comment."""
        after = None
        while True:
            threads = self._ask_about(pull, _THREADS, after=after)["reviewThreads"]
            for thread in threads["nodes"]:
                if thread["isResolved"]:
                    yield from (int(c["fullDatabaseId"]) for c in thread["comments"]["nodes"])
            if not threads["pageInfo"]["hasNextPage"]:
                return
            after = threads["pageInfo"]["endCursor"]

    def _ask_about(self, pull: Pull, fields: str, **strings: str | None) -> Any:
        owner, name = self._api.path.split("/")
        more = "".join(f", ${variable}: String" for variable in strings)
        query = f"""query($owner: String!, $name: String!, $number: Int!{more}) {{
          repository(owner: $owner, name: $name) {{ pullRequest(number: $number) {{ {fields} }} }}
        }}"""
        data = self._api.graphql(query, owner=owner, name=name, number=pull.number, **strings)
        return data["repository"]["pullRequest"]


def _pull(raw: Any) -> Pull:
    head, base = raw["head"], raw["base"]
    return Pull(
        number=raw["number"],
        state="merged" if raw["merged_at"] else raw["state"],
        title=raw["title"],
        body=raw["body"] or "",
        url=raw["html_url"],
        author=(raw["user"] or {}).get("login", ""),
        head=head["sha"],
        branch=head["ref"],
        base=base["ref"],
        ref=f"refs/pull/{raw['number']}/head",
        from_fork=not head["repo"] or head["repo"]["id"] != base["repo"]["id"],
        draft=bool(raw.get("draft")),
        updated_at=raw["updated_at"],
        asks_review=bool(raw.get("requested_reviewers") or raw.get("requested_teams")),
    )


def _comment(kind: str, raw: Any) -> Comment:
    line = raw.get("line") or raw.get("original_line") or 0
    author, text = raw["user"]["login"], raw.get("body") or ""
    return Comment(f"{kind}-{raw['id']}", author, text, raw["html_url"], raw.get("path", ""), line)
