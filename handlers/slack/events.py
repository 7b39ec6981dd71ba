"""Slack's payloads as Inbound events."""

import re
from dataclasses import replace

from handlers.cards.card import NOT_REAL, REAL
from handlers.cards.races import NUMBERS
from handlers.delivery.surface import Inbound
from handlers.slack.api import Json
from handlers.slack.people import SLACKBOT

SURFACE = "slack"
VERDICT_REACTIONS = {"white_check_mark": REAL, "x": NOT_REAL}
REACTIONS = VERDICT_REACTIONS | dict(zip(("one", "two", "three", "four"), NUMBERS, strict=True))
_SHORTCUTS = ("/race", "/evals")
_WRITTEN_SUBTYPES = (None, "thread_broadcast", "file_share")


def inbounds(payload: Json, own_id: str) -> list[Inbound]:
    """What a Socket Mode payload means to Landdesk; often nothing."""
    if "command" in payload:
        return [_command(payload)]
    if payload.get("type") == "block_actions":
        return _presses(payload)
    if payload.get("type") == "event_callback":
        found = _event(payload["event"], f"event:{payload['event_id']}", own_id)
        return [found] if found else []
    return []


def is_direct(channel: str) -> bool:
    return channel.startswith("D")


def written(message: Json, channel: str, own_id: str) -> Inbound | None:
    """A person's message, whether it came as an event or from history."""
    user = message.get("user")
    if not user or user in (own_id, SLACKBOT) or message.get("bot_id"):
        return None
    if message.get("subtype") not in _WRITTEN_SUBTYPES:
        return None
    text, mentions = re.subn(rf"<@{own_id}(\|[^>]*)?>[:,]?[ \xa0]*", "", message.get("text", ""))
    return Inbound(
        SURFACE,
        f"message:{channel}:{message['ts']}",
        "message",
        user,
        channel,
        as_typed(text).strip(),
        message=message["ts"],
        thread=_parent(message.get("thread_ts", ""), message["ts"]),
        direct=is_direct(channel),
        mentioned=mentions > 0,
        mentions_others=bool(re.search(r"<(@|!(subteam|here|channel|everyone))", text)),
    )


def as_typed(text: str) -> str:
    """Undoes Slack's links, then its three escapes."""
    bare = re.sub(r"<([^<>|]+)(?:\|([^<>]*))?>", lambda m: _unlinked(m[1], m[2]), text)
    return bare.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def _unlinked(target: str, label: str | None) -> str:
    if target[0] in "@#!":
        sigil = "#" if target[0] == "#" else "@"
        return sigil + (label or target[1:]).removeprefix(sigil)
    if not label:
        return target
    automatic = target.endswith(label) or target.startswith("tel:")
    return label if automatic else f"{label} ({target})"


def _parent(thread: str, message: str) -> str:
    # A message with replies names itself as its thread.
    return "" if thread == message else thread


def _command(payload: Json) -> Inbound:
    name = payload["command"] if payload["command"] in _SHORTCUTS else ""
    return Inbound(
        SURFACE,
        f"command:{payload['trigger_id']}",
        "command",
        payload["user_id"],
        payload["channel_id"],
        f"{name} {as_typed(payload.get('text', ''))}".strip(),
        direct=is_direct(payload["channel_id"]),
        token=payload.get("response_url", ""),
    )


def _presses(payload: Json) -> list[Inbound]:
    action = payload["actions"][0]
    if not action.get("value"):
        return []
    user, key = payload["user"]["id"], f"button:{payload['trigger_id']}"
    press = Inbound(SURFACE, key, "button", user, text=action["value"], direct=True)
    container = payload["container"]
    if container["type"] == "view":
        # The press may change what App Home shows, and nothing else would redraw it.
        return [press, Inbound(SURFACE, f"{key}:home", "home", user, direct=True)]
    thread = container.get("thread_ts") or payload.get("message", {}).get("thread_ts", "")
    return [
        replace(
            press,
            channel=container["channel_id"],
            message="" if container.get("is_ephemeral") else container["message_ts"],
            thread=_parent(thread, container["message_ts"]),
            direct=is_direct(container["channel_id"]),
            token=payload.get("response_url", ""),
        )
    ]


def _event(event: Json, key: str, own_id: str) -> Inbound | None:
    match event:
        # Editing a mention into a message fires app_mention.
        case {"type": "message" | "app_mention", "channel": channel} if "edited" not in event:
            return written(event, channel, own_id)
        case {"type": "app_home_opened", "tab": "home", "user": user}:
            return Inbound(SURFACE, key, "home", user, direct=True)
        case {
            "type": "reaction_added" | "reaction_removed" as change,
            "item": {"type": "message", "channel": channel, "ts": message},
            "user": user,
        } if meaning := REACTIONS.get(event["reaction"]):
            return Inbound(
                SURFACE,
                key,
                "reaction" if change == "reaction_added" else "unreaction",
                user,
                channel,
                meaning,
                message=message,
                direct=is_direct(channel),
            )
    return None
