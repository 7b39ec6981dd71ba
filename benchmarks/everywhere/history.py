"""Fills a journal with a team's past: tasks at a steady rate, each with all that it leaves."""

import json
import random
import time
from dataclasses import asdict

from bot.journal.events import LANDDESK, Act
from bot.tasks.parked import Parked, Proposal
from bot.tasks.task import Asker, Task

TASKS_A_DAY = 35
SEED = 2
_HARNESSES = ("claude-code", "codex", "acp", "anthropic")
_QUESTIONS = ("sql-injection", "swallowed-error", "weakened-test", "committed-secret")
_ROUND = ("working", "notice", "checking", "notice", "call", "tell", "queued")
_COLUMNS = ("id", "name", "project", "state", "effort", "changed_at")
_WORDS = "Some words about the work. "


def fill(journal, project, events, repo):
    """Ten times the events is a past ten times as long."""
    chance, drafts = random.Random(SEED), []
    while events > 0:
        drafts.append(draft := _draft(chance))
        events -= 3 + draft["rounds"] * (len(_ROUND) + 1) + draft["findings"] * 4
    now = time.time()
    blank = Task(project=0, request="", asker=Asker("U1", "Ana", "slack"), asked_at=0, agent="")
    usual = {key: value for key, value in asdict(blank).items() if key not in _COLUMNS}
    journal.run("PRAGMA cache_size = -300000")
    # Any real change will do, so that a replay finds its case as soon as it would in life.
    usual |= {
        "start": repo.git("rev-list", "-2", "HEAD").split()[-1],
        "head": repo.git("rev-parse", "HEAD"),
    }
    with journal.transaction():
        for age, draft in reversed(list(enumerate(drafts))):
            at = now - 3600 - age * 86400 / TASKS_A_DAY
            _Past(journal, project, at, chance).task(usual, **draft)
        for question in _QUESTIONS if drafts else ():
            # So many real findings would long ago have brought a proposal for a check.
            old = Proposal(project=project, key=f"check for {question}", title=question, why="")
            number = Parked(journal).propose(old, Act(LANDDESK)).number
            Parked(journal).decline(number, "", Act(LANDDESK))
        ((last,),) = journal.run("SELECT coalesce(max(id), 0) FROM events")
        for follower in ("finding messages follow event", f"lessons follow event {project}"):
            journal.set_mark(follower, last)
    journal.run("PRAGMA wal_checkpoint(TRUNCATE)")


def _draft(chance):
    return {
        "harness": chance.choice(_HARNESSES),
        "rounds": chance.randint(1, 7),
        "findings": chance.choice((0, 0, 1, 1, 3)),
        "lands": chance.random() < 0.7,
    }


class _Past:
    def __init__(self, journal, project, at, chance):
        self._journal, self._project, self._at, self._chance = journal, project, at, chance
        self._events = []

    def task(self, usual, harness, rounds, findings, lands):
        head, state = self._chance.randbytes(20).hex(), "done" if lands else "dropped"
        name, dollars = f"past-{head[:10]}", self._chance.random()
        facts = usual | {"request": _WORDS * 10, "said": _WORDS * 10, "asked_at": self._at}
        facts |= {"agent": harness, "harness": harness, "turns": rounds}
        facts |= {"dollars": {"billed": dollars}, "first_checks": "green", "cleaned": True}
        id = self._add("tasks", None, name, self._project, state, "", self._at, facts, None)
        self._event(f"T{id}", "asked")
        for _ in range(rounds):
            for kind in _ROUND:
                self._event(f"T{id}", kind, _WORDS * (kind in ("notice", "call", "tell")))
            wanted = [f"landdesk/{name}", head, [], False, None]
            green = {"result": "green", "outcomes": []}
            run = self._add("check_runs", None, self._at, self._project, head, wanted, green, None)
            self._event(f"C{run}", "green", name)
            used = ("model", "billed", dollars / rounds, 9000, 900, "agent")
            self._add("spend", self._at, self._project, id, *used)
        for _ in range(findings):
            self._finding(f"landdesk/{name}", head)
        self._event(f"T{id}", state)
        self._event(f"T{id}", "landed" if lands else "notice")
        if lands:
            self._add("landings", self._project, head, id, self._at, "", 0, [head], None)
        self._journal.run(
            "INSERT INTO events SELECT NULL, value ->> 0, ?, value ->> 1, value ->> 2, value ->> 3,"
            " 'U1', 'Ana', 'slack', 'button', NULL FROM json_each(?)",
            *(self._project, json.dumps(self._events)),
        )

    def _finding(self, work, head):
        place = (self._chance.choice(_QUESTIONS), "a.py", 1, "code", "", head)
        row = (self._project, work, head, "closed", *place, "rules", head, None)
        number = self._add("findings", None, *row)
        for kind in ("present", "answer", self._chance.choice(("real", "not-real")), "closed"):
            self._event(f"F{number}", kind)

    def _event(self, subject, kind, text=""):
        self._at += 5
        self._events.append((self._at, subject, kind, text))

    def _add(self, table, *row):
        values = (json.dumps(v) if isinstance(v, dict | list) else v for v in row)
        insert = f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))}) RETURNING rowid"
        return self._journal.run(insert, *values)[0][0]
