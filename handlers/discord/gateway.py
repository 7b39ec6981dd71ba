"""The connection to Discord, and what it hands to the listener."""

import asyncio
import logging
import sys
from typing import Any

import aiohttp
import discord

from handlers.delivery.surface import Impossible, Listener, NotStored
from handlers.discord import events
from handlers.discord.errors import BAD_TOKEN, MISSING_INTENT
from handlers.discord.history import History
from handlers.discord.interactions import Interactions
from handlers.discord.people import People
from handlers.discord.places import Places
from handlers.discord.slash import SlashCommands

log = logging.getLogger(__name__)

_INTENTS = discord.Intents(guilds=True, messages=True, reactions=True, message_content=True)
_AUTHENTICATION_FAILED = 4004
# The library waits out shorter rate limits by itself, and takes no lower figure.
_LONGEST_RATE_LIMIT_WAIT = 30

# Otherwise every start warns that voice is not installed.
discord.VoiceClient.warn_nacl = discord.VoiceClient.warn_dave = False


class Gateway(discord.Client):
    """One login. The library reopens its socket, but cannot start again once it is closed."""

    def __init__(
        self,
        listener: Listener,
        commands: SlashCommands,
        silence_limit: float,
        usable: asyncio.Event,
    ) -> None:
        super().__init__(
            intents=_INTENTS,
            allowed_mentions=discord.AllowedMentions.none(),
            heartbeat_timeout=silence_limit,
            max_ratelimit_timeout=_LONGEST_RATE_LIMIT_WAIT,
            max_messages=None,
        )
        self.places = Places(self)
        self.people = People(self)
        self.history = History(self.places, self.people)
        self.interactions = Interactions(self)
        self._listener = listener
        self._commands = commands
        self._usable = usable
        self._announced_session: str | None = None
        # Each event gets its own task, and a look-up must not let a later one overtake it.
        self._in_order = asyncio.Lock()

    async def stay_connected(self, token: str) -> None:
        try:
            async with self:
                await self.start(token)
        except discord.LoginFailure as error:
            raise Impossible(BAD_TOKEN) from error
        except discord.PrivilegedIntentsRequired as error:
            raise Impossible(MISSING_INTENT) from error
        except (discord.HTTPException, discord.RateLimited, aiohttp.ClientError) as error:
            raise ConnectionError(f"Discord did not take the login: {error}") from error
        except discord.ConnectionClosed as error:
            if error.code == _AUTHENTICATION_FAILED:
                raise Impossible(BAD_TOKEN) from error
            raise

    async def setup_hook(self) -> None:
        assert self.application_id, "set by logging in"
        definitions = self._commands.definitions()
        try:
            await self.http.bulk_upsert_global_commands(self.application_id, definitions)
        except (discord.RateLimited, discord.HTTPException) as error:
            log.warning("Discord's slash commands were not updated; mentions still work: %s", error)

    def dispatch(self, event: str, /, *args: Any, **kwargs: Any) -> None:
        if self.is_closed():
            return  # The library's timer for "ready" outlives its loop.
        if event in ("raw_reaction_add", "raw_reaction_remove"):
            # A reaction has no id. Its position on the socket, known only now, stands in for one.
            super().dispatch("any_reaction", *args, f"{self.ws.session_id}:{self.ws.sequence}")
        else:
            super().dispatch(event, *args, **kwargs)

    async def on_guild_available(self, _: discord.Guild) -> None:
        # The library's own "ready" comes two seconds after the last server has arrived.
        if not any(guild.unavailable for guild in self.guilds):
            await self.on_ready()

    async def on_ready(self) -> None:
        if self._announced_session != self.ws.session_id:
            await self.on_resumed()

    async def on_resumed(self) -> None:
        self._announced_session = self.ws.session_id
        self._usable.set()
        self._listener.connected(events.SURFACE)

    async def on_disconnect(self) -> None:
        self._announced_session = None
        self._listener.lost()

    async def on_error(self, event_method: str, /, *args: Any, **kwargs: Any) -> None:
        if isinstance(sys.exception(), NotStored):
            return
        log.exception("Could not handle Discord's %s", event_method)
        if event_method in ("on_message", "on_any_reaction"):
            # Discord will not send it again, but catching up can find it.
            self._listener.connected(events.SURFACE)

    async def on_message(self, message: discord.Message) -> None:
        if events.is_from_person(message):
            async with self._in_order:
                place = await self.places.locate(message.channel.id)
                await self._listener.receive(events.written(message, place, self.people))

    async def on_any_reaction(self, event: discord.RawReactionActionEvent, delivery: str) -> None:
        if not events.meaning_of(event.emoji) or self.people.is_self(event.user_id):
            return
        async with self._in_order:
            if not (event.member or await self.people.user(event.user_id)).bot:
                place = await self.places.locate(event.channel_id)
                await self._listener.receive(events.reacted(event, place, delivery))

    async def on_interaction(self, interaction: discord.Interaction) -> None:
        if inbound := events.interacted(interaction, self._commands):
            with self.interactions.holding_answers(interaction.token):
                await self._listener.receive(inbound)
                await self.interactions.defer(interaction)
