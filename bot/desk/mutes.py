"""What members have asked not to be told about. A mute silences notices and moves no row."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase

from bot.journal import events
from bot.journal.database import Journal
from bot.journal.events import Act, Event
from bot.judge.findings import Finding

KINDS = ("work", "path", "rule")


@dataclass(frozen=True)
class Muted:
    by_target: dict[tuple[str, str], Event]

    def work(self, name: str) -> bool:
        return ("work", name) in self.by_target

    def path(self, path: str) -> bool:
        return any(
            path == pattern or fnmatchcase(path, pattern) or path.startswith(f"{pattern}/")
            for kind, pattern in self.by_target
            if kind == "path"
        )

    def finding(self, finding: Finding) -> bool:
        by_rule = ("rule", finding.question) in self.by_target
        return by_rule or self.work(finding.work) or self.path(finding.path)

    def collision(self, works: Iterable[str], paths: Collection[str]) -> bool:
        return any(map(self.work, works)) or (bool(paths) and all(map(self.path, paths)))


class Mutes:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal

    def set(self, project: int, kind: str, target: str, muted: bool, act: Act) -> None:
        action = "mute" if muted else "unmute"
        events.record(self._journal, project, f"mutes {project}", action, act, f"{kind} {target}")

    def of(self, project: int) -> Muted:
        by_target = {}
        for event in events.about(self._journal, [f"mutes {project}"]):
            kind, _, target = event.text.partition(" ")
            if event.kind == "mute":
                by_target[kind, target] = event
            else:
                by_target.pop((kind, target), None)
        return Muted(by_target)
