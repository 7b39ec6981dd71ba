"""One command, answered on standard output. It needs no running bot."""

import gc
import json
import sys
from collections.abc import Iterator
from dataclasses import replace

from bot.journal.events import Act, Actor
from bot.secrets import masked_values
from bot.tasks.task import GOING
from handlers.cards.card import Card, Span, item, line, masked
from handlers.cli.invocation import Invocation
from handlers.cli.own_commands import OWN_COMMANDS
from handlers.cli.setup import open_setup, user_name
from handlers.commands import registry
from handlers.commands.caller import Caller, Seat
from handlers.commands.declaration import FINDING, TASK, Answer, Role
from handlers.terminal.patience import explaining_a_long_wait
from handlers.terminal.text import render, wants_colour

_ACROSS_PROJECTS = ("queue", "efforts", "spend", "extend")
_CHAT_LAGS = "Chat will show this when one starts"
_NEEDS_THE_BOT = {
    **dict.fromkeys(("watch", "schedule"), "Watches look, and agents start, only while one does"),
    "approve": "What was approved waits until one does",
}
_OPTIONS = {
    "--repo PATH": "This repository; needs no config file",
    "--config FILE": "The projects in this file",
    "--json": "Print the answer as JSON",
    "--version": "Print the version",
}


def answer_once(invocation: Invocation) -> None:
    gc.set_threshold(50_000)  # At the default, collecting takes a tenth of a large answer's time.
    command, arguments = registry.parse(invocation.words, also=list(OWN_COMMANDS))
    if command is registry.explain:
        return _print(_help(str(arguments["topic"])), invocation.json)
    names_project = command.name == "evals" and arguments["what"] not in ("", "judge")
    setup = open_setup(
        invocation,
        patient=False,
        prefers_here=not (arguments.get("project") or arguments.get("projects") or names_project),
        needs_project=not {FINDING, TASK}.intersection(command.params),
    )
    if command.name in _ACROSS_PROJECTS and not invocation.repo:
        setup = setup.with_every_project()
    user = user_name()
    route = "command" if sys.stdin and sys.stdin.isatty() else "scripted"
    seats = tuple(Seat(lookout, Role.ADMIN) for lookout in setup.lookouts)
    caller = Caller(Act(Actor(user, user, "shell", route)), seats, at_the_machine=True)
    with explaining_a_long_wait():
        answer = registry.run(command, arguments, caller, setup.services)
    if waited := answer.pending:
        from handlers.cli.waiting import wait_for

        answer = wait_for(answer.pending, setup.with_every_project())
    _print(answer, invocation.json)
    stalled = bool(setup.services.tasks.in_states(*GOING))
    if (command.records and not waited) or (stalled and not (waited and waited.tasks)):
        from bot.journal.lock import is_held

        if not is_held(setup.folder):
            effect = "Tasks stand still until one does" if stalled else _CHAT_LAGS
            effect = _NEEDS_THE_BOT.get(command.name, effect)
            print(f"No bot is running. {effect}: landdesk run", file=sys.stderr)
    return None


def _help(topic: str) -> Answer:
    if one := OWN_COMMANDS.get(topic.casefold()):
        width = max((len(param.usage) for param in one.params), default=0)
        params = (item(Span(p.usage, "code", width=width), f"  {p.help}") for p in one.params)
        return Answer(Card(one.short_usage, (line(f"{one.help}."), *params)))
    answer: Answer = registry.explain.run(topic)
    if topic:
        return answer
    width = answer.card.lines[0].spans[0].width
    own, options = (
        [item(Span(usage, "code", width=width), f"  {does}") for usage, does in table.items()]
        for table in ({name: one.help for name, one in OWN_COMMANDS.items()}, _OPTIONS)
    )
    lines = (*own, *answer.card.lines, line("Options"), *options)
    return replace(answer, card=Card("landdesk COMMAND [ARGS] [OPTIONS]", lines))


def _print(answer: Answer, as_json: bool) -> None:
    if isinstance(stream := answer.data.get("stream"), Iterator):
        sys.stdout.writelines(stream)
        return
    if as_json:
        print(json.dumps(masked_values(answer.data), indent=2))
        return
    card = masked(answer.card)
    if card.attachment and not sys.stdout.isatty():
        # Whatever reads the pipe wants the file alone, byte for byte.
        sys.stdout.write(card.attachment.text)
    else:
        print(render(card, wants_colour(sys.stdout)))
