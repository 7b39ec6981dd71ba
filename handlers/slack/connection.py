"""The Socket Mode connection: payloads in, acknowledgements out."""

import asyncio
import os
import time
from collections.abc import Awaitable, Callable
from typing import Any

from slack_bolt import BoltResponse
from slack_bolt.adapter.socket_mode.aiohttp import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncApp
from slack_bolt.authorization import AuthorizeResult

from handlers.delivery.surface import Impossible, NotStored
from handlers.slack.api import BAD_TOKEN, Json, WebApi, library_log, web_client

# Bolt reads these by itself, and the last two switch it to OAuth.
_BOLT_VARIABLES = ("SLACK_BOT_TOKEN", "SLACK_CLIENT_ID", "SLACK_CLIENT_SECRET")
_OUTAGE_SECONDS = 30


async def stay_connected(
    app_token: str,
    api_url: str,
    silence_limit: float,
    on_payload: Callable[[Json], Awaitable[None]],
    on_hello: Callable[[], None],
    on_loss: Callable[[], None],
) -> None:
    """Acknowledges each payload once `on_payload` has returned. Ends only by raising."""
    socket_url = await _socket_url(app_token, api_url)
    # A ping goes unanswered after 1.5 intervals, and the client looks once per interval.
    interval = silence_limit / 2.5
    handler = AsyncSocketModeHandler(_app(api_url, on_payload), app_token, ping_interval=interval)

    async def notice_hello(_client: Any, frame: Json, _raw: str | None) -> None:
        if frame.get("type") == "hello":
            on_hello()

    handler.client.wss_uri = socket_url
    handler.client.message_listeners.append(notice_hello)
    try:
        # The client retries for ever, even with a revoked token. Giving up gets both rechecked.
        async with asyncio.timeout(_OUTAGE_SECONDS):
            await handler.connect_async()  # type: ignore[no-untyped-call]
        last_up = time.monotonic()
        while time.monotonic() - last_up < silence_limit + _OUTAGE_SECONDS:
            await asyncio.sleep(interval)
            if await handler.client.is_connected():
                last_up = time.monotonic()
            else:
                on_loss()
        raise ConnectionError("The connection to Slack dropped and could not be reopened.")
    except TimeoutError:
        raise ConnectionError("Slack's socket did not open. Check any firewall.") from None
    finally:
        await _close(handler)


async def _socket_url(app_token: str, api_url: str) -> str:
    answer = await WebApi(app_token, api_url).call(
        "apps.connections.open", {*BAD_TOKEN, "missing_scope"}
    )
    if "error" in answer:
        raise Impossible(
            f"Slack rejected the app token ({answer['error']}). SLACK_APP_TOKEN must be an "
            "app-level token (xapp-…) with the scope connections:write, from the app's "
            "Basic Information page. Run landdesk init to enter it."
        )
    return str(answer["url"])


def _app(api_url: str, on_payload: Callable[[Json], Awaitable[None]]) -> AsyncApp:
    # Bolt's own check calls Slack, and when that fails it acknowledges the event and drops it.
    async def authorize(enterprise_id: str | None, team_id: str | None) -> AuthorizeResult:
        return AuthorizeResult(enterprise_id=enterprise_id, team_id=team_id)

    # As middleware it sees every payload, and an exception withholds the acknowledgement.
    async def store_then_acknowledge(body: Json) -> BoltResponse:
        try:
            await on_payload(body)
        except NotStored:
            return BoltResponse(status=503)
        return BoltResponse(status=200)

    hidden = {name: os.environ.pop(name) for name in _BOLT_VARIABLES if name in os.environ}
    try:
        app = AsyncApp(
            name="landdesk",
            client=web_client(None, api_url),
            authorize=authorize,
            logger=library_log,
            ignoring_self_events_enabled=False,
        )
    finally:
        os.environ.update(hidden)
    app.use(store_then_acknowledge)
    return app


async def _close(handler: Any) -> None:
    try:
        async with asyncio.timeout(0.5):
            await handler.close_async()
    except TimeoutError:
        # A silent peer never returns the goodbye. The socket is shut now; this frees the rest.
        await handler.close_async()
