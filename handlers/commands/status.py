"""Whether the bot runs, what it is connected to, and which version it is."""

import time

from bot import process
from bot.errors import LanddeskError
from bot.tasks.store import Tasks
from bot.wording import duration
from handlers.cards.card import Card, item, line, strong
from handlers.cards.desk import problem_lines
from handlers.commands.caller import Caller, Seat
from handlers.commands.declaration import PROJECT, Answer, Role, command


@command("status", "The bot's connections and version", PROJECT, role=Role.MEMBER)
def status(caller: Caller, tasks: Tasks) -> Answer:
    bot, installed, now = process.running(tasks.journal), process.installed(), time.time()
    newer = process.newer_code(bot.code, installed) if bot else ""
    connections = {
        name.capitalize(): state for name, state in (bot.connections if bot else {}).items()
    }
    forges = {seat.name: _forge(seat, bot, now) for seat in caller.seats}
    connections |= {f"Forge of {name}": state for name, state in forges.items()}
    if bot:
        first = (
            f"Landdesk {bot.code.version} has been running for {duration(now - bot.started_at)}."
        )
    else:
        first = f"Landdesk {installed.version} is installed. No bot is running: landdesk run"
    lines = (
        line(first),
        *problem_lines([newer] * bool(newer)),
        *(item(strong(name), f": {state}") for name, state in connections.items()),
    )
    data = {
        "running": bool(bot),
        "version": bot and bot.code.version,
        "installed": installed.version,
        "needs_restart": bool(newer),
        "connections": bot.connections if bot else {},
        "forges": forges,
    }
    return Answer(Card("Status", lines), data)


def _forge(seat: Seat, bot: process.Running | None, now: float) -> str:
    if bot and not set(seat.lookout.ids()) & set(bot.projects):
        return "the running bot does not watch this project."
    try:
        hosting = seat.lookout.hosting
    except LanddeskError as error:
        return str(error)
    if lacking := bot.lacks.get(str(seat.lookout.id), {}).get("ci") if bot else hosting.lacks():
        return lacking
    at, problem = hosting.board.last_poll()
    return problem or (f"answered {duration(now - at)} ago" if at else "not asked yet")
