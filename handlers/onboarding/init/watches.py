"""Offers each watch with what it costs. Only a person's own word lets one start agents."""

from collections.abc import Mapping
from functools import partial

from bot import cron
from bot.errors import BadInput, suggestion
from bot.watches.catalogue import BUILT_IN, Entry, entries
from bot.watches.limits import MOST_AGENTS_PER_LOOK
from bot.watches.standing import Mode, Standings
from handlers.onboarding.init.draft import Draft
from handlers.onboarding.interview import names_in, say


def choose_watches(draft: Draft) -> dict[str, Mode]:
    """The switches to throw. One that somebody has set before starts out as they left it."""
    lookout, has_agents = draft.lookout(), bool(draft.edit.config().agents)
    known = entries(lookout, Standings(draft.journal, lookout.id))
    offered = {name: known[name] for name in BUILT_IN}
    cannot_tell = {name: entry.lacks for name, entry in offered.items()}
    telling = [
        name
        for name, entry in offered.items()
        if entry.standing.mode in ("tell", "agents") or not (entry.standing.mode or entry.lacks)
    ]
    is_open = not draft.interview.given("watches")
    if is_open:
        say("Watches that only tell. They use no model, and cost nothing:")
    for name, entry in offered.items() if is_open else ():
        when = cron.in_words(entry.schedule)
        about = f"not yet. {entry.lacks}" if entry.lacks else f"{entry.watch.tells}. {when}."
        say(f"  [{'x' if name in telling else ' '}] {name:16} {about}")
    obstacles = {name: "" if name in telling else why for name, why in cannot_tell.items()}
    read = partial(_chosen, obstacles)
    telling = draft.interview.ask(
        "watches", "Watches that tell", read, ", ".join(telling) or "none"
    )

    acting = [name for name in telling if offered[name].standing.mode == "agents"]
    obstacles = {n: "" if n in acting else _obstacle(e, has_agents) for n, e in offered.items()}
    if able := [name for name, why in obstacles.items() if not why]:
        say("Watches that also act, with nobody asking:")
        for name in able:
            about = f"{offered[name].watch.acts}. {_cost(offered[name], draft)}"
            say(f"  [{'x' if name in acting else ' '}] {name:16} {about}")
    if able or draft.interview.given("watch-agents"):
        read, default = partial(_chosen, obstacles), ", ".join(acting) or "none"
        acting = draft.interview.ask("watch-agents", "Watches that act", read, default)
    modes: dict[str, Mode] = {
        name: "agents" if name in acting else "tell" if name in telling else "off"
        for name in offered
    }
    on = [name + " (acts)" * (mode == "agents") for name, mode in modes.items() if mode != "off"]
    say(f"Watches that will be on: {', '.join(on) or 'none'}.")
    # One that cannot work yet is left unswitched, so that it is ticked once it can.
    return {
        name: mode
        for name, mode in modes.items()
        if offered[name].standing.mode or not cannot_tell[name]
    }


def _obstacle(entry: Entry, has_agents: bool) -> str:
    if not entry.watch.acts:
        return "It only ever tells."
    lacks_agent = entry.watch.needs_an_agent and not has_agents
    return entry.lacks or "No agent is set up." * lacks_agent


def _cost(entry: Entry, draft: Draft) -> str:
    if not entry.watch.needs_an_agent:
        return "It costs only this machine's time."
    dollars = draft.project.task_dollars
    return f"Up to ${dollars:g} a task, and {MOST_AGENTS_PER_LOOK} tasks a look."


def _chosen(obstacles: Mapping[str, str], typed: str) -> list[str]:
    names = names_in(typed.casefold(), spaces_divide=True)
    for name in names:
        if name not in obstacles:
            near = suggestion(name, obstacles) or " Give names, or none."
            raise BadInput(f"There is no watch called {name}.{near}")
        if obstacles[name]:
            raise BadInput(f"The {name} watch cannot do that here. {obstacles[name]}")
    return names
