"""Where each ending leaves a task, and what its thread is told. Call these within an update."""

from collections.abc import Sequence
from dataclasses import replace

from bot.agents.turn import Ending
from bot.crew.review import Problems
from bot.crew.site import Site
from bot.desk.look import Look
from bot.desk.row import Row, Tier
from bot.secrets import mask
from bot.tasks import budgets, orders, prompts
from bot.tasks.errands import Errand, Errands, automatic_cause
from bot.tasks.store import CALL, Tasks
from bot.tasks.task import Task
from bot.wording import clipped, duration

_PLAN_RETRY_SECONDS = 1800
_SHORTEST_PAUSE_SECONDS = 5
_MOST_QUOTED = 1500


def failed(tasks: Tasks, task: Task, cause: str) -> Task:
    cause = mask(cause).strip()
    if len(cause) > _MOST_QUOTED:
        cause = f"{cause[:300]}\n…\n{cause[300 - _MOST_QUOTED :]}"
    tasks.log(task.id, "failed", cause)
    tasks.announce(task, f"Failed. Its work is kept; retry {task.name} goes on.\n{cause}", CALL)
    return replace(task, state="failed", note=cause)


def after_turn(
    tasks: Tasks,
    task: Task,
    ending: Ending,
    question: str,
    ceilings: Sequence[budgets.Ceiling],
    now: float,
) -> Task:
    if ending.kind == "failed":
        return failed(tasks, task, ending.text)
    if ending.kind == "plan-limit":
        until = max(ending.resets_at or now + _PLAN_RETRY_SECONDS, now + _SHORTEST_PAUSE_SECONDS)
        text = f"Paused at the subscription's limit. It resumes in {duration(until - now)}."
        tasks.announce(task, text, once=f"paused {ending.resets_at} {task.tokens}")
        return replace(task, state="paused", not_before=until, note="at the subscription's limit")
    if ending.kind == "finished" and not task.unheard:
        if not question:
            return replace(task, state="checking")
        question = clipped(question, _MOST_QUOTED)
        # Entrants share a thread, so a plain reply would not say which of them it is for.
        how = "Answer with" if task.part == "entrant" else "Reply here, or"
        tasks.announce(task, f"The agent asks this. {how} tell {task.name} …\n{question}", CALL)
        return replace(task, state="asking", note=question)
    had_it_all = budgets.dollars_for_a_turn(tasks, task, ceilings) == budgets.dollars_left(ceilings)
    if ending.kind == "out-of-money" and had_it_all:
        task = replace(task, too_little=max(budgets.dollars_left(ceilings), 0))
    return requeued(tasks, task, ceilings)


def requeued(tasks: Tasks, task: Task, ceilings: Sequence[budgets.Ceiling]) -> Task:
    if not (ceiling := budgets.in_the_way(task, ceilings)):
        return replace(task, state="queued", note="")
    later = ", or it goes on tomorrow" if ceiling.daily else ""
    text = f"Stopped with {ceiling.text} used. Its work is kept."
    text = text if task.turns else f"Not started: {ceiling.text} is used."
    advice = f" An admin can extend {task.name}{later}."
    if ceiling.shared and task.part == "entrant":
        text = f"The whole race has stopped, with {ceiling.text} used. The work is kept."
        advice = f" An admin can extend R{task.contest}."
    once = f"over {ceiling.key} {ceiling.limit}"
    tasks.announce(task, text + advice, CALL, once, by_any_task=ceiling.shared)
    return replace(task, state="over-budget", note=f"{ceiling.text} used")


def handed_back(tasks: Tasks, task: Task, problems: Problems, conflict: str) -> Task:
    message = prompts.about_problems(problems.red, problems.findings, conflict)
    if trial := problems.unproved:
        message = f"{message}\n\n{prompts.about_unproved(trial.missing, trial.output)}".strip()
    return replace(
        orders.told(task, message) if message else task,
        state="queued",
        note=problems.summary,
        rounds=task.rounds + 1,
        handed=(*{*task.handed, *(finding.number for finding in problems.findings)},),
    )


def ended(
    tasks: Tasks, task: Task, row: Row | None, problems: Problems, is_done: bool, publishes: bool
) -> Task:
    if task.unheard:
        return replace(task, state="queued")
    if problems.summary:
        after = f"Stopped after {task.rounds} rounds" if task.rounds else "Finished"
        headline = f"{after}, with this still wrong: {problems.summary}."
    elif row is None:
        headline = f"Finished with no commit, but {task.left_behind}."
        headline = headline if task.left_behind else "Finished, with no change to land."
    else:
        worth_saying = (r.text for r in row.reasons if r.tier < Tier.AUTHOR or r.collisions)
        headline = f"Finished: {'; '.join(worth_saying)}. Review it with show {task.name}."
        if (
            publishes
            and task.workspace == "worktree"
            and not (task.watch or row.facts.closed_pull or task.part not in ("", "winner"))
        ):
            errand = Errand(project=task.project, kind="publish", subject=task.name)
            Errands(tasks.journal).request(errand, automatic_cause(task))
        elif task.published and task.published != row.work.head:
            headline += f" Say publish {task.name} to push the new commits."
    unmet = "" if is_done else orders.UNMET[task.done_rule]
    headline += f" {unmet.capitalize()}." if unmet else ""
    if task.part != "entrant":  # A race says so once, for all of them.
        tasks.announce(task, f"{headline}\n{clipped(task.said.strip(), _MOST_QUOTED)}", CALL)
    return replace(task, state="done" if is_done else "ended", note=problems.summary or unmet)


def meets_rule(site: Site, task: Task, look: Look) -> bool:
    """For a task whose agent has finished."""
    if task.done_rule in ("said", "manual"):
        return task.done_rule == "said"
    return site.has_commits(task) and (task.done_rule == "committed" or site.has_landed(task, look))
