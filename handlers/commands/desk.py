"""The two overviews: desk and forecast."""

from bot.config.settings import Config, Person
from bot.desk.look import Look
from bot.desk.lookout import Lookout
from bot.desk.row import Row
from bot.errors import BadInput
from bot.forges.board import PullRecord
from bot.landing.breakages import Breakage, Breakages
from bot.landing.order import landing, ready_tier
from bot.landing.trials import Trials
from bot.tasks.store import Tasks
from bot.wording import counted
from handlers.cards.card import Card, Line, item, line, strong
from handlers.cards.collisions import forecast_lines
from handlers.cards.desk import Placed, all_rows, desk_card, problem_lines
from handlers.cards.landing import checked_lines, order_lines, ready_lines
from handlers.commands.caller import Caller
from handlers.commands.declaration import ALL, PROJECT, Answer, Param, command

_WHOSE = Param("whose", "Only your own work", "word", choices=("mine",))


@command("desk", "Every piece of work, in the order it is cheapest to trust", _WHOSE, ALL, PROJECT)
def desk(caller: Caller, config: Config, tasks: Tasks, whose: str, all: bool) -> Answer:
    looks, problems = caller.looks(lambda lookout: lookout.look(everything=all).overview)
    rows = all_rows(looks)
    if whose:
        rows = _own(caller, config, looks, rows)
    lines: list[Line] = []
    together = []
    for look in looks:
        ready = ready_tier(_lookout(caller, look), [row for of, row in rows if of is look])
        green, breakages = _checked(tasks, look)
        said = [*ready_lines(ready, green, breakages), *checked_lines(green, breakages)]
        lines += (item(f"{look.project.name}: " * (len(looks) > 1), *one.spans) for one in said)
        failing = [list(one.heads) for one in breakages]
        facts = {"order": ready.names, "green": green, "red": failing}
        together.append({"project": look.project.name, **facts})
    listing = [row_data(look, row) for look, row in rows if caller.in_shell]
    data = {"rows": listing, "together": together, "problems": problems}
    return Answer(desk_card(looks, rows, problems, lines), data)


@command("forecast", "Which work conflicts, and an order in which the rest lands", ALL, PROJECT)
def forecast(caller: Caller, tasks: Tasks, all: bool) -> Answer:
    looks, problems = caller.looks(lambda lookout: lookout.look(all, reads=False).overview)
    lines = problem_lines(problems)
    landings = [(look, landing(_lookout(caller, look), look)) for look in looks]
    for look, found in landings:
        lines += [line(strong(look.project.name))] * (len(looks) > 1)
        lines += forecast_lines(look)
        lines += order_lines(look, found, list(checked_lines(*_checked(tasks, look))))
    count = counted(sum(len(look.groups) for look in looks), "collision")
    names = ", ".join(look.project.name for look in looks)
    card = Card(f"Forecast · {names} · {count}", tuple(lines))
    if not caller.in_shell:
        return Answer(card)
    data = {
        "collisions": [
            {"project": look.project.name, **vars(collision)}
            for look in looks
            for collision in look.forecast.collisions
        ],
        "unknown": [
            {"project": look.project.name, **vars(doubt)}
            for look in looks
            for doubt in look.forecast.unknown
        ],
        "order": [name for _, found in landings for name in found.names],
        "left_out": [
            {"project": look.project.name, **vars(one)}
            for look, found in landings
            for one in found.blocked
        ],
        "problems": problems,
    }
    return Answer(card, data)


def _lookout(caller: Caller, look: Look) -> Lookout:
    return caller.within(look.project.name).one_seat().lookout


def _checked(tasks: Tasks, look: Look) -> tuple[list[str], list[Breakage]]:
    journal, id = tasks.journal, look.project_id
    return Trials(journal, id).green(look), Breakages(journal, id).holding(look)


def row_data(look: Look, row: Row) -> dict[str, object]:
    work = row.work
    return {
        "project": look.project.name,
        "name": work.name,
        "head": work.head,
        "tier": row.tier.name.lower(),
        "reasons": [reason.text for reason in row.reasons],
        "lines": work.lines,
        "added": work.added,
        "removed": work.removed,
        "owner": row.owner,
        "task": row.facts.task.name if row.facts.task and not row.facts.race else None,
        "race": row.facts.race or None,
        "moved_at": work.moved_at,
        "base": work.target.name,
        "parent": work.parent or None,
        "pull": row.facts.pull and _pull_data(row.facts.pull),
        "ci": row.facts.proof and row.facts.proof.ci and row.facts.proof.ci.outcome,
        "from_fork": work.from_fork,
    }


def _pull_data(record: PullRecord) -> dict[str, object]:
    fields = ("number", "title", "url", "author", "draft")
    reviews = record.reviews and vars(record.reviews)
    return {field: getattr(record.pull, field) for field in fields} | {"reviews": reviews}


def _own(caller: Caller, config: Config, looks: list[Look], rows: list[Placed]) -> list[Placed]:
    def asked_for(row: Row) -> bool:
        asker = row.facts.task and row.facts.task.asker
        linked = asker and caller.person and caller.person.chat_id(asker.surface)
        return bool(asker and asker.id in (caller.act.actor.id, linked))

    try:
        me = {look.project.name: _identities(caller, config, look) for look in looks}
    except BadInput:
        if not any(asked_for(row) for _, row in rows):
            raise
        me = {}
    return [
        (look, row)
        for look, row in rows
        if asked_for(row) or any(row.belongs_to(p) for p in me.get(look.project.name, ()))
    ]


def _identities(caller: Caller, config: Config, look: Look) -> list[Person]:
    if caller.person:
        return [caller.person]
    if not caller.at_the_machine:
        raise BadInput(
            "I cannot tell which work is yours. Ask an admin to put your id,"
            f" {caller.act.actor.id}, and your git address under [people] in the config."
        )
    repository = caller.within(look.project.name).one_seat().lookout.repository
    if not (email := repository.settings().get("user.email")):
        raise BadInput("I cannot tell which work is yours. Set git config user.email.")
    return [Person(emails=(email,)), *(p for p in config.people.values() if p.wrote(email))]
