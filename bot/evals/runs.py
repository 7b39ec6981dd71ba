"""Each task as a scorecard needs it, read in a few queries however many there are."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from operator import itemgetter
from typing import Literal, NamedTuple, cast

from bot.desk.lookout import Lookout
from bot.evals import landings
from bot.forges.board import Board
from bot.forges.forge import Ci, Job, JobState
from bot.journal.database import Journal
from bot.journal.revisions import revisions
from bot.judge.findings import Findings
from bot.tasks.task import BRANCH_PREFIX, GOING, HALTED, UNFINISHED

FACETS = ("harness", "model", "persona", "template", "agent")
FINISHED = ("ended", "done")

_STATES = ", ".join(f"'{state}'" for state in (*UNFINISHED, "done", "dropped"))
_FACTS = "asked_at workspace start head contest part turns dollars unpriced first_checks"
_PATHS = ", ".join(f"'$.{name}'" for name in (*_FACTS.split(), "first_published"))
_TASKS = f"""
SELECT id, name, state, json_extract(facts, ?2, {_PATHS}),
    (SELECT json_group_array(json_array(at, kind)) FROM events
        WHERE subject = 'T' || tasks.id AND project = ?1 AND kind IN ({_STATES}))
FROM tasks WHERE id IN (SELECT value FROM json_each(?3))
"""
_RECENT_OR_WAITING = f"""
SELECT id FROM tasks WHERE project = ?1 AND changed_at >= ?2
UNION SELECT id FROM tasks WHERE +project = ?1 AND state IN {UNFINISHED}
UNION SELECT id FROM tasks WHERE +project = ?1 AND name IN (SELECT value FROM json_each(?3))
UNION SELECT id FROM tasks INDEXED BY tasks_in_checkout
    WHERE project = ?1 AND json_extract(facts, '$.workspace') = 'checkout'
"""
_DECIDED = """
SELECT value FROM json_each(?2) WHERE EXISTS (SELECT 1 FROM tasks CROSS JOIN landings
    WHERE json_extract(facts, '$.contest') = +value AND landings.project = ?1 AND task = tasks.id)
"""

Outlook = Literal["landed", "lost", "agent", "people"]
"""Lost: it ended without landing. The last two say whom it waits on."""


class Run(NamedTuple):
    name: str
    """Its harness, model, persona or template."""
    asked_at: float
    states: Sequence[tuple[float, str]]
    """Each later state with the time it began, oldest first."""
    outlook: Outlook
    landed_at: float | None = None
    reverted: bool = False
    dollars: Mapping[str, float] = {}
    cost_unknown: bool = False
    """Wholly or in part."""
    checks_green: bool | None = None
    ci_green: bool | None = None
    findings: int = 0
    rulings: Sequence[bool] = ()
    """Whether people found each real."""
    won: bool | None = None


def of_project(journal: Journal, lookout: Lookout, facet: str, since: float = 0) -> list[Run]:
    """At least those that were asked for since then, and those that still wait."""
    project, branches, since = lookout.id, lookout.task_branches(), since // 3600 * 3600
    now = revisions(journal)
    at_work = "SELECT id FROM tasks WHERE state = 'working' AND +project = ?"
    working = {id for (id,) in journal.run(at_work, project)}

    def at_rest() -> list[Run]:
        names = json.dumps([branch.removeprefix(BRANCH_PREFIX) for branch in branches])
        ids = {id for (id,) in journal.run(_RECENT_OR_WAITING, project, since, names)}
        return _runs(journal, project, ids - working, facet, branches)

    facts = now.tasks, now.findings, now.checks, now.pulls, project, facet, since, branches, working
    rest = lookout.memo.of("runs", at_rest, *facts)
    return [*rest, *_runs(journal, project, working, facet, branches)]


def _runs(
    journal: Journal, project: int, ids: Collection[int], facet: str, branches: Collection[str]
) -> list[Run]:
    fates = landings.fates(journal, project, ids)
    rows = [
        (id, BRANCH_PREFIX + name, state, json.loads(facts), states)
        for id, name, state, facts, states in journal.run(
            _TASKS, project, f"$.{facet}", json.dumps(list(ids))
        )
    ]
    raised, rulings = _findings(journal, project, [row[1] for row in rows])
    ci = _first_ci(journal, project, [row[3][-1] for row in rows])
    closed = Board(journal, project).closed_at(r[3][4] for r in rows if r[0] not in fates)
    contests = json.dumps(list({row[3][5] for row in rows if row[3][5]}))
    decided = {contest for (contest,) in journal.run(_DECIDED, project, contests)}
    runs = []
    for id, branch, state, facts, states in rows:
        name, asked_at, workspace, start, head, contest, part, *rest = facts
        turns, dollars, unpriced, checks, pushed = rest
        if part == "replay":
            continue
        fate = fates.get(id)
        can_land = head and head != start and head not in closed
        can_land = can_land and (workspace == "checkout" or branch in branches)
        beaten = part == "loser" or (part == "entrant" and contest in decided)
        runs.append(
            Run(
                name=name or "",
                asked_at=asked_at,
                states=sorted(json.loads(states), key=itemgetter(0)),
                outlook="landed" if fate else _outlook(state, bool(can_land), beaten),
                landed_at=fate.landed_at if fate else None,
                reverted=fate is not None and fate.reverted_at is not None,
                dollars=dollars,
                cost_unknown=bool(unpriced or (not dollars and (turns or fate))),
                checks_green={"green": True, "red": False}.get(checks),
                ci_green=ci.get(pushed),
                findings=raised[branch],
                rulings=rulings.get(branch, ()),
                won={"winner": True, "loser": False}.get(part),
            )
        )
    return runs


def _outlook(state: str, can_land: bool, beaten: bool) -> Outlook:
    if beaten or state in HALTED or (state == "done" and not can_land):
        return "lost"
    return "agent" if state in GOING else "people"


def _findings(
    journal: Journal, project: int, works: Sequence[str]
) -> tuple[Counter[str], dict[str, list[bool]]]:
    found, rulings = Findings(journal).in_works(project, works), defaultdict(list)
    for finding in found:
        if finding.persons_ruling:
            rulings[finding.work].append(finding.is_real_to_people)
    return Counter(finding.work for finding in found), rulings


def _first_ci(journal: Journal, project: int, heads: Sequence[str]) -> dict[str, bool]:
    """Whether each commit passed without ever being seen red. Absent while that is not known."""
    rows = journal.run(
        "SELECT head, head IN once_red, (SELECT group_concat(DISTINCT json_extract(value, '$[1]'))"
        " FROM json_each(jobs)) FROM ci WHERE project = ?"
        " AND head IN (SELECT value FROM json_each(?))",
        *(project, json.dumps(heads)),
    )
    results = {}
    for head, was_red, states in rows:
        outcome = _outcome(states or "")
        if was_red or outcome in ("red", "passed"):
            results[head] = not was_red and outcome == "passed"
    return results


@cache
def _outcome(states: str) -> str:
    return Ci(tuple(Job("", cast(JobState, state)) for state in states.split(","))).outcome
