"""What a test can see and do on any fake chat platform."""

import asyncio
from dataclasses import dataclass, field
from typing import Protocol


@dataclass
class Seen:
    """A message from the bot, as a person sees it now."""

    id: str
    channel: str
    text: str  # markup and escapes undone
    thread: str = ""
    only_for: str = ""  # the user, when ephemeral or direct
    buttons: list[str] = field(default_factory=list)  # labels
    files: dict[str, str] = field(default_factory=dict)
    offered: set[str] = field(default_factory=set)  # the bot's own reactions, as emoji
    pinged: set[str] = field(default_factory=set)  # who the platform would notify
    edits: int = 0
    images: dict[str, bytes] = field(default_factory=dict)

    def keep_file(self, name, content):
        if content.startswith(b"\x89PNG"):
            self.images[name] = content
        else:
            self.files[name] = content.decode()


class Chat(Protocol):
    """Actions work while no bot is connected too: they change history, and the event is lost."""

    name: str  # "slack" or "discord"
    channel: str
    other_channel: str
    ana: str  # user ids; their names are Ana, Ben and Cy
    ben: str
    cy: str
    robot: str  # somebody else's bot
    group: str  # a Slack group or Discord role that holds Ben alone
    env: dict[str, str]  # what points a bot process here, tokens included
    seen: list[Seen]

    async def start(self): ...
    async def stop(self): ...
    async def connection(self): ...  # waits until a bot is connected

    async def command(self, user, text, channel=None): ...  # /land TEXT
    async def mention(self, user, text, channel=None, thread=None): ...
    async def direct(self, user, text): ...
    async def reply(self, user, message, text): ...  # in the thread of a Seen
    async def reply_to_person(self, user, message, other, text): ...  # mentions them
    async def react(self, user, message, emoji): ...
    async def unreact(self, user, message, emoji): ...
    async def click(self, user, message, label): ...
    async def delete(self, message): ...

    async def redeliver(self): ...  # the last event, again
    def drop_next_post_reply(self): ...  # accepts the post, then drops the connection
    def rate_limit_next_post(self, seconds): ...
    def go_silent(self): ...  # open sockets stop answering; new ones work


async def eventually(look, seconds=20):
    """The first truthy result of `look`."""
    async with asyncio.timeout(seconds):
        while not (result := look()):  # noqa: ASYNC110 - the state is in another process
            await asyncio.sleep(0.02)
    return result
