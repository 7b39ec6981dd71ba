"""Which channel or person somebody means."""

import re
from collections.abc import Sequence

from bot.errors import BadInput, suggestion
from bot.wording import clipped, listed
from handlers.onboarding.apps.app import Named


def bare(typed: str) -> str:
    """Without # or @, and the id alone from a pasted mention or a channel's link."""
    found = re.fullmatch(r"<[#@][&!]?(\w+)(?:\|.*)?>|https://\S+/(\w+)/?", typed)
    return (found[1] or found[2]) if found else typed.lstrip("#@")


def pick(typed: str, known: Sequence[Named], what: str) -> Named:
    """A whole name, or a first name that only one has. Never a guess: this grants rights."""
    wanted = bare(typed).casefold()
    names = {one: [name.casefold() for name in (one.id, *one.names)] for one in known}
    whole = [one for one in known if wanted in names[one]]
    by_first_name = [one for one in known if any(n.startswith(f"{wanted} ") for n in names[one])]
    match whole or by_first_name:
        case [only]:
            return only
        case []:
            near = suggestion(wanted, (name for one in known for name in one.names))
            raise BadInput(f"There is no {what} called {clipped(typed, 60)}.{near}")
        case several:
            choices = listed([f"{one.label} is {one.id}" for one in several], 8)
            raise BadInput(f"{typed} could be several. Give an id: {choices}.")
