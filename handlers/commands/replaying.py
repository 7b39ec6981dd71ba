"""Trying a candidate agent on work that has already landed."""

import re
import time
from dataclasses import asdict, replace

from bot.config.settings import Config
from bot.errors import BadInput
from bot.replays import results
from bot.replays.case import case_from, reason_of
from bot.replays.ending import OVER
from bot.replays.results import Replay
from bot.tasks.contests import Contest, Contests
from bot.tasks.requests import amount_in
from bot.tasks.spend import money
from bot.tasks.store import Tasks
from bot.tasks.task import Task
from bot.wording import counted
from handlers.cards.card import Card, dim, line, sentence, strong
from handlers.cards.replays import replay_card, replay_item, time_bound
from handlers.commands.caller import Caller, Seat
from handlers.commands.declaration import PROJECT, Answer, Param, Pending, Role, command
from handlers.commands.queuing import AGENT, PERSONA, WAIT, drafted

USUAL_CASES, MOST_CASES = 5, 50
_MOST_LISTED = 20


@command(
    "replay",
    "Rerun the latest landed work with a candidate agent, and score it",
    replace(AGENT, help="The candidate, one under [agents] in the config"),
    Param("last", f"How many cases; {USUAL_CASES} by default", "option"),
    Param("ceiling", "The most dollars to spend on all of them", "option"),
    Param("minutes", "The most for each case. An agent that reports no cost needs it", "option"),
    PERSONA,
    Param("stop", "Stop this replay instead, such as R3", "option"),
    WAIT,
    PROJECT,
    role=Role.ADMIN,
    records=True,
)
def replay(
    caller: Caller,
    config: Config,
    tasks: Tasks,
    agent: str,
    last: str,
    ceiling: str,
    minutes: str,
    persona: str,
    stop: str,
    wait: bool,
) -> Answer:
    if stop:
        return _stop(caller, tasks, stop)
    if not (agent and ceiling):
        raise BadInput(
            "Say which agent, and the most to spend: replay --agent NAME --last 5 --ceiling 20"
        )
    last = last or str(USUAL_CASES)
    if not (re.fullmatch(r"[0-9]{1,9}", last) and 1 <= int(last) <= MOST_CASES):
        raise BadInput(f"--last takes a number of cases from 1 to {MOST_CASES}.")
    seat, dollars, most_minutes = caller.one_seat(), amount_in(ceiling), amount_in(minutes)
    draft = drafted(caller, config, tasks, seat, "", agent, persona)
    if draft.metering == "none" and not most_minutes:
        raise BadInput(
            f"{draft.agent} reports no cost, so no ceiling in dollars can stop it."
            " To bound it by time, add the most for each case, such as --minutes 15."
        )
    if most_minutes:
        draft = replace(draft, extra_minutes=most_minutes - seat.lookout.project.task_minutes)
    facts = {"last": int(last), "minutes": most_minutes, "sandbox": config.sandbox}
    wanted = Contest(
        project=seat.lookout.id,
        kind="replay",
        dollars=dollars,
        asker=caller.asker,
        at=time.time(),
        facts=facts | {"draft": asdict(draft)},
    )
    begun = results.standing(tasks, results.begin(tasks, wanted, caller.act))
    id, cases = begun.contest.id, counted(int(last), "case")
    doing = f" tries {draft.agent} on up to {cases}, for at most {money(dollars)}."
    lines = [line("Replay ", strong(id), f"{doing} See replays {id}.")]
    lines += [line(dim(time_bound(begun)))] * bool(most_minutes)
    pending = _pending(caller, tasks, begun) if wait else None
    return Answer(Card(lines=tuple(lines)), _data(begun), pending)


@command(
    "replays",
    "How candidates did on landed work",
    Param("id", "One replay, such as R3", "word"),
    PROJECT,
    role=Role.MEMBER,
)
def replays(caller: Caller, tasks: Tasks, id: str) -> Answer:
    if id:
        return _shown(*_named(caller, tasks, id))
    contests = Contests(tasks.journal)
    found = [one for project in caller.projects for one in contests.of_project(project, "replay")]
    found.sort(key=lambda one: -one.number)
    latest = [results.standing(tasks, one) for one in found[:_MOST_LISTED]]
    card = Card(f"Replays · {len(found) or 'none yet'}", tuple(map(replay_item, latest)))
    return Answer(card, {"replays": list(map(_data, latest))})


def _stop(caller: Caller, tasks: Tasks, typed: str) -> Answer:
    found, _ = _named(caller, tasks, typed)
    if found.is_over:
        raise BadInput(f"{found.contest.id} is not running: it is {found.state}.")
    results.stop(tasks, found.contest, caller.act)
    card = sentence(strong(found.contest.id), " is stopped. The cases already scored are kept.")
    return Answer(card, {"replay": found.contest.id})


def _pending(caller: Caller, tasks: Tasks, begun: Replay) -> Pending:
    def result() -> Answer | None:
        now, seat = _named(caller, tasks, begun.contest.id)
        return _shown(now, seat) if now.is_over else None

    def progress() -> str:
        cases = tasks.in_contest(begun.contest.number)
        over = sum(task.state in OVER for task in cases)
        return f"{over} of {counted(len(cases), 'case')} over" if cases else "Finding cases"

    return Pending(result, progress, errand=begun.errand.id, contest=begun.contest.number)


def _named(caller: Caller, tasks: Tasks, typed: str) -> tuple[Replay, Seat]:
    number = re.fullmatch(r"R?([0-9]{1,15})", typed, re.IGNORECASE)
    for contest in Contests(tasks.journal).numbered([int(number[1])] if number else []):
        if contest.kind == "replay" and (seat := caller.seat_in(contest.project)):
            return results.standing(tasks, contest), seat
    raise BadInput(f"There is no replay {typed[:60]} here. See replays.")


def _shown(found: Replay, seat: Seat) -> Answer:
    return Answer(replay_card(found, seat.name), _data(found))


def _data(found: Replay) -> dict[str, object]:
    return {
        "replay": found.contest.id,
        "agent": found.candidate.agent,
        "state": found.state,
        "ceiling": found.ceiling.limit,
        "dollars": results.total(task.dollars for task in found.tasks),
        **{name: {**vars(count), "rate": count.rate} for name, count in found.counts.items()},
        "cases": list(map(_case_data, found.tasks)),
        "passed_over": [{"case": name, "reason": why} for name, why in found.passed_over.items()],
        "shortfall": found.shortfall or None,
    }


def _case_data(task: Task) -> dict[str, object]:
    case = case_from(task.case)
    return {
        "case": case.name,
        "task": task.name,
        "start": task.start,
        "head": task.head or None,
        "score": case.score and asdict(case.score),
        "not_replayed": reason_of(task) if task.state in OVER and not case.score else None,
        "cut_short": case.cut_short or None,
        "rounds": task.rounds,
        "first_checks": task.first_checks or None,
        "dollars": task.dollars or None,
        "seconds": task.seconds,
        "original": {"size": case.size, "dollars": case.dollars or None},
    }
