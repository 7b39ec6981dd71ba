"""Shows the desk here, and posts it once in a newly connected channel."""

import sys

from bot.config.settings import Config
from bot.desk.lookout import Lookout
from bot.journal.events import Act
from bot.tasks.store import Tasks
from handlers.cards.card import Card, masked
from handlers.commands.caller import Caller, Seat
from handlers.commands.declaration import Role
from handlers.commands.desk import desk
from handlers.onboarding.apps.app import App
from handlers.onboarding.interview import say
from handlers.terminal.text import render, wants_colour


def show_first_desk(lookout: Lookout, config: Config, act: Act, app: App | None) -> None:
    journal, project = lookout.hosting.journal, lookout.project

    def card(everything: bool) -> Card:
        caller = Caller(act, (Seat(lookout, Role.READER, everything),))
        return masked(desk.run(caller, config, Tasks(journal), "", False).card)

    if project.fetch_seconds:
        lookout.fetch()
    print(render(card(True), wants_colour(sys.stdout)))
    for channel, everything in project.channels(app.name).items() if app else ():
        if app and not journal.mark(mark := f"first desk {lookout.id} {app.name} {channel}"):
            app.post(channel, card(everything))
            journal.set_mark(mark, True)
            say(f"Posted the desk in {app.try_channel(channel)}.")
