"""What somebody may see and do from where they spoke, and where the answer goes."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from bot.config.settings import TERMINAL, Config, Project, surface_of
from bot.desk.lookout import Lookout
from bot.journal.events import Act, Actor
from handlers.cards.card import Card, Span, code, sentence
from handlers.commands.caller import Caller, NotAllowed, Seat
from handlers.commands.declaration import Role
from handlers.delivery.surface import Address, Identity, Inbound

_MOST_TO_ASK = 3


@dataclass(frozen=True)
class Access:
    config: Config
    lookouts: Sequence[Lookout]

    def listed_on(self, surface: str) -> set[str]:
        projects = (lookout.project for lookout in self.lookouts)
        return {id for p in projects for id in (*p.members, *p.admins) if surface_of(id) == surface}

    def admit(self, inbound: Inbound, identity: Identity, route: str) -> tuple[Caller, Address]:
        route = "scripted" if inbound.scripted else route
        ids = {inbound.user, *identity.groups}
        at_the_machine = inbound.surface == TERMINAL
        roles = {
            lookout: Role.ADMIN if at_the_machine else _role(lookout.project, ids)
            for lookout in self.lookouts
        }
        here = {
            lookout: channels[inbound.channel]
            for lookout in self.lookouts
            if inbound.channel in (channels := lookout.project.channels(inbound.surface))
        }
        if here:
            seats = [Seat(one, roles[one], whole or roles[one] > 0) for one, whole in here.items()]
        else:
            seats = [Seat(lookout, role) for lookout, role in roles.items() if role > 0]
        more_than_the_channel = any(s.sees_everything and not here.get(s.lookout) for s in seats)
        private = inbound.kind != "message" or not here or more_than_the_channel
        people = self.config.people.values()
        caller = Caller(
            Act(
                Actor(inbound.user, identity.name, inbound.surface, route),
                f"{inbound.surface}:{inbound.key}",
                inbound.written_at,
            ),
            tuple(seats),
            next((p for p in people if p.chat_id(inbound.surface) == inbound.user), None),
            at_the_machine,
            inbound.channel,
        )
        return caller, privately(inbound) if private else _in_thread(inbound)

    def denial(self, refusal: NotAllowed, inbound: Inbound) -> Card:
        projects = refusal.projects or [lookout.project for lookout in self.lookouts]
        admins, members = (
            [id for id in dict.fromkeys(listed) if surface_of(id) == inbound.surface]
            for listed in (
                (id for project in projects for id in project.admins),
                (id for project in projects for id in project.members),
            )
        )
        names = [
            part
            for id in (admins or members)[:_MOST_TO_ASK]
            for part in (" or ", Span(id, mention=id))
        ]
        return sentence(
            f"{refusal} Ask ",
            *(names[1:] or ["whoever runs Landdesk"]),
            " to add your id, ",
            code(inbound.user),
            f", to {refusal.role.name.lower()}s in the config.",
        )


def privately(inbound: Inbound) -> Address:
    if inbound.kind == "home":
        return Address(inbound.surface, user=inbound.user, home=True)
    return Address(inbound.surface, inbound.channel, inbound.thread, inbound.user, inbound.token)


def _in_thread(inbound: Inbound) -> Address:
    return Address(inbound.surface, inbound.channel, inbound.thread or inbound.message)


def _role(project: Project, ids: Collection[str]) -> Role:
    if any(id in ids for id in project.admins):
        return Role.ADMIN
    return Role.MEMBER if any(id in ids for id in project.members) else Role.READER
