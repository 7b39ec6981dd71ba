"""Discord's failures as Busy, Refused and Impossible, each naming its fix."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum

import aiohttp
import discord

from bot.errors import LanddeskError
from handlers.delivery.surface import Address, Busy, Impossible, Refused
from handlers.discord.markup import is_id


class Code(IntEnum):
    UNKNOWN_CHANNEL = 10003
    UNKNOWN_MEMBER = 10007
    UNKNOWN_MESSAGE = 10008
    UNKNOWN_USER = 10013
    UNKNOWN_WEBHOOK = 10015
    MISSING_ACCESS = 50001
    DIRECT_MESSAGES_CLOSED = 50007
    MISSING_PERMISSIONS = 50013
    INVALID_WEBHOOK_TOKEN = 50027
    THREAD_ARCHIVED = 50083
    THREAD_EXISTS = 160004
    THREAD_LOCKED = 160005


BAD_TOKEN = (
    "Discord rejected DISCORD_BOT_TOKEN. In the Developer Portal open Bot and choose Reset "
    "Token. Run landdesk init to enter it."
)
MISSING_INTENT = (
    "Discord does not let the bot read replies. In the Developer Portal open Bot and turn on "
    "Message Content Intent."
)
_BLOCKED_SECONDS = 60

_MEANINGS: dict[int, tuple[type[LanddeskError], str]] = {
    Code.UNKNOWN_CHANNEL: (
        Refused,
        "Discord has no such channel. Set discord_channel to the id from Copy Channel ID.",
    ),
    Code.UNKNOWN_MESSAGE: (Impossible, "The Discord message was deleted."),
    Code.UNKNOWN_USER: (Impossible, "Discord has no such user. Use the id from Copy User ID."),
    Code.MISSING_ACCESS: (
        Refused,
        "The bot cannot see the Discord channel. Invite it to the server and give it View Channel "
        "there.",
    ),
    Code.MISSING_PERMISSIONS: (
        Refused,
        "The bot lacks a permission in the Discord channel. Give it Send Messages, Send Messages "
        "in Threads, Create Public Threads, Attach Files, Add Reactions and Read Message History.",
    ),
    Code.DIRECT_MESSAGES_CLOSED: (
        Refused,
        "This person does not take direct messages from the bot. They can turn on Direct Messages "
        "in the Discord server's Privacy Settings.",
    ),
    Code.THREAD_LOCKED: (Refused, "The Discord thread is locked. A moderator can unlock it."),
}


def snowflake(text: str) -> int:
    if not is_id(text):
        raise Impossible(f"{text!r} is not a Discord id. Use the number from Copy ID.")
    return int(text)


@contextmanager
def tolerating(*codes: Code) -> Iterator[None]:
    try:
        yield
    except discord.HTTPException as error:
        if error.code not in codes:
            raise


@contextmanager
def inside(channel: int, to: Address) -> Iterator[None]:
    """A channel that is gone can be mended in the config. A thread that is gone cannot."""
    try:
        yield
    except discord.HTTPException as error:
        if error.code == Code.UNKNOWN_CHANNEL and str(channel) == to.thread:
            raise Impossible("The Discord thread was deleted.") from error
        raise


@contextmanager
def translated() -> Iterator[None]:
    """After a ConnectionError, the outcome is unknown."""
    try:
        yield
    except discord.RateLimited as error:
        raise Busy(error.retry_after) from error
    except aiohttp.ClientConnectorError as error:
        raise Refused(f"Could not reach Discord: {error.strerror}. Check the network.") from error
    except aiohttp.ClientError as error:
        raise ConnectionError(f"Lost the connection to Discord: {error}") from error
    except discord.HTTPException as error:
        if error.status >= 500:
            raise ConnectionError(f"Discord failed with HTTP {error.status}.") from error
        raise _meaning(error) from error


def _meaning(error: discord.HTTPException) -> LanddeskError:
    if error.status == 429:
        wait = error.response.headers.get("Retry-After", "")
        return Busy(int(wait) if wait.isdecimal() else _BLOCKED_SECONDS)
    if error.code in _MEANINGS:
        kind, advice = _MEANINGS[error.code]
        return kind(advice)
    if error.status == 401:
        return Refused(BAD_TOKEN)
    kind = Refused if error.status == 403 else Impossible
    return kind(f"Discord refused the request: {error.text} (error {error.code}).")
