"""A task: one request, for one agent, in one repository."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from bot.wording import clipped

State = Literal[
    "queued",
    "working",
    "checking",
    "asking",
    "paused",
    "over-budget",
    "stopped",
    "failed",
    "ended",
    "done",
    "dropped",
]
"""Ended: its agent has finished, and its done rule is not yet met."""

DoneRule = Literal["said", "committed", "merged", "manual"]
DONE_RULES: tuple[DoneRule, ...] = ("said", "committed", "merged", "manual")

RUNNING: tuple[State, ...] = ("working", "checking")
GOING: tuple[State, ...] = ("queued", *RUNNING, "paused")
"""These go on without anybody's help."""
HALTED: tuple[State, ...] = ("stopped", "failed", "dropped")
UNFINISHED: tuple[State, ...] = (*GOING, "asking", "over-budget", "stopped", "failed", "ended")

BRANCH_PREFIX = "landdesk/"


@dataclass(frozen=True)
class Asker:
    id: str
    name: str
    surface: str
    channel: str = ""


class Trial(NamedTuple):
    """What came of trying a task's new check."""

    head: str
    command: str
    missing: str = ""
    """Empty when it is proved."""
    output: str = ""
    mendable: bool = True


@dataclass(frozen=True, kw_only=True)
class Task:
    id: int = 0
    name: str = ""
    project: int
    state: State = "queued"
    effort: str = ""
    changed_at: float = 0
    """When its state last changed."""

    request: str
    title: str = ""
    """Given by a watch, whose requests all read alike."""
    asker: Asker
    asked_at: float
    agent: str
    harness: str = ""
    template: str = ""
    contest: int = 0
    """The race or replay that it is part of."""
    part: Literal["", "entrant", "winner", "loser", "replay"] = ""
    """An entrant becomes a winner or a loser when somebody picks."""
    case: Mapping[str, Any] = field(default_factory=dict)
    """What a replay repeats, and how it scored, as JSON."""
    metering: str = "live"
    persona: str = ""
    workspace: Literal["worktree", "checkout"] = "worktree"
    done_rule: DoneRule = "said"
    after: tuple[int, ...] = ()
    not_before: float = 0
    outside: bool = False
    """It carries text from outside the team, so its network is closed."""
    fixes: str = ""
    """The work that it was started on top of, to mend."""
    catches_up: bool = False
    """What it starts from conflicts with the base, and resolving that is part of the job."""
    watch: str = ""
    """The watch whose finding it works on. Such work is published only by a person."""
    bumps: tuple[tuple[str, ...], ...] = ()
    """Dependency bumps for the package manager to make, before any agent has a turn."""
    bump_tries: Mapping[str, int] = field(default_factory=dict)
    proves: tuple[tuple[str, str, str, str], ...] = ()
    """What its new check must catch: each finding's id and path, and its change's two ends."""
    trial: Trial | None = None
    bring: tuple[str, ...] = ()
    """Commits to merge into its branch before its next turn."""

    start: str = ""
    head: str = ""
    conversation: tuple[str, ...] = ()
    """What it has been told since the request. The first `delivered` of these, it has heard."""
    delivered: int = 0
    handed: tuple[int, ...] = ()
    """The findings that it has been asked to account for."""
    warned_of: tuple[str, ...] = ()
    memory: str = ""
    turns: int = 0
    rounds: int = 0
    interruptions: int = 0
    doing: str = ""
    said: str = ""
    note: str = ""
    """Why it is in this state, or what is still wrong with its work."""
    left_behind: str = ""
    wrote: tuple[str, ...] = ()

    model: str = ""
    seconds: float = 0
    dollars: Mapping[str, float] = field(default_factory=dict)
    """By billing. Never added together."""
    tokens: int = 0
    unpriced: bool = False
    extra_dollars: float = 0
    extra_minutes: float = 0
    too_little: float = 0
    """Dollars that were left when its harness said that they were not enough."""

    first_checks: str = ""
    """The result when its agent first finished with a change."""
    first_published: str = ""
    published: str = ""
    """The commit that was last pushed."""
    excuse: str = ""
    """Who published that commit although it was red, and why."""
    pull_url: str = ""
    signed_off: bool = False
    cleaned: bool = False

    @property
    def branch(self) -> str:
        """Also its name on the desk, even in a shared checkout, where there is no such branch."""
        return BRANCH_PREFIX + self.name

    @property
    def subject(self) -> str:
        return f"T{self.id}"

    @property
    def headline(self) -> str:
        return self.title or self.request.strip().split("\n")[0]

    @property
    def gist(self) -> str:
        """The note on one line. When it quotes output, the cause is at the end of that."""
        first, *output = self.note.strip().split("\n")
        return clipped(f"{first} {output[-1]}" if output and first.endswith(":") else first, 200)

    @property
    def unheard(self) -> tuple[str, ...]:
        return self.conversation[self.delivered :]
