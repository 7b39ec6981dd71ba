"""What the forge last said about one project. Views read this, and so make no request."""

import json
import time
from collections.abc import Iterable
from dataclasses import asdict, astuple, dataclass, replace

from bot.forges.forge import Ci, Job, Pull, Reviews
from bot.journal.database import Journal
from bot.secrets import mask


@dataclass(frozen=True)
class PullRecord:
    pull: Pull
    reviews: Reviews | None
    """None until they have been asked for."""
    reviews_at: float


@dataclass(frozen=True)
class CiRecord:
    ci: Ci
    first_at: float
    at: float


class Board:
    def __init__(self, journal: Journal, project: int) -> None:
        self._journal, self._project = journal, project

    def open_pulls(self) -> dict[int, PullRecord]:
        return self._pulls("state = 'open'")

    def closed_at(self, commits: Iterable[str]) -> dict[str, int]:
        """The pull requests that were closed unmerged, by their last commit."""
        closed = "state = 'closed' AND head IN (SELECT value FROM json_each(?))"
        records = self._pulls(closed, json.dumps(list(commits))).values()
        return {r.pull.head: r.pull.number for r in records if not r.pull.from_fork}

    def clear(self) -> None:
        """Which commits came from forks stays known."""
        for table in ("pulls", "ci"):
            self._journal.run(f"DELETE FROM {table} WHERE project = ?", self._project)
        self._journal.set_mark(f"polled {self._project}", (0, ""))

    def merged_among(self, heads: Iterable[str]) -> frozenset[str]:
        rows = self._journal.run(
            "SELECT head FROM pulls WHERE project = ? AND state = 'merged'"
            " AND head IN (SELECT value FROM json_each(?))",
            *(self._project, json.dumps(list(heads))),
        )
        return frozenset(row["head"] for row in rows)

    def keep_pull(self, pull: Pull) -> None:
        """Any change to it makes its reviews due again."""
        facts = json.dumps(asdict(replace(pull, title=mask(pull.title), body="")))
        self._journal.run(
            "INSERT INTO pulls VALUES (?, ?, ?3, ?4, ?5, ?6, NULL, 0) ON CONFLICT DO UPDATE"
            " SET state = ?3, branch = ?4, head = ?5, facts = ?6, reviews_at = 0 WHERE facts != ?6",
            *(self._project, pull.number, pull.state, pull.branch, pull.head, facts),
        )

    def keep_reviews(self, number: int, reviews: Reviews) -> None:
        self._journal.run(
            "UPDATE pulls SET reviews = ?, reviews_at = ? WHERE project = ? AND number = ?",
            *(json.dumps(astuple(reviews)), time.time(), self._project, number),
        )

    def ci(self, heads: Iterable[str]) -> dict[str, CiRecord]:
        rows = self._journal.run(
            "SELECT * FROM ci WHERE project = ? AND head IN (SELECT value FROM json_each(?))",
            *(self._project, json.dumps(list(heads))),
        )
        return {
            row["head"]: CiRecord(
                Ci(tuple(Job(*job) for job in json.loads(row["jobs"]))), row["first_at"], row["at"]
            )
            for row in rows
        }

    def keep_ci(self, head: str, ci: Ci) -> None:
        jobs = [(mask(job.name), job.state, mask(job.said), mask(job.url)) for job in ci.jobs]
        self._journal.run(
            "INSERT INTO ci VALUES (?, ?, ?3, ?4, ?4) ON CONFLICT DO UPDATE SET jobs = ?3, at = ?4",
            *(self._project, head, json.dumps(jobs), time.time()),
        )

    def fork_heads(self) -> list[str]:
        """Every one ever fetched: a local copy can outlive its pull request."""
        rows = self._journal.run("SELECT head FROM fork_heads WHERE project = ?", self._project)
        return [row["head"] for row in rows]

    def keep_fork_heads(self, heads: Iterable[str]) -> None:
        self._journal.run(
            "INSERT OR IGNORE INTO fork_heads SELECT ?, value FROM json_each(?)",
            *(self._project, json.dumps(list(heads))),
        )

    def last_poll(self) -> tuple[float, str]:
        """When one last succeeded, and what is wrong with the latest."""
        at, problem = self._journal.mark(f"polled {self._project}", (0, ""))
        return at, problem

    def polled(self, problem: str) -> None:
        at = self.last_poll()[0] if problem else time.time()
        self._journal.set_mark(f"polled {self._project}", (at, problem))

    def _pulls(self, condition: str, *values: object) -> dict[int, PullRecord]:
        rows = self._journal.run(
            f"SELECT * FROM pulls WHERE project = ? AND {condition} ORDER BY number",
            *(self._project, *values),
        )
        return {
            row["number"]: PullRecord(
                Pull(**json.loads(row["facts"])),
                row["reviews"] and _reviews(row["reviews"]),
                row["reviews_at"],
            )
            for row in rows
        }


def _reviews(stored: str) -> Reviews:
    approved, against, lacking = json.loads(stored)
    return Reviews(tuple(approved), tuple(against), lacking)
