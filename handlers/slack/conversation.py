"""Reading back a thread or a direct conversation, for the orchestrator."""

from handlers.delivery.surface import Inbound
from handlers.orchestrator.question import MOST_MESSAGES, Said
from handlers.slack.api import Json, WebApi
from handlers.slack.events import as_typed
from handlers.slack.people import People


async def around(inbound: Inbound, api: WebApi, people: People) -> list[Said]:
    if inbound.thread:
        whole = [message async for message in api.messages(inbound.channel, inbound.thread)]
        messages = whole[:1] + whole[1:][-MOST_MESSAGES - 1 :]
    elif inbound.direct:
        page = await api.call("conversations.history", channel=inbound.channel, limit=MOST_MESSAGES)
        messages = page["messages"][::-1]
    else:
        return []
    return [await _said(message, people) for message in messages]


async def _said(message: Json, people: People) -> Said:
    user = message.get("user", "")
    if user == await people.own_id():
        # The text of its own messages is only a short notification.
        return Said(message["ts"], user, "Landdesk", _shown(message.get("blocks", [])), True)
    is_person = user and not message.get("bot_id")
    name = (await people.identify(user, ())).name if is_person else "another bot"
    return Said(message["ts"], user, name, as_typed(message.get("text", "")))


def _shown(parts: list[Json], between: str = "\n") -> str:
    texts = []
    for part in (part for part in parts if part["type"] != "actions"):
        text = part.get("text", "")
        if "elements" in part:
            text = _shown(part["elements"], "\n" * (part["type"] == "rich_text"))
        texts.append(as_typed(text["text"]) if isinstance(text, dict) else text)
    return between.join(texts)
