"""Slack's Web API, with each failure sorted by what the outbox should do about it."""

import logging
from collections.abc import AsyncIterator, Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from aiohttp import ClientConnectorError, ClientError
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.web.async_slack_response import AsyncSlackResponse
from slack_sdk.webhook.async_client import AsyncWebhookClient

from handlers.delivery.surface import Busy, Impossible, Refused

Json = dict[str, Any]

SLACK_API_URL = "https://slack.com/api/"

log = logging.getLogger(__name__)
# At debug level Slack's libraries log whole payloads, response URLs included.
library_log = logging.getLogger(f"{__name__}.library")
library_log.setLevel(logging.WARNING)

BAD_TOKEN = frozenset(
    {
        "account_inactive",
        "invalid_auth",
        "not_allowed_token_type",
        "not_authed",
        "token_expired",
        "token_revoked",
    }
)
BOT_TOKEN_FIX = (
    "SLACK_BOT_TOKEN must be the Bot User OAuth Token (xoxb-…) from the app's "
    "OAuth & Permissions page. Run landdesk init to enter it."
)
_FIXES = {
    **dict.fromkeys(BAD_TOKEN, BOT_TOKEN_FIX),
    "not_in_channel": "Type /invite @Landdesk in channel {channel}.",
    "channel_not_found": "Check the channel id {channel}, and type /invite @Landdesk there.",
    "is_archived": "Unarchive channel {channel}, or set slack_channel to another.",
    "missing_scope": "Add the scope {needed} under OAuth & Permissions and reinstall the app.",
    "restricted_action": "Ask a workspace admin to let the app post in channel {channel}.",
    "messages_tab_disabled": "Turn on the Messages tab on the app's App Home page.",
    "not_enabled": "Turn on the Home tab on the app's App Home page.",
}
_HOPELESS = {
    "cannot_dm_bot",
    "cannot_reply_to_message",
    "cant_update_message",
    "edit_window_closed",
    "invalid_arguments",
    "invalid_blocks",
    "invalid_blocks_format",
    "invalid_json",
    "message_not_found",
    "msg_blocks_too_long",
    "msg_too_long",
    "no_text",
    "thread_not_found",
    "too_many_emoji",
    "too_many_reactions",
    "user_disabled",
    "user_not_found",
    "view_too_large",
}
# Slack may have done part of the work before answering with one of these.
_UNCERTAIN = {"", "fatal_error", "internal_error", "request_timeout", "service_unavailable"}


class WebApi:
    """Opens a connection per call, so a failure to connect proves that nothing was sent."""

    def __init__(self, token: str, url: str) -> None:
        self._client = web_client(token, url)

    async def call(self, method: str, tolerate: Collection[str] = (), **arguments: Any) -> Json:
        """Slack's answer. A tolerated error is returned, under "error", instead of raised."""
        given = {name: value for name, value in arguments.items() if value not in ("", None)}
        with _sorted_failures(method, given.get("channel", "")):
            try:
                if method.startswith(("chat.", "views.")):
                    response = await self._client.api_call(method, json=given)
                else:
                    response = await self._client.api_call(method, params=given)
            except SlackApiError as error:
                if _answer(error.response).get("error") not in tolerate:
                    raise
                response = error.response
        return _answer(response)

    async def messages(
        self, channel: str, thread: str = "", oldest: str = "", tolerate: Collection[str] = ()
    ) -> AsyncIterator[Json]:
        """A channel's history, or a thread with its first message. A deleted thread is empty."""
        cursor = ""
        while True:
            page = await self.call(
                "conversations.replies" if thread else "conversations.history",
                [*tolerate, "thread_not_found"],
                channel=channel,
                ts=thread,
                oldest=oldest,
                cursor=cursor,
                limit=200,
                include_all_metadata=True,
            )
            if page.get("error") in tolerate:
                log.warning("Slack would not show a thread in %s: %s.", channel, page["error"])
            for message in page.get("messages", ()):
                yield message
            if not (cursor := page.get("response_metadata", {}).get("next_cursor")):
                return

    async def upload(
        self, channel: str, thread: str, name: str, content: bytes, alt: str = ""
    ) -> None:
        with _sorted_failures("the upload", channel):
            await self._client.files_upload_v2(
                channel=channel,
                thread_ts=thread or None,
                filename=name,
                title=name,
                content=content,
                alt_txt=alt[:1000] or None,
            )

    async def respond(self, response_url: str, message: Json) -> bool:
        """Answers a command or button privately. False when the URL has expired or is used up."""
        webhook = AsyncWebhookClient(response_url, retry_handlers=[], logger=library_log)
        try:
            response = await webhook.send_dict(
                {**message, "response_type": "ephemeral", "replace_original": False}
            )
        except ClientConnectorError:
            return False
        if response.status_code == 429:
            raise _busy(response.headers)
        if response.status_code >= 500:
            raise ConnectionError(f"Slack answered a reply with HTTP {response.status_code}.")
        return response.status_code == 200


def web_client(token: str | None, url: str) -> AsyncWebClient:
    # The default retry handler resends after a dropped connection, which can post twice.
    return AsyncWebClient(token, base_url=url, retry_handlers=[], logger=library_log)


def _answer(response: object) -> Json:
    if isinstance(response, AsyncSlackResponse) and isinstance(response.data, dict):
        return response.data
    return {}


def _busy(headers: Mapping[str, Any]) -> Busy:
    try:
        return Busy(float(headers.get("Retry-After", "")))
    except ValueError:
        return Busy(30)


@contextmanager
def _sorted_failures(action: str, channel: str) -> Iterator[None]:
    try:
        yield
    except ClientConnectorError as error:
        raise Refused(
            f"Cannot connect to Slack at {error.host}. Check the network and any proxy."
        ) from error
    except ClientError as error:
        raise ConnectionError(f"Lost the connection to Slack: {error}") from error
    except SlackApiError as error:
        # A body that is not JSON leaves aiohttp's own response here.
        response = error.response
        status = getattr(response, "status_code", None) or response.status
        answer = _answer(response)
        code = answer.get("error", "")
        if status == 429 or code in ("ratelimited", "rate_limited"):
            raise _busy(response.headers) from None
        if status >= 500 or code in _UNCERTAIN:
            raise ConnectionError(f"Slack failed in {action}: {code or status}.") from None
        fix = _FIXES.get(code, "").format(channel=channel, needed=answer.get("needed", "it needs"))
        kind = Impossible if code in _HOPELESS else Refused
        # One fix is one trouble, whichever call met it.
        raise kind(
            f"Slack said {code}. {fix}" if fix else f"Slack refused {action}: {code}."
        ) from None
