"""Silencing notices about a piece of work, a path or a rule."""

from bot.desk.mutes import KINDS, Mutes
from bot.errors import BadInput, suggestion
from bot.judge.questions import QUESTIONS
from handlers.cards.card import Card, code, dim, item, sentence
from handlers.cards.findings import who
from handlers.commands.caller import Caller
from handlers.commands.declaration import PROJECT, Answer, Param, Role, command
from handlers.commands.naming import NoSuchWork, find_work

_WHAT = Param("what", "A branch, a path or a rule; or the word work, path or rule", "word", True)
_NAME = Param("name", "After work, path or rule: which one", "word")
_RULES = {q.title.casefold().replace(" ", "-"): q.name for q in QUESTIONS.values()}


@command(
    "mute",
    "Stop notices about a piece of work, a path or a rule",
    _WHAT,
    _NAME,
    PROJECT,
    role=Role.MEMBER,
    records=True,
)
def mute(caller: Caller, mutes: Mutes, what: str, name: str) -> Answer:
    kind, typed = _kind_and_name(what, name)
    caller, kind, target = _resolve(caller, kind, typed)
    seat = caller.one_seat()
    mutes.set(seat.lookout.id, kind, target, True, caller.act)
    said = f" in {seat.name}. The desk still counts it. Undo with unmute {kind} {target}."
    return Answer(
        sentence(f"Muted the {kind} ", code(target), said), {"kind": kind, "name": target}
    )


@command("unmute", "Undo a mute", _WHAT, _NAME, PROJECT, role=Role.MEMBER, records=True)
def unmute(caller: Caller, mutes: Mutes, what: str, name: str) -> Answer:
    kind, typed = _kind_and_name(what, name)
    muted = [(s, *target) for s in caller.seats for target in mutes.of(s.lookout.id).by_target]
    for seat, its_kind, target in muted:
        spellings = (target.casefold(), f"{seat.name}:{target}".casefold())
        if kind in ("", its_kind) and _as_path(typed).casefold() in spellings:
            mutes.set(seat.lookout.id, its_kind, target, False, caller.act)
            card = sentence(f"Unmuted the {its_kind} ", code(target), f" in {seat.name}.")
            return Answer(card, {"kind": its_kind, "name": target})
    raise BadInput(f"{typed} is not muted.{suggestion(typed, (target for *_, target in muted))}")


@command("mutes", "What is muted, and by whom", PROJECT, role=Role.MEMBER)
def list_mutes(caller: Caller, mutes: Mutes) -> Answer:
    muted = [
        {"project": seat.name, "kind": kind, "name": target, "by": who(event.actor)}
        for seat in caller.seats
        for (kind, target), event in mutes.of(seat.lookout.id).by_target.items()
    ]
    lines = (
        item(f"{m['kind']} ", code(m["name"]), dim(f" · {m['project']} · {m['by']}")) for m in muted
    )
    return Answer(Card("Muted" if muted else "Nothing is muted", tuple(lines)), {"mutes": muted})


def _kind_and_name(what: str, name: str) -> tuple[str, str]:
    if not name:
        return "", what
    if rule := _rule(f"{what} {name}"):
        return "rule", rule
    if what.casefold() not in KINDS:
        raise BadInput(f"{what} is not work, path or rule.{suggestion(what, KINDS)}")
    return what.casefold(), name


def _resolve(caller: Caller, kind: str, typed: str) -> tuple[Caller, str, str]:
    if kind in ("", "rule") and (rule := _rule(typed)):
        return caller, "rule", rule
    if kind == "rule":
        raise BadInput(f"There is no rule {typed}. The rules are {', '.join(QUESTIONS)}.")
    if kind == "path":
        return caller, "path", _as_path(typed)
    try:
        named = find_work(caller, typed)
    except NoSuchWork as problem:
        if kind:
            raise
        path = _as_path(typed)
        if "*" in path or typed.endswith("/") or caller.one_seat().lookout.has_path(path):
            return caller, "path", path
        near = (
            suggestion(typed, QUESTIONS)
            or f" For a path that does not exist yet: mute path {typed}"
        )
        raise BadInput(f"{problem}{near}") from None
    return caller.within(named.look.project.name), "work", named.row.work.name


def _rule(typed: str) -> str | None:
    return _RULES.get(typed.casefold().replace(" ", "-").replace("_", "-"))


def _as_path(typed: str) -> str:
    return typed.removeprefix("./").strip("/") or "*"
