"""What is typed for each command, and what a real answer to it says."""

import json
import time
from itertools import count
from typing import NamedTuple

from benchmarks.everywhere.project import FLAGGED, commit, remote_branches
from bot.journal.events import LANDDESK, Act
from bot.judge.findings import Findings
from bot.tasks.parked import Parked, Proposal
from bot.tasks.task import Asker, Task
from bot.watches import sightings
from bot.watches.seen import Sighting
from handlers.commands import confirming, registry


class Cue(NamedTuple):
    words: str
    """Each {blank} is filled by the method of `Props` with that name, before the clock starts."""
    answer: str
    in_shell: str = ""
    """Where the shell says something else, as when it waits for the result."""


CUES = {
    "desk": Cue("desk", "Desk · shop"),
    "forecast": Cue("forecast", "Forecast · shop"),
    "show": Cue("show {branch}", r"\+[\d,]+ −\d"),
    "diff": Cue("diff {branch}", "Diff · ", "diff --git"),
    "judge": Cue(f"judge {FLAGGED}", "SQL injection"),
    "findings": Cue("findings", r"Findings · shop · \d+ open"),
    "evals": Cue("evals", "Scorecard · shop"),
    "evals judge": Cue("evals judge", "The judge · shop"),
    "verdict": Cue("verdict {finding} real", "is real, says"),
    "accept": Cue("accept {finding} it is a test", "but accepted, says"),
    "reply": Cue("reply {finding} see above", "Recorded as an answer"),
    "start": Cue("start tidy up", "Queued tidy-up"),
    "fix": Cue(f"fix {FLAGGED} use a parameter", "Queued fix-"),
    "race": Cue("race tidy up --agents quick,quick", "Queued race"),
    "pick": Cue("pick {entrant}", r"wins R\d"),
    "tell": Cue("tell {queued} be brief", "will hear that"),
    "stop": Cue("stop {queued}", "is stopped"),
    "retry": Cue("retry {stopped}", "is queued again"),
    "finish": Cue("finish {stopped}", "is done"),
    "drop": Cue("drop {stopped}", "is dropped"),
    "after": Cue("after {queued} none", "now waits for"),
    "extend": Cue("extend {queued} 5", "is extended"),
    "queue": Cue("queue", "Queue · "),
    "efforts": Cue("efforts", "No effort is under way"),
    "log": Cue("log {latest}", "Log · "),
    "spend": Cue("spend", "Last 30 days"),
    "checks": Cue("checks", "Checks · shop"),
    "check": Cue("check {branch} --again", "The result will follow", "green"),
    "publish": Cue("publish {finished}", "Publishing ", "[Pp]ushed"),
    "refresh": Cue("refresh", "Refreshing shop", "shop"),
    "parked": Cue("parked", "Parked · "),
    "approve": Cue("approve {proposal}", "[Aa]pproved by"),
    "decline": Cue("decline {proposal}", "[Dd]eclined by"),
    "watches": Cue("watches", "Watches · shop"),
    "watch": Cue("watch off circles", "circles.*off"),
    "dismiss": Cue("dismiss {sighting}", "is dismissed"),
    "schedule": Cue("schedule 0 0 29 2 * tidy up", "tidy-up"),
    "deps": Cue("deps", "Dependencies · shop"),
    "replay": Cue("replay --agent quick --last 1 --ceiling 1 --minutes 1", r"Replay R\d+ tries"),
    "replays": Cue("replays", "Replays · "),
    "status": Cue("status", "has been running"),
    "events": Cue("events --since 1d", r"\d events?", '"subject"'),
    "mute": Cue("mute path docs", "Muted the path"),
    "unmute": Cue("unmute path {muted}", "Unmuted the path"),
    "mutes": Cue("mutes", "(?i)muted"),
    "confirm": Cue("confirm {suggestion}", "Muted the path"),
    "help": Cue("help", "COMMAND"),
}
assert CUES.keys() >= registry.NAMES.keys(), f"No cue for {registry.NAMES.keys() - CUES.keys()}"

_START_WORK = ("judge", "check")
ORDERS = [c.name for c in registry.every_command() if c.records or c.name in _START_WORK]
VIEWS = [name for name in CUES if name not in ORDERS]


class Props:
    """Makes what a command acts on, so that no run finds its work already done."""

    def __init__(self, stage):
        self._stage, self._journal, self._serial = stage, stage.journal, count()
        self._branches = remote_branches(stage.repo)
        self._surface = ""
        if not self._journal.run("SELECT 1 FROM tasks LIMIT 1"):
            self.queued()

    def typed(self, name, surface):
        self._surface = surface
        return CUES[name].words.format_map(self)

    def __getitem__(self, blank):
        return getattr(self, blank)()

    def branch(self):
        return self._branches[next(self._serial) % len(self._branches)]

    def finding(self):
        return Findings(self._journal).present_in(self._stage.project, FLAGGED)[0].id

    def latest(self):
        return self._journal.run("SELECT name FROM tasks ORDER BY id DESC LIMIT 1")[0]["name"]

    def queued(self):
        return self._task(state="queued").name

    def stopped(self):
        return self._task(state="stopped").name

    def finished(self):
        task, repo = self._task(state="done", cleaned=True), self._stage.repo
        head = commit(repo, task.branch, "HEAD", {f"{task.name}.txt": task.name})
        return self._stage.tasks.set(task.id, start=repo.git("rev-parse", "HEAD"), head=head).name

    def entrant(self):
        _, said = self._stage.shell("race", "tidy up", "--agents", "quick,quick", "--json")
        task = self._stage.tasks.named(json.loads(said)["entrants"][0]["task"])
        head = commit(self._stage.repo, f"made/{task.name}", "HEAD", {"made.txt": task.name})
        self._stage.repo.git("branch", "-D", f"made/{task.name}")
        return self._stage.tasks.set(task.id, state="done", head=head).name

    def proposal(self):
        draft = Proposal(project=self._stage.project, key=self._name(), title="Tidy", why="Mess")
        return Parked(self._journal).propose(draft, Act(LANDDESK)).id

    def sighting(self):
        seen = Sighting(key=self._name(), thing=self._name(), title="An agent is stuck")
        found = sightings.Found(project=self._stage.project, watch="circles", sighting=seen)
        return sightings.save(self._journal, found).id

    def muted(self):
        self._stage.shell("mute", "path", path := self._name())
        return path

    def suggestion(self):
        asker = getattr(self._stage, self._surface).ana if self._surface != "shell" else ""
        made = confirming.Suggestion(["mute path docs"], ["shop"], self._surface, asker, "")
        return confirming.keep(self._journal, made, self._name())

    def _task(self, **facts):
        now, asker = time.time(), Asker("ana", "Ana", "shell")
        facts |= {"request": "Wait", "agent": "quick", "asked_at": now, "not_before": now + 86400}
        draft = Task(project=self._stage.project, asker=asker, **facts)
        return self._stage.tasks.add(draft, self._name(), (), Act(LANDDESK))

    def _name(self):
        return f"prop-{next(self._serial)}"
