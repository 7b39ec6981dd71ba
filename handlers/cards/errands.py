"""How an errand came out."""

from collections.abc import Mapping
from typing import Any

from bot.judge.change import Unread
from bot.judge.findings import Findings
from bot.landing.trials import Trial
from bot.tasks.errands import Errand
from bot.tasks.store import Tasks
from bot.watches import sightings
from bot.wording import counted
from handlers.cards.card import Card, Span, dim, item, line, sentence, strong
from handlers.cards.desk import problem_lines
from handlers.cards.judging import judged_card, replay_card
from handlers.cards.landing import trial_card
from handlers.cards.watches import found_items

_ATTEMPTS = {
    "publish": "publish {}",
    "look": "look with the {} watch",
    "refresh": "refresh{}",
    "judge": "judge {}",
    "judge replay": "replay with {}",
    "replay": "find cases for {}",
    "together": "check the work together{}",
}


def failure(errand: Errand) -> str:
    error = (errand.outcome or {}).get("error")
    return f"Could not {_ATTEMPTS[errand.kind].format(errand.subject)}: {error}" if error else ""


def errand_card(errand: Errand, project: str, tasks: Tasks) -> Card:
    outcome = errand.outcome or {}
    if failed := failure(errand):
        return sentence(failed)
    if errand.kind == "publish":
        return _published(errand.subject, outcome)
    if errand.kind == "together":
        return trial_card(Trial(**outcome), project)
    if errand.kind == "replay":
        return sentence(f"The cases of {errand.subject} are chosen.")
    if errand.kind == "judge replay":
        return replay_card(project, outcome)
    if errand.kind == "judge":
        unread, skipped = ([Unread(**file) for file in outcome[k]] for k in ("unread", "skipped"))
        raised = Findings(tasks.journal).numbered(outcome["findings"])
        return judged_card(
            errand.words, raised, unread, outcome["model"], outcome["failure"], skipped
        )
    if errand.kind == "refresh":
        if outcome["lacks"]:
            lines = [line(dim(f"Pull requests and CI were not asked about. {outcome['lacks']}"))]
        else:
            lines = [line(f"{counted(outcome['pulls'], 'open pull request')}.")]
        how = "partly refreshed" if outcome["problems"] else "refreshed"
        return Card(f"{project} · {how}", (*problem_lines(outcome["problems"]), *lines))
    found = sightings.numbered(tasks.journal, outcome["findings"])
    names = {task.id: task.name for task in tasks.numbered(one.task or 0 for one in found)}
    lines = [line("⚠ " * bool(outcome["cause"]), outcome["reason"]), *found_items(found, names)]
    return Card(f"{errand.subject} watch · {project} · {outcome['outcome']}", tuple(lines))


def _published(task: str, outcome: Mapping[str, Any]) -> Card:
    what = {
        "held": " is held, and nothing was pushed.",
        "pushed": " is pushed.",
        "opened": f" is published as #{outcome['number']}.",
        "updated": f" is published, and #{outcome['number']} is up to date.",
    }[outcome["result"]]
    link = (" ", Span(outcome["url"], url=outcome["url"])) if outcome["url"] else ()
    return Card(lines=(line(strong(task), what, *link), *map(item, outcome["reasons"])))
