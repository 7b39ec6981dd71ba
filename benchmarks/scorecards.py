"""Times scorecards over many tasks, beside folding the exported events.

Usage: python -m benchmarks.scorecards [TASKS]
"""

import json
import os
import random
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.timing import LANDDESK, seconds
from bot.agents.turn import Spent
from bot.config.settings import Config
from bot.desk.lookout import Lookout
from bot.forges.forge import Ci, Job
from bot.journal.cache import Cache
from bot.journal.database import Journal
from bot.journal.events import Act, Actor
from bot.judge.findings import Findings
from bot.judge.identity import Place
from bot.tasks import spend
from bot.tasks.store import Tasks
from bot.tasks.task import Asker, Task
from handlers.commands import registry
from handlers.commands.caller import Caller, Seat
from handlers.commands.declaration import Role
from handlers.commands.parsing import split

HARNESSES = {"claude-code": "plan", "codex": "billed", "acp": "billed", "anthropic": "billed"}
ANA = Act(Actor("U1", "Ana", "slack", "button"))


def commit(ref, message, path, parent=""):
    """As git fast-import reads it."""
    who = f"committer Ana <ana@example.com> {int(time.time())} +0000"
    lines = [f"commit refs/heads/{ref}", who, f"data {len(message)}", message]
    lines += [f"from {parent}"] * bool(parent)
    return "\n".join([*lines, f"M 644 inline {path}", f"data {len(path)}", path, ""])


def build(folder, count):
    """Six in ten land, as squashes. Every task keeps its branch."""
    repo, chance = folder / "shop", random.Random(1)

    def git(*args, stdin=None):
        return subprocess.check_output(["git", "-C", repo, *args], input=stdin, text=True)

    repo.mkdir()
    git("init", "-q", "-b", "main")
    git("fast-import", "--quiet", stdin=commit("main", "Start", "README"))
    start = git("rev-parse", "main").strip()
    script = [f"reset refs/heads/main\nfrom {start}\n"]
    for number in range(count):
        change = f"Do it\n\nLanddesk-Task: t{number}", f"{number % 100}/{number}.py"
        script.append(commit(f"landdesk/t{number}", *change, start))
        script += [commit("main", f"Squashed: {change[0]}", change[1])] * (number % 10 < 6)
    git("fast-import", "--quiet", stdin="".join(script))
    git("pack-refs", "--all")
    heads = git("for-each-ref", "--format=%(refname:lstrip=-1) %(objectname)").splitlines()
    heads = dict(map(str.split, heads))

    journal = Journal(folder)
    lookout = Lookout(Config().project_at(repo), journal, Cache(folder), patient=False)
    tasks, findings, project = Tasks(journal), Findings(journal), lookout.id
    with journal.transaction():
        for number in range(count):
            name, harness = f"t{number}", chance.choice(list(HARNESSES))
            draft = Task(
                **dict.fromkeys(("request", "said"), "Some words about the work. " * 10),
                **dict.fromkeys(("head", "first_published"), heads[name]),
                **{"project": project, "agent": harness, "harness": harness, "start": start},
                asker=Asker("U1", "Ana", "slack"),
                asked_at=time.time() - chance.uniform(60, 7200),
                first_checks=chance.choice(("green", "green", "red")),
                turns=1,
                cleaned=True,
            )
            task = tasks.add(draft, name, (), ANA)
            for state in ("working", "checking", "done", *["dropped"] * (number % 10 > 6)):
                tasks.set(task.id, state=state)
            tasks.announce(task, "Finished.")
            for _ in range(3):
                used = {"input_tokens": 900, "output_tokens": 90, "dollars": chance.random()}
                spend.record(tasks, task.id, Spent(model="m", billing=HARNESSES[harness], **used))
            lookout.hosting.board.keep_ci(task.head, Ci((Job("test", "passed"),)))
            if number % 3 == 0:
                place = Place("sql-injection", "a.py", 1, "", "", name)
                id = findings.add(project, place, task.branch, start, task.head, "closed")
                findings.decide(findings.get(id), chance.choice(("real", "not-real")), "", ANA)
    return git, lookout, tasks


def measure(folder, count):
    git, lookout, tasks = build(folder, count)
    env = os.environ | {"LANDDESK_HOME": str(folder)}

    def shell(*words):
        return subprocess.check_output([LANDDESK, *words, "--repo", folder / "shop"], env=env)

    def landed(_):
        return sum(row["landed"] for row in json.loads(shell("evals", "--json"))["rows"])

    def after_a_commit(scratch):
        git("fast-import", "--quiet", stdin=commit("main", "Mine", Path(scratch).name, "main^0"))
        return shell("evals")

    def fold(_):
        kinds = defaultdict(set)
        for event in map(json.loads, shell("events").splitlines()):
            kinds[event["subject"]].add(event["kind"])
        return sum("landed" in its for its in kinds.values())

    def in_chat(_):
        caller = Caller(ANA, (Seat(lookout, Role.MEMBER),))
        services = registry.Services(Config(), None, None, tasks)
        return registry.run(*registry.parse(split("evals")), caller, services).card.image.png

    cases = [
        ("The first read of the base", landed, 1),
        ("`evals`", lambda _: shell("evals"), 7),
        ("`evals --json`", landed, 7),
        ("`evals` after a new commit on the base", after_a_commit, 3),
        ("In chat with the chart, first time", in_chat, 1),
        ("In chat with the chart, later", in_chat, 7),
        ("Folding `events`, for the landed count alone", fold, 3),
    ]
    print("| Case | Seconds |\n|---|---|")
    for title, work, runs in cases:
        taken, result = seconds(work, runs)
        assert work not in (landed, fold) or result == sum(n % 10 < 6 for n in range(count))
        print(f"| {title} | {taken:.2f} |", flush=True)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        measure(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 10_000)
