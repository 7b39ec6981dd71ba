"""Any agent that speaks the Agent Client Protocol on its standard input and output."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from acp import PROTOCOL_VERSION, RequestError
from acp.connection import Connection

from bot.agents import process
from bot.agents.acp_updates import Updates
from bot.agents.events import REFUSED, Json, failure, parse
from bot.agents.job import Job, LostSession
from bot.agents.meter import Meter
from bot.agents.programs import Program
from bot.agents.providers import likely_urls
from bot.agents.turn import Ending
from bot.errors import LanddeskError
from bot.runner.room import Room
from bot.runner.runner import Running

_STOPS = {
    "refusal": REFUSED,
    "cancelled": Ending("failed", "The agent cancelled its own turn. Retry the task."),
    "max_tokens": Ending("failed", "The model's answer grew too long. Ask for smaller steps."),
    "max_turn_requests": Ending("failed", "The agent reached its limit of steps. Retry to go on."),
}


async def take_turn(job: Job, program: Program) -> Ending:
    room = job.room(env=job.key_variable, readable=program.installs, urls=likely_urls(job.agent))
    updates = Updates(job, Meter(job, "billed" if job.key else "unknown"))
    ending = await converse(job, program.argv, room, job.cwd, updates)
    await updates.count_last_tokens()
    return ending


async def converse(
    job: Job, argv: Sequence[str], room: Room, cwd: Path, updates: Updates
) -> Ending:
    async with process.started(job, argv, room) as agent:
        pipe = _Pipe(agent.running, updates)
        async with Connection(_answer, pipe) as connection:
            session = _Session(job, connection, updates, cwd)
            with suppress(ConnectionError):
                await agent.until_done(session.run(), session.cancel)
        if pipe.error:
            raise pipe.error
        await updates.flush()
        return session.ending or (await agent.exit()).crash("The agent")


class _Session:
    def __init__(self, job: Job, connection: Connection, updates: Updates, cwd: Path) -> None:
        self._job, self._connection, self._updates = job, connection, updates
        self._meter = updates.meter
        self._place = {"cwd": str(cwd), "mcpServers": []}
        self.ending: Ending | None = None

    async def run(self) -> None:
        try:
            await self._choose_model(await self._open())
            if not self._job.interrupt.is_set():
                self.ending = await self._prompt()
        except RequestError as error:
            self.ending = self._failure(error)

    def _failure(self, error: RequestError) -> Ending:
        cause = str(error).removeprefix("Internal error: ")
        if cause == "Internal error":
            cause = json.dumps(error.data)
        if "usage limit" in cause.lower():
            return Ending("plan-limit", cause)
        return failure("The agent", cause, self._job.login_fix(self._updates.login_command))

    async def cancel(self) -> None:
        with suppress(ConnectionError):
            session = {"sessionId": self._meter.memory.session}
            await self._connection.send_notification("session/cancel", session)

    async def _ask(self, method: str, params: Mapping[str, object]) -> Json:
        answer = await self._connection.send_request(method, dict(params))
        return answer if isinstance(answer, dict) else {}

    async def _open(self) -> Json:
        hello = {"protocolVersion": PROTOCOL_VERSION, "clientCapabilities": {}}
        greeting = await self._ask("initialize", hello)
        if not (session := self._meter.memory.session):
            opened = await self._ask("session/new", self._place)
            if not isinstance(opened.get("sessionId"), str):
                raise LanddeskError("The agent opened no session. Check that it speaks ACP.")
            await self._meter.remember(opened["sessionId"])
            return opened
        match greeting.get("agentCapabilities"):
            case {"sessionCapabilities": {"resume": dict()}}:
                method = "session/resume"
            case {"loadSession": True}:
                method = "session/load"
            case _:
                raise LostSession
        try:
            return await self._ask(method, {"sessionId": session, **self._place})
        except RequestError as error:
            if error.code == RequestError.auth_required().code:
                raise
            raise LostSession from None

    async def _choose_model(self, opened: Json) -> None:
        option, wanted = self._updates.note_model(opened), self._job.agent.model
        if wanted and wanted != self._updates.model:
            session = {"sessionId": self._meter.memory.session}
            if option:
                choice = {**session, "configId": option, "value": wanted}
                await self._ask("session/set_config_option", choice)
            else:
                await self._ask("session/set_model", {**session, "modelId": wanted})
            self._updates.model = wanted

    async def _prompt(self) -> Ending:
        turn, memory = self._job.turn, self._meter.memory
        # The protocol has no system prompt, so the guidance opens the conversation.
        texts = [turn.prompt] if memory.guided else [turn.guidance, turn.prompt]
        blocks = [{"type": "text", "text": text} for text in texts if text]
        self._updates.live = True
        answer = await self._ask("session/prompt", {"sessionId": memory.session, "prompt": blocks})
        self._updates.last_usage = answer.get("usage") or {}
        await self._updates.flush()
        stop = str(answer.get("stopReason"))
        if stop != "end_turn":
            return _STOPS.get(stop) or Ending("failed", f"The agent stopped, saying “{stop}”.")
        memory.guided = True
        await self._meter.remember()
        return Ending("finished", self._updates.last_said)


class _Pipe:
    """Handles updates as it reads them. The library would run each as a task, in any order."""

    def __init__(self, running: Running, updates: Updates) -> None:
        self._stdin, self._updates = running.stdin, updates
        self._lines = process.lines(running.stdout)
        self.error: Exception | None = None
        """The reporter's, which the library would only log."""

    async def send(self, message: Json) -> None:
        self._stdin.write(json.dumps(message).encode() + b"\n")

    async def receive(self) -> Json | None:
        async for line in self._lines:
            match message := parse(line):
                case {"method": "session/update", "params": dict(params)}:
                    try:
                        await self._updates.read(params)
                    except Exception as error:
                        self.error = error
                        break
                case {"jsonrpc": "2.0", "id": int() | str()}:
                    return message
        return None

    async def close(self) -> None:
        self._stdin.close()


async def _answer(method: str, params: Any, _is_notification: bool) -> Json:
    """Nobody is there to ask, and the room is what limits the agent."""
    if method != "session/request_permission":
        raise RequestError.method_not_found(method)
    offered = {option["kind"]: option["optionId"] for option in params["options"]}
    if choice := offered.get("allow_once") or offered.get("allow_always"):
        return {"outcome": {"outcome": "selected", "optionId": choice}}
    return {"outcome": {"outcome": "cancelled"}}
