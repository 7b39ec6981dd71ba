"""Finds the piece of work that somebody named."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from bot.desk.look import Look
from bot.desk.lookout import Lookout
from bot.desk.row import Row
from bot.errors import BadInput, suggestion
from bot.tasks.task import BRANCH_PREFIX
from bot.wording import listed
from bot.work.survey import RECENT
from handlers.commands.caller import Caller


class NoSuchWork(BadInput):
    pass


class Named(NamedTuple):
    lookout: Lookout
    look: Look
    row: Row


def find_work(caller: Caller, typed: str, read_now: bool = False, in_full: bool = False) -> Named:
    """`typed` may be PROJECT:WORK. Only a look `in_full` reads other work and forecasts."""
    project, _, name = ("", "", typed) if "://" in typed else typed.rpartition(":")
    if project:
        caller = caller.within(project)

    def look_for(name: str, among: Caller, everything: bool = False) -> list[Look]:
        return among.looks(
            lambda lookout: lookout.look(
                everything, [name], [name] * read_now, in_full and not everything, in_full
            )
        )[0]

    looks = look_for(name, caller)
    matches = [
        (look, found)
        for look in looks
        if (
            found := _closest(name, _names(look))
            or _by_pull(look, name)
            or _at_commit(caller, look, name)
        )
    ]
    if len(matches) > 1:
        choices = listed([f"{look.project.name}:{found}" for look, found in matches], 10)
        raise BadInput(f"Say which one: {choices}.")
    if not matches:
        near = suggestion(name, (known for look in looks for known in _names(look)))
        if re.fullmatch(r"[#!]?\d+", name):
            raise NoSuchWork(
                f"No open pull request on the desk has the number {name.lstrip('#!')}."
            )
        if re.fullmatch(r"[Rr]\d+", name):
            raise NoSuchWork(f"There is no race {name.upper()} here. For a replay: replays {name}")
        if re.fullmatch(r"[Ww]\d+", name):
            raise NoSuchWork(f"There is no finding {name.upper()} here. See watches.")
        bases = " or ".join(dict.fromkeys(look.base for look in looks))
        raise NoSuchWork(
            f"There is no work called {name}.{near or f' Work is what has yet to land on {bases}.'}"
        )
    look, found = matches[0]
    caller = caller.within(look.project.name)
    if found != name:
        (look,) = look_for(found, caller)
    # Old work is compared with other old work, as on desk --all.
    if in_full and any(
        w.name == found and not w.pull and look.at - w.moved_at > RECENT for w in look.works
    ):
        (look,) = look_for(found, caller, everything=True)
    row = next((row for row in look.rows if found in (row.work.name, *row.work.aliases)), None)
    if row is None:
        raise NoSuchWork(f"{found} has nothing left to land on {look.base}.")
    return Named(caller.one_seat().lookout, look, row)


def _by_pull(look: Look, typed: str) -> str | None:
    """Such as #12, !12, pr12, 12 or its address."""
    number = re.fullmatch(r"(?:[#!]|pr[-#]?)?(\d{1,9})[.,?]?", typed, re.IGNORECASE)
    for work in (work for work in look.works if work.pull):
        if (number and int(number[1]) == work.pull) or f"{typed}/".startswith(f"{work.link}/"):
            return work.name
    return None


def _at_commit(caller: Caller, look: Look, revision: str) -> str | None:
    """Such as HEAD. Not in chat, where it would tell readers which commits exist."""
    if not caller.at_the_machine:
        return None
    commit = caller.within(look.project.name).one_seat().lookout.repository.commit(revision)
    return next((work.name for work in look.works if work.head == commit), None)


def _names(look: Look) -> dict[str, str]:
    """Every name in use, and the one that the desk goes by."""
    names = {name: name for name in look.older}
    return names | {alias: work.name for work in look.works for alias in (work.name, *work.aliases)}


def _closest(typed: str, names: dict[str, str]) -> str | None:
    for spelling in _spellings(typed):
        if spelling in names:
            return names[spelling]
        alike = {names[name] for name in names if name.casefold() == spelling.casefold()}
        if len(alike) == 1:
            return alike.pop()
    return None


def _spellings(typed: str) -> Iterable[str]:
    yield typed
    yield typed.replace("—", "--").replace("’", "'").rstrip(".,?!")
    for prefix in ("refs/heads/", "origin/", "upstream/"):
        yield typed.removeprefix(prefix)
    yield BRANCH_PREFIX + typed
