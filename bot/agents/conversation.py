"""Follows a conversation in the Messages API's shapes, as Claude Code and the built-in agent do."""

from bot.agents.events import stumbled, using
from bot.agents.job import Job
from bot.agents.meter import Meter
from bot.agents.prices import Tokens
from bot.agents.turn import Said, Stumbled, Wrote

_WRITERS = {"write", "edit", "multiedit", "notebookedit"}


class Conversation:
    def __init__(self, job: Job, meter: Meter) -> None:
        self._job, self._meter = job, meter
        self._calls: dict[str, tuple[Stumbled, str]] = {}
        """For each open call: what to report if it fails, and the path it writes if not."""

    async def message(self, message: object, aloud: bool = True) -> None:
        match message:
            case {"id": str(key), "model": str(model), "usage": dict(usage)}:
                await self._meter.request(key, model, Tokens.of_anthropic(usage))
        match message:
            case {"role": role, "content": list(blocks)}:
                for block in blocks:
                    await self._block(block, aloud and role == "assistant")

    async def _block(self, block: object, aloud: bool) -> None:
        match block:
            case {"type": "text", "text": str(text)} if aloud:
                await self._job.report(Said(text))
            case {"type": "tool_use", "id": str(call), "name": str(tool), "input": dict(given)}:
                path = str(given.get("file_path") or given.get("notebook_path") or "")
                doing = using(tool, given, self._job.relative(path) or path)
                writes = path if tool.lower() in _WRITERS else ""
                self._calls[call] = stumbled(doing.text, given), writes
                await self._job.report(doing)
            case {"type": "tool_result", "tool_use_id": str(call), **result} if call in self._calls:
                stumble, writes = self._calls.pop(call)
                if result.get("is_error"):
                    await self._job.report(stumble)
                elif writes:
                    await self._job.report(Wrote(writes))
