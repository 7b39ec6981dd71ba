"""Reads changes with the rules, and keeps each piece of work's findings in step with its head."""

import json
from collections.abc import Collection, Sequence
from dataclasses import astuple, dataclass

from bot.git.program import Git, GitError
from bot.journal.cache import Cache
from bot.journal.database import Journal
from bot.judge import rules
from bot.judge.change import Unread, load_change
from bot.judge.findings import MODEL, Finding, Findings
from bot.judge.identity import Place, place_of, recognise
from bot.judge.judgements import Judgements
from bot.work.piece import Work

Examined = tuple[list[Place], list[Unread]]


@dataclass(frozen=True)
class Reading:
    start: str
    head: str
    rules: int
    unread: tuple[Unread, ...]

    def covers(self, work: Work) -> bool:
        return (self.start, self.head, self.rules) == (work.start, work.head, rules.VERSION)


class Reader:
    def __init__(
        self, journal: Journal, cache: Cache, git: Git, project: int, off: Collection[str]
    ) -> None:
        """`off` names the questions that the project does not ask."""
        self._off = off
        self._journal = journal
        self._cache = cache
        self._git = git
        self._project = project
        self._findings = Findings(journal)

    def readings(self) -> dict[str, Reading]:
        """The latest reading of each piece of work."""
        rows = self._journal.run("SELECT * FROM readings WHERE project = ?", self._project)
        return {
            row["work"]: Reading(
                *(row["start"], row["head"], row["rules"]),
                tuple(Unread(*unread) for unread in json.loads(row["unread"])),
            )
            for row in rows
        }

    def examine(self, work: Work) -> Examined | GitError:
        try:
            return self._run_rules(work.start, work.head)
        except GitError as error:
            return error

    def record(self, work: Work, examined: Examined | GitError) -> Reading:
        """A failure is not stored, so the next look tries again."""
        if isinstance(examined, GitError):
            return Reading(work.start, work.head, rules.VERSION, (Unread("", str(examined)),))
        places, unread = examined
        with self._journal.transaction():
            self._reconcile(work, places, unread)
            self._journal.run(
                "REPLACE INTO readings VALUES (?, ?, ?, ?, ?, ?)",
                *(self._project, work.name, work.start, work.head, rules.VERSION),
                json.dumps([astuple(file) for file in unread]),
            )
        return Reading(work.start, work.head, rules.VERSION, tuple(unread))

    def read_range(self, start: str, end: str) -> tuple[list[Finding], list[Unread]]:
        """Commits that need not be on the desk. Code that is already a finding keeps its id."""
        places, unread = self._run_rules(start, end)
        where = f"{start[:9]}..{end[:9]}", start, end
        with self._journal.transaction():
            spots = {(place.path, place.scope) for place in places}
            known = [f for f in self._same_code(places) if (f.path, f.scope) in spots]
            numbers = []
            for place, found in zip(places, recognise(places, known), strict=True):
                if not found:
                    numbers.append(self._findings.add(self._project, place, *where, "range"))
                    continue
                if found.state == "range":
                    self._findings.move(found, place, *where, "range")
                numbers.append(found.number)
        as_stored = {finding.number: finding for finding in self._findings.numbered(numbers)}
        here = (
            Finding(**vars(as_stored[number]) | place._asdict())
            for number, place in zip(numbers, places, strict=True)
        )
        return sorted(here, key=lambda finding: finding.severity), unread

    def close(self, names: Collection[str]) -> None:
        """These pieces of work have landed or no longer exist."""
        for name in names:
            with self._journal.transaction():
                for finding in self._findings.present_in(self._project, name):
                    self._findings.set_state(finding, "closed")
                self._journal.run(
                    "DELETE FROM readings WHERE project = ? AND work = ?", self._project, name
                )
                Judgements(self._journal, self._project).forget(name)

    def _run_rules(self, start: str, end: str) -> Examined:
        def run(spans: list[tuple[str, str]]) -> dict[tuple[str, str], object]:
            from bot.judge.rules.reading import read  # A warm desk reads nothing.

            files, too_large = load_change(self._git, start, end)
            hits, unread = read(files)
            return {spans[0]: (list(map(place_of, hits)), list(map(astuple, too_large + unread)))}

        places, unread = self._cache.through(f"rules {rules.VERSION}", [(start, end)], run)[
            start, end
        ]
        asked = [Place(*place) for place in places if place[0] not in self._off]
        return asked, [Unread(*file) for file in unread]

    def _reconcile(self, work: Work, places: Sequence[Place], unread: Sequence[Unread]) -> None:
        own = {commit.id for commit in work.commits}

        def may_be_its(finding: Finding) -> bool:
            if finding.work == work.name and finding.state != "closed":
                return finding.head not in work.landed_commits
            # The branch was renamed, or these commits were judged as a range.
            return finding.head in own and finding.state != "present"

        matches = recognise(places, list(filter(may_be_its, self._same_code(places))))
        not_looked_at = {file.path for file in unread}
        still_there = {finding.number for finding in matches if finding}
        for finding in self._findings.present_in(self._project, work.name):
            if finding.head in work.landed_commits:
                self._findings.set_state(finding, "closed")
            elif finding.source == MODEL:
                self._follow_quote(finding, work)
            elif finding.number not in still_there and not not_looked_at & {"", finding.path}:
                self._findings.set_state(finding, "gone")
        for place, found in zip(places, matches, strict=True):
            if found:
                self._findings.move(found, place, work.name, work.start, work.head, "present")
            else:
                self._findings.add(
                    self._project, place, work.name, work.start, work.head, "present"
                )

    def _follow_quote(self, finding: Finding, work: Work) -> None:
        """The model may never read this commit, and its finding must not outlive the code."""
        from bot.judge.model.quotes import still_there

        assert finding.opinion
        if not still_there(self._git, work.start, work.head, finding.opinion.raised):
            self._findings.set_state(finding, "gone")

    def _same_code(self, places: Sequence[Place]) -> list[Finding]:
        return self._findings.with_code(self._project, {place.code_hash for place in places})
