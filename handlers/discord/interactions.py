"""Acknowledging commands and button presses, and answering them privately."""

import asyncio
import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import discord
from discord.http import Route, handle_message_parameters

from handlers.discord.errors import Code, tolerating
from handlers.discord.layout import Rendered, mark

log = logging.getLogger(__name__)

_EXPIRED = (Code.UNKNOWN_WEBHOOK, Code.INVALID_WEBHOOK_TOKEN)
_LOADING = discord.MessageFlags(loading=True).value
# Discord gives up on an interaction after three seconds.
_ACKNOWLEDGEMENT_SECONDS = 4


class Interactions:
    def __init__(self, client: discord.Client) -> None:
        self._client = client
        self._unacknowledged: dict[str, asyncio.Event] = {}

    @contextmanager
    def holding_answers(self, token: str) -> Iterator[None]:
        """Discord does not know a token until its interaction is deferred, so answers wait."""
        done = self._unacknowledged.setdefault(token, asyncio.Event())
        try:
            yield
        finally:
            done.set()
            self._unacknowledged.pop(token, None)

    async def defer(self, interaction: discord.Interaction) -> None:
        """A command shows "thinking" to its author alone. A button shows nothing."""
        try:
            await interaction.response.defer(ephemeral=True)
        except Exception as error:  # It is stored, so its answer comes whatever went wrong here.
            log.info("Discord did not take an acknowledgement: %s", error)

    async def answer(self, token: str, rendered: Rendered) -> bool:
        """False when the token has expired."""
        with tolerating(*_EXPIRED):
            if await self._is_thinking(token):
                await self._replace_thinking(token, rendered)
            else:
                await self._follow_up(token, rendered)
            return True
        return False

    async def was_answered(self, token: str, key: str) -> bool:
        """Only the first answer to a command can be read back."""
        components = (await self._first_response(token)).get("components")
        return bool(components and components[0].get("id") == mark(key))

    async def stop_thinking(self, token: str) -> None:
        """For a command that was answered in public. The answer stands even if this fails."""
        try:
            if await self._is_thinking(token):
                await self._client.http.request(self._original("DELETE", token))
        except Exception as error:
            log.info("Could not clear Discord's waiting message: %s", type(error).__name__)

    async def _replace_thinking(self, token: str, rendered: Rendered) -> None:
        body = handle_message_parameters(
            view=rendered.view, attachments=rendered.files, allowed_mentions=rendered.mentions
        )
        route = self._original("PATCH", token)
        if body.files:
            await self._client.http.request(route, files=body.files, form=body.multipart)
        else:
            await self._client.http.request(route, json=body.payload)

    async def _follow_up(self, token: str, rendered: Rendered) -> None:
        webhook = discord.Webhook.partial(self._application(), token, client=self._client)
        webhook.type = discord.WebhookType.application
        await webhook.send(
            view=rendered.view,
            files=rendered.files or discord.utils.MISSING,
            allowed_mentions=rendered.mentions,
            ephemeral=True,
        )

    async def _is_thinking(self, token: str) -> bool:
        return bool((await self._first_response(token)).get("flags", 0) & _LOADING)

    async def _first_response(self, token: str) -> dict[str, Any]:
        await self._acknowledged(token)
        with tolerating(*_EXPIRED, Code.UNKNOWN_MESSAGE):
            return dict(await self._client.http.request(self._original("GET", token)))
        return {}

    async def _acknowledged(self, token: str) -> None:
        if done := self._unacknowledged.get(token):
            with suppress(TimeoutError):
                await asyncio.wait_for(done.wait(), _ACKNOWLEDGEMENT_SECONDS)

    def _original(self, method: str, token: str) -> Route:
        # The library reaches this only through an Interaction, which a restart loses.
        path = "/webhooks/{webhook_id}/{webhook_token}/messages/@original"
        return Route(method, path, webhook_id=self._application(), webhook_token=token)

    def _application(self) -> int:
        assert self._client.application_id, "set by logging in"
        return self._client.application_id
