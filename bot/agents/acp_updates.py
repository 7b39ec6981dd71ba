"""What an ACP agent's updates say it did and spent."""

from bot.agents.events import Json, amount, count, stumbled
from bot.agents.job import Job
from bot.agents.meter import UNKNOWN_MODEL, Cost, Meter
from bot.agents.prices import Tokens
from bot.agents.turn import Doing, Said, Spent, Wrote

LONGEST_MESSAGE = 1_000_000
_USAGE = ("inputTokens", "cachedReadTokens", "cachedWriteTokens", "outputTokens")
_CHANGES = ("edit", "delete", "move")


class Updates:
    def __init__(self, job: Job, meter: Meter, login_command: str = "") -> None:
        self.meter, self.login_command = meter, login_command
        self.model = self.last_said = ""
        self.last_usage: object = None
        self.live = False
        """Until the prompt is sent, updates only replay the past."""
        self._job = job
        self._saying = self._doing = ""
        self._calls: dict[str, Json] = {}
        self._priced = False

    def note_model(self, settings: Json) -> str:
        """Returns the id of the option that chooses the model, if there is one."""
        match settings:
            case {"configOptions": list(options)}:
                for option in options:
                    match option:
                        case {"category": "model", "id": str(name), "currentValue": str(model)}:
                            self.model = model
                            return name
        match settings:
            case {"models": {"currentModelId": str(model)}}:
                self.model = model
        return ""

    async def read(self, params: Json) -> None:
        if not self.live or params.get("sessionId") != self.meter.memory.session:
            return
        update: Json = params.get("update", {})
        match update:
            case {"sessionUpdate": "agent_message_chunk", "content": {"text": str(text)}}:
                if len(self._saying) < LONGEST_MESSAGE:
                    self._saying += text
            case {"sessionUpdate": "tool_call" | "tool_call_update", "toolCallId": str(call)}:
                await self.flush()
                await self._tool(call, update)
            case {"sessionUpdate": "config_option_update"}:
                self.note_model(update)
            case {"sessionUpdate": "usage_update", "cost": {"amount": total, "currency": "USD"}}:
                # Zero is what agents say of a model whose price they do not know.
                if amount(total):
                    self._priced = True
                    await self.meter.rise_to(self._name, Cost(0, 0, total), self.meter.total)
                    await self.meter.remember()

    async def flush(self) -> None:
        if self._saying.strip():
            self.last_said, self._saying = self._saying.strip(), ""
            await self._job.report(Said(self.last_said))

    async def count_last_tokens(self) -> None:
        """Reports the usage that came with the prompt's answer. With none, cost is unknown."""
        if self.last_usage == {} and not self._priced:
            await self._job.report(Spent(self._name, 0, 0, None, self.meter.billing))
        elif isinstance(usage := self.last_usage, dict):
            tokens = Tokens.named(usage, *_USAGE)
            tokens = tokens._replace(output=tokens.output + count(usage.get("thoughtTokens")))
            cost = Cost.of(self._name, tokens)
            await self.meter.add(self._name, cost._replace(dollars=0) if self._priced else cost)
            await self.meter.remember()

    @property
    def _name(self) -> str:
        return self.model.split("/", 1)[-1] or UNKNOWN_MODEL

    async def _tool(self, name: str, update: Json) -> None:
        call = self._calls.setdefault(name, {})
        call.update({key: value for key, value in update.items() if value})
        kind, paths = str(call.get("kind")), _paths(call)
        doing = str(call.get("title", ""))
        match kind, paths, call.get("rawInput"):
            case "execute", _, {"command": str(command)}:
                doing = f"Running {command}"
            case "edit" | "read", [path, *_], _:
                doing = f"{kind.title()}ing {self._job.relative(path) or path}"
        if call.get("status") in ("completed", "failed"):
            del self._calls[name]
            if _failed(call):
                await self._job.report(stumbled(doing or "Using a tool", call.get("rawInput")))
            elif kind in _CHANGES:
                for path in paths:
                    await self._job.report(Wrote(path))
        elif doing != self._doing:
            self._doing = doing
            await self._job.report(Doing(doing))


def _failed(call: Json) -> bool:
    match call:
        # To OpenCode, a command that ran has completed, whatever its exit status.
        case {"rawOutput": {"metadata": {"exit": status}}} if status != 0:
            return True
    return bool(call["status"] == "failed")


def _paths(call: Json) -> list[str]:
    """Those of its locations and its diffs."""
    lists = (call[key] for key in ("locations", "content") if isinstance(call.get(key), list))
    places = (place for listed in lists for place in listed if isinstance(place, dict))
    return list(dict.fromkeys(str(place["path"]) for place in places if "path" in place))
