"""A channel that a project's notices go to."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from bot.config.settings import Project
from handlers.delivery.surface import Address


@dataclass(frozen=True)
class Destination:
    surface: str
    channel: str
    everything: bool
    """False in a public channel."""
    beside_public: bool
    """A members' channel, which is spared what the public one is told."""

    @property
    def address(self) -> Address:
        return Address(self.surface, self.channel)

    def key(self, *names: object) -> str:
        return ":".join(map(str, (self.surface, self.channel, *names)))


def destinations(project: Project, surfaces: Iterable[str]) -> Iterator[Destination]:
    for surface in surfaces:
        channels = project.channels(surface)
        public = not all(channels.values())
        for channel, everything in list(channels.items())[-2 if public else -1 :]:
            yield Destination(surface, channel, everything, everything and public)


def for_members(project: Project, surfaces: Iterable[str]) -> list[Destination]:
    return [to for to in destinations(project, surfaces) if to.everything]
