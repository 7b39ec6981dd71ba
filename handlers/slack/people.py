"""Who is who in the workspace, remembered briefly."""

import asyncio
import logging
import re
import time
from collections.abc import Collection

from handlers.delivery.surface import Identity, Impossible
from handlers.slack.api import BAD_TOKEN, BOT_TOKEN_FIX, Json, WebApi

log = logging.getLogger(__name__)

GROUP_ID = re.compile(r"S[A-Z0-9]+")
USER_ID = re.compile(r"[UW][A-Z0-9]+")
SLACKBOT = "USLACKBOT"
REMEMBER_SECONDS = 60


class People:
    def __init__(self, api: WebApi) -> None:
        self._api = api
        self._own_id = ""
        self._answers: dict[str, tuple[float, Json]] = {}

    async def sign_in(self) -> str:
        """Checks the bot token, and returns the bot's user id."""
        answer = await self._api.call("auth.test", BAD_TOKEN)
        if not answer.get("bot_id"):
            cause = answer.get("error", "not a bot's token")
            raise Impossible(f"Slack rejected the bot token ({cause}). {BOT_TOKEN_FIX}")
        self._own_id = str(answer["user_id"])
        return self._own_id

    async def own_id(self) -> str:
        if not self._own_id:
            self._own_id = (await self._api.call("auth.test"))["user_id"]
        return self._own_id

    async def identify(self, user: str, groups: Collection[str]) -> Identity:
        person = (await self._recall(user, "users.info", user=user))["user"]
        profile = person.get("profile", {})
        name = profile.get("display_name") or profile.get("real_name") or person.get("name", user)
        joined = [g for g in groups if GROUP_ID.fullmatch(g) and user in await self._members(g)]
        return Identity(name, bool(person.get("is_bot")) or user == SLACKBOT, frozenset(joined))

    async def is_known_bot(self, user: str) -> bool:
        """For reactions, which do not say. In doubt they pass, as roles are checked later."""
        try:
            # Slack wants its acknowledgement within three seconds.
            async with asyncio.timeout(1):
                return user == await self.own_id() or (await self.identify(user, ())).bot
        except Exception as error:
            log.debug("Could not look up %s: %r", user, error)
            return False

    async def direct_channel(self, user: str) -> str:
        answer = await self._recall(f"direct {user}", "conversations.open", users=user)
        return str(answer["channel"]["id"])

    async def _members(self, group: str) -> list[str]:
        answer = await self._recall(
            group, "usergroups.users.list", ["no_such_subteam"], usergroup=group
        )
        if "error" in answer:
            log.warning("Slack has no user group %s. Correct the id in the configuration.", group)
        return list(answer.get("users", ()))

    async def _recall(
        self, key: str, method: str, tolerate: Collection[str] = (), **arguments: str
    ) -> Json:
        known = self._answers.get(key)
        if known is None or time.monotonic() - known[0] >= REMEMBER_SECONDS:
            answer = await self._api.call(method, tolerate, **arguments)
            known = self._answers[key] = time.monotonic(), answer
        return known[1]
