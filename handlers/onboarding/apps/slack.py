"""A team's Slack app."""

import json
import os
from collections.abc import Collection, Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

from bot.config.tokens import SLACK_APP
from bot.errors import BadInput
from bot.wording import listed
from handlers.cards.card import Card
from handlers.onboarding.apps.app import Named, answer_of
from handlers.onboarding.results import Result
from handlers.slack import blocks
from handlers.slack.api import BAD_TOKEN, SLACK_API_URL, Json, WebApi, web_client
from handlers.slack.people import SLACKBOT, USER_ID

MANIFEST = json.loads(Path(__file__).with_name("slack-manifest.json").read_text("utf-8"))
MANIFEST_LINK = "https://api.slack.com/apps?new_app=1&manifest_json=" + quote(
    json.dumps(MANIFEST, separators=(",", ":")), safe=""
)
_BOT_TOKEN_PLACE = "Under OAuth & Permissions, install the app and copy the Bot User OAuth Token."
_APP_TOKEN_PLACE = (
    "Under Basic Information, App-Level Tokens, generate one with the scope connections:write."
)
_NO_GROUPS = ("paid_teams_only", "plan_upgrade_required")


class SlackApp:
    name = "slack"

    def __init__(self) -> None:
        self._url = os.environ.get("SLACK_API_URL") or SLACK_API_URL
        self._token = ""
        self._bot: Json = {}

    def verify(self, name: str, token: str) -> str:
        is_app = name == SLACK_APP
        prefix, place = ("xapp-", _APP_TOKEN_PLACE) if is_app else ("xoxb-", _BOT_TOKEN_PLACE)
        if "xapp-" in token[:10] and not is_app:
            raise BadInput(f"That is the app-level token, and {name} starts with {prefix}. {place}")
        # Asking for a socket's address opens no socket.
        method = "apps.connections.open" if is_app else "auth.test"
        call = partial(WebApi(token, self._url).call, method, {*BAD_TOKEN, "missing_scope"})
        answer = answer_of(self.name, call)
        if not answer.get("url" if is_app else "bot_id"):
            why = answer.get("error", "it is not a bot's")
            raise BadInput(f"Slack rejected {name} ({why}). {place} It starts with {prefix}.")
        if is_app:
            self._refuse_another_apps(token)
            return "It may open a socket."
        self._token, self._bot = token, answer
        return f"It is @{answer.get('user', 'Landdesk')} in {answer.get('team', 'your workspace')}."

    def instructions(self, name: str) -> str:
        if name == SLACK_APP:
            return _APP_TOKEN_PLACE
        opening = "Open this link, pick your workspace and create the app. It is filled in."
        return f"{opening}\n\n{MANIFEST_LINK}\n\n{_BOT_TOKEN_PLACE}"

    def invitation(self) -> str:
        return f"In the channel, type /invite @{self._bot.get('user', 'Landdesk')}"

    def settings(self) -> Iterator[Result]:
        self._call("auth.test")  # This sorts out failures, but keeps no headers.
        answer = answer_of(self.name, web_client(self._token, self._url).auth_test)
        granted = {name.lower(): value for name, value in answer.headers.items()}.get(
            "x-oauth-scopes"
        )
        wanted = MANIFEST["oauth_config"]["scopes"]["bot"]
        if granted is None:
            fix = f"Under OAuth & Permissions, look for {listed(wanted, 99)}."
            yield Result("slack scopes", "unknown", "Slack did not list them.", fix)
        elif lacking := sorted(set(wanted) - set(granted.replace(" ", "").split(","))):
            fix = "Add that under OAuth & Permissions, Bot Token Scopes, and reinstall the app."
            yield Result("slack scopes", "failed", f"The app lacks {listed(lacking, 99)}.", fix)
        else:
            yield Result("slack scopes", "ok", f"It has all {len(wanted)}.")

    def channels(self) -> list[Named]:
        kinds = "public_channel,private_channel"
        joined = self._pages("users.conversations", "channels", types=kinds, exclude_archived=True)
        return [Named(one["id"], f"#{one['name']}", (one["name"],)) for one in joined]

    def try_channel(self, channel: str) -> str:
        found = self._call("conversations.info", channel=channel)["channel"]
        label = f"#{found['name']}"
        if found.get("is_archived"):
            raise BadInput(f"{label} is archived. Unarchive it, or pick another in landdesk init.")
        if not found.get("is_member"):
            raise BadInput(f"The bot is not in {label}. {self.invitation()}")
        self._call("conversations.history", channel=channel, limit=1)
        return label

    def people(self, typed: str, channel: str) -> list[Named]:
        if USER_ID.fullmatch(typed):  # Listing a large workspace takes minutes.
            user = self._call("users.info", ["user_not_found"], user=typed).get("user")
            if user and _is_a_person(user):
                return [_person(user)]
        by_id = [group for group in self._groups if group.id == typed]
        return by_id or [*self._users, *self._groups]

    def post(self, channel: str, card: Card) -> None:
        shown = blocks.message(blocks.fit(card, can_attach=False))
        self._call("chat.postMessage", channel=channel, **shown)

    @cached_property
    def _users(self) -> list[Named]:
        """Slack has no search for people."""
        return list(map(_person, filter(_is_a_person, self._pages("users.list", "members"))))

    @cached_property
    def _groups(self) -> list[Named]:
        groups = self._call("usergroups.list", _NO_GROUPS).get("usergroups", ())
        return [
            Named(g["id"], f"the group @{g['handle']}", (g["handle"], g["name"])) for g in groups
        ]

    def _refuse_another_apps(self, token: str) -> None:
        """Each token would work, and no event would ever come. This kind holds its app's id."""
        theirs = [part for part in token.split("-")[2:3] if part.startswith("A")]
        if theirs and self._bot:
            about = self._call("bots.info", ["missing_scope"], bot=self._bot["bot_id"])
            if (ours := about.get("bot", {}).get("app_id")) and [ours] != theirs:
                raise BadInput(
                    f"{SLACK_APP} is another app's than the bot token."
                    f" Open https://api.slack.com/apps/{ours}. {_APP_TOKEN_PLACE}"
                )

    def _pages(self, method: str, key: str, **arguments: Any) -> Iterator[Json]:
        cursor = ""
        while True:
            page = self._call(method, cursor=cursor, limit=500, **arguments)
            yield from page[key]
            if not (cursor := page.get("response_metadata", {}).get("next_cursor")):
                return

    def _call(self, method: str, tolerate: Collection[str] = (), **arguments: Any) -> Json:
        api = WebApi(self._token, self._url)
        return answer_of(self.name, partial(api.call, method, tolerate, **arguments))


def _is_a_person(user: Json) -> bool:
    return not (user.get("deleted") or user.get("is_bot") or user["id"] == SLACKBOT)


def _person(user: Json) -> Named:
    profile = user.get("profile", {})
    names = tuple(filter(None, (profile.get("real_name"), profile.get("display_name"))))
    return Named(
        user["id"], f"{[*names, user['name']][0]} (@{user['name']})", (*names, user["name"])
    )
