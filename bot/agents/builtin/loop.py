"""The built-in agent's process: one order on standard input, and JSON events on its output."""

import asyncio
import ctypes
import json
import os
import sys
from contextlib import suppress
from typing import Any

from anthropic import APIConnectionError, APIError, AsyncAnthropic
from anthropic.lib.tools.agent_toolset import AgentToolContext, beta_agent_toolset_20260401
from anthropic.types import Message

from bot.agents.builtin.history import History, result
from bot.agents.events import Json
from bot.agents.prices import Tokens, price

ROLE = """\
You are a software engineer, working unattended in the git repository at {folder}.
Read the code before you change it, keep to its conventions, and run its tests.
Change only what the request needs. If you cannot go on without an answer, end with the question.
Otherwise end with a short account of what you did and how you checked it."""
ASK_FOR_NOTES = """\
This conversation is about to be replaced by your notes. Write what you need to carry on: what is \
done, what is left, which files matter and what you learnt about them."""
CUT_OFF = "Your answer was cut off, and its tool calls were not run. Go on in smaller steps."
LONGEST_ANSWER = 32_000
CONTEXT_TOKENS = 150_000
PR_SET_DUMPABLE = 4


class Stop(Exception):
    def __init__(self, kind: str, text: str = "") -> None:
        self.kind, self.text = kind, text


class Loop:
    def __init__(self, order: Json, context: AgentToolContext) -> None:
        self._order = order
        self._dollars = order["dollars"]
        self._client = AsyncAnthropic(api_key=order["key"], max_retries=5)
        self._tools = {tool.name: tool for tool in beta_agent_toolset_20260401(context)}
        self._history = History(order["session"])
        self._system = f"{ROLE.format(folder=context.workdir)}\n\n{order['guidance']}".strip()

    async def work(self) -> None:
        history = self._history
        if self._order["resume"] and not history.load():
            raise Stop("lost")
        history.ask(self._order["prompt"])
        emit("saved")
        while True:
            if history.tokens > int(os.environ.get("LANDDESK_CONTEXT_TOKENS", CONTEXT_TOKENS)):
                history.tell(ASK_FOR_NOTES)
                history.restart_from(_text(await self._answer(tool_choice="none")))
            await self._act(await self._answer())

    async def _act(self, answer: Message) -> None:
        history = self._history
        blocks = [block.to_dict(mode="json", exclude_none=True) for block in answer.content]
        if answer.stop_reason not in ("end_turn", "stop_sequence", "tool_use", "pause_turn"):
            history.tell(CUT_OFF)
            return
        # The API refuses an empty text block, though it may send one.
        history.add("assistant", [block for block in blocks if block.get("text") != ""])
        emit("message", message={"role": "assistant", "content": blocks})
        calls = history.unanswered()
        if not calls and answer.stop_reason != "pause_turn":
            raise Stop("finished", _text(answer))
        for call in calls:
            outcome = await self._call(call)
            history.add("user", [outcome])
            emit("message", message={"role": "user", "content": [{**outcome, "content": ""}]})

    async def _call(self, call: Json) -> Json:
        if call["name"] not in self._tools:
            return result(call, f"There is no tool named {call['name']}.", failed=True)
        try:
            output = await self._tools[call["name"]].call(call["input"])
        except Exception as error:  # The model is told, and can try something else.
            return result(call, str(error) or repr(error), failed=True)
        return result(call, output if isinstance(output, str) else list(output))

    async def _answer(self, tool_choice: str = "auto") -> Message:
        if self._dollars <= 0:
            raise Stop("out-of-money")
        cached = {"type": "ephemeral"}
        request: dict[str, Any] = {
            "model": self._order["model"],
            "max_tokens": LONGEST_ANSWER,
            # One mark keeps the tools and guidance, and the other follows the conversation's end.
            "system": [{"type": "text", "text": self._system, "cache_control": cached}],
            "cache_control": cached,
            "tools": [tool.to_dict() for tool in self._tools.values()],
            "tool_choice": {"type": tool_choice},
            "messages": self._history.messages,
        }
        async with self._client.messages.stream(**request) as stream:
            async for event in stream:
                if event.type in ("message_start", "message_delta"):
                    so_far = stream.current_message_snapshot
                    emit("message", message=so_far.model_dump(include={"id", "model", "usage"}))
            answer = await stream.get_final_message()
        tokens = Tokens.of_anthropic(answer.usage.to_dict())
        self._dollars -= price(answer.model, tokens) or 0
        self._history.tokens = tokens.input + tokens.output
        if answer.stop_reason == "refusal":
            raise Stop("refused")
        return answer


def _text(answer: Message) -> str:
    return "\n".join(block.text for block in answer.content if block.type == "text")


def emit(event: str, **fields: object) -> None:
    print(json.dumps({"type": event, **fields}), flush=True)


async def _serve(order: Json) -> None:
    async with AgentToolContext(env=dict(os.environ)) as context:
        try:
            await Loop(order, context).work()
        except Stop as stop:
            emit("end", kind=stop.kind, text=stop.text)
        except APIConnectionError as error:
            emit("end", kind="error", text=f"could not reach {error.request.url.host}")
        except APIError as error:
            emit("end", kind="error", text=error.message)


def main() -> None:
    if sys.platform == "linux":
        # Keeps its own shell from reading the key out of this process's memory.
        ctypes.CDLL(None).prctl(PR_SET_DUMPABLE, 0, 0, 0, 0)
    with suppress(KeyboardInterrupt):
        asyncio.run(_serve(json.loads(sys.stdin.buffer.read())))
