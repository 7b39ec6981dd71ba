"""Listing a project's checks, and asking for them to be run."""

from dataclasses import replace

from bot.checks.standing import Standing
from bot.config.settings import Config
from bot.errors import BadInput
from bot.tasks.check_runs import CheckRuns, wanted_for
from bot.tasks.errands import Errand
from bot.tasks.store import Tasks
from handlers.cards.card import Card, Line, line, sentence, strong
from handlers.cards.checks import plan_lines, result_card
from handlers.commands.caller import Caller
from handlers.commands.declaration import PROJECT, WORK, Answer, Param, Pending, Role, command
from handlers.commands.errands import send
from handlers.commands.naming import find_work
from handlers.commands.parked import park_if_from_a_fork


@command("checks", "The checks that run here, and why the others do not", PROJECT, role=Role.MEMBER)
def list_checks(caller: Caller) -> Answer:
    plans = {seat.name: seat.lookout.plan() for seat in caller.seats}
    lines: list[Line] = []
    for project, plan in plans.items():
        lines += [line(strong(project))] * (len(plans) > 1)
        lines += plan_lines(plan)
    fields = ("name", "command", "runs_here", "reason", "required", "source")
    data = {
        "checks": [
            {"project": project} | {field: getattr(check, field) for field in fields}
            for project, plan in plans.items()
            for check in plan.checks
        ],
        "problems": [problem for plan in plans.values() for problem in plan.problems],
    }
    return Answer(Card(f"Checks · {', '.join(plans)}", tuple(lines)), data)


@command(
    "check",
    "Run the checks on a piece of work, or on the whole landing order",
    replace(WORK, required=False),
    Param("together", "On all that is ready, merged in landing order", "flag"),
    Param("again", "Run them even if this tree has a result", "flag"),
    Param("stop", "End its checks that are under way, as when one hangs", "flag"),
    PROJECT,
    role=Role.MEMBER,
)
def check(
    caller: Caller, config: Config, tasks: Tasks, work: str, together: bool, again: bool, stop: bool
) -> Answer:
    from bot.runner.runner import Runner  # It brings in asyncio, which no view needs.

    if stop:
        return _stop(caller, CheckRuns(tasks.journal), work)
    if together == bool(work):
        raise BadInput(f"check needs WORK or --together{', not both' * together}.")
    if together:
        Runner(config.sandbox, tasks.journal.file.parent).containment()
        seat = caller.one_seat()
        errand = Errand(project=seat.lookout.id, kind="together", words="again" * again)
        return send(caller, seat, tasks, errand, f"Checking {seat.name}'s work together", dict)
    lookout, _, row = named = find_work(caller, work)
    found, proof = row.work, row.facts.proof
    if not proof:
        raise BadInput(f"{found.name} has no change to check: {found.problem or 'no commits yet'}.")

    def result(standing: Standing) -> Answer:
        standing = replace(standing, edits_checks=proof.standing.edits_checks)
        data = {
            "result": "unknown" if standing.result == "none" else standing.result,
            "reason": "No checks apply." if standing.result == "none" else standing.reason,
            "checks": list(map(vars, standing.outcomes)),
            "edits_checks": standing.edits_checks,
        }
        return Answer(result_card(found.name, found.head, standing), data)

    outcomes = proof.standing.outcomes
    if not outcomes or not (again or any(outcome.result == "unknown" for outcome in outcomes)):
        return result(proof.standing)
    Runner(config.sandbox, tasks.journal.file.parent).containment()
    wanted = wanted_for(found, again, caller.asker)
    if parked := park_if_from_a_fork(caller, tasks.journal, named, checks=[wanted]):
        return parked
    runs = CheckRuns(tasks.journal)
    run = runs.add(lookout.id, wanted, caller.act.cause)

    def finished() -> Answer | None:
        outcome = runs.get(run).outcome
        return result(outcome) if outcome else None

    card = sentence("Checking ", strong(found.name), ". The result will follow.")
    return Answer(card, pending=Pending(finished, lambda: f"Checking {found.name}", check_run=run))


def _stop(caller: Caller, runs: CheckRuns, work: str) -> Answer:
    if not work:
        raise BadInput("--stop needs WORK. Checking together ends at check_minutes.")
    lookout, _, row = find_work(caller, work)
    name = row.work.name
    if not (its := [r for r in runs.waiting() if (r.project, r.work) == (lookout.id, name)]):
        raise BadInput(f"No check of {name} is under way.")
    for run in its:
        runs.finish(run, Standing("unknown", reason=f"{caller.name} stopped them."))
    return Answer(sentence("Stopped the checks of ", strong(name), "."), {"result": "unknown"})
