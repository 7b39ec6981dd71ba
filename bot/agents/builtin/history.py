"""The built-in agent's conversation, saved after every step so that a kill loses none of it."""

import json
from pathlib import Path
from typing import Any

from bot.agents.events import Json, parse

CUT_SHORT = "This call was interrupted, and may or may not have taken effect."


class History:
    def __init__(self, session: str) -> None:
        self._file = Path.home() / ".landdesk" / f"{session}.json"
        self.messages: list[Any] = []
        self.requests: list[str] = []
        """What it was asked, which outlasts a summary word for word."""
        self.tokens = 0
        """The conversation's size at the last answer."""

    def load(self) -> bool:
        try:
            saved = parse(self._file.read_bytes())
            self.messages, self.requests = saved["messages"], saved["requests"]
            self.tokens = saved["tokens"]
        except (OSError, KeyError):
            return False
        return True

    def ask(self, prompt: str) -> None:
        self.requests.append(prompt)
        self.tell(prompt)

    def tell(self, text: str) -> None:
        # The API refuses a conversation in which a call has no result.
        for call in self.unanswered():
            self.add("user", [result(call, CUT_SHORT, failed=True)])
        self.add("user", [{"type": "text", "text": text}])

    def unanswered(self) -> list[Json]:
        blocks = [block for message in self.messages[-2:] for block in message["content"]]
        answered = {block.get("tool_use_id") for block in blocks}
        return [b for b in blocks if b["type"] == "tool_use" and b["id"] not in answered]

    def add(self, role: str, blocks: list[Json]) -> None:
        if self.messages and self.messages[-1]["role"] == role:
            self.messages[-1]["content"] += blocks
        elif blocks:
            self.messages.append({"role": role, "content": blocks})
        self._file.parent.mkdir(exist_ok=True)
        draft = self._file.with_suffix(".draft")
        saved = {"messages": self.messages, "requests": self.requests, "tokens": self.tokens}
        draft.write_text(json.dumps(saved))
        draft.replace(self._file)

    def restart_from(self, notes: str) -> None:
        self.messages, self.tokens = [], 0
        self.tell("\n\n".join([*self.requests, f"Your notes on the work so far:\n{notes}"]))


def result(call: Json, content: object, failed: bool = False) -> Json:
    return {
        "type": "tool_result",
        "tool_use_id": call["id"],
        "content": content,
        "is_error": failed,
    }
