"""What Claude Code's events say was done and spent, and how its turn ended."""

from bot.agents.conversation import Conversation
from bot.agents.events import OUT_OF_MONEY, REFUSED, Json, amount, failure, parse
from bot.agents.job import Job, LostSession
from bot.agents.meter import Cost, Meter
from bot.agents.prices import Tokens
from bot.agents.turn import Doing, Ending

_USAGE = ("inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens", "outputTokens")


class ClaudeEvents:
    def __init__(self, job: Job, meter: Meter) -> None:
        self._job, self._meter = job, meter
        self._conversation = Conversation(job, meter)
        self._resumed = bool(meter.memory.session)
        self._streaming: dict[str, Json] = {}
        self._limit: Json = {}
        self._result: Json = {}
        # Totals here are estimates since the last result, which the next result corrects.
        meter.memory.totals.clear()

    async def read(self, line: str) -> None:
        event = parse(line)
        subagent = str(event.get("parent_tool_use_id") or "")
        match event:
            case {"type": "system", "subtype": "init", "session_id": str(session)}:
                if event.get("apiKeySource", "none") != "none":
                    self._meter.billing = "billed"
                await self._meter.remember(session)
            case {"type": "system", "subtype": "api_retry"}:
                await self._job.report(Doing("Trying the model again"))
            case {"type": "stream_event", "event": {"type": "message_start", "message": dict(new)}}:
                self._streaming[subagent] = new
                await self._conversation.message(new, aloud=False)
            case {"type": "stream_event", "event": {"type": "message_delta", "usage": dict(usage)}}:
                so_far = {**self._streaming.get(subagent, {}), "usage": usage}
                await self._conversation.message(so_far, aloud=False)
            case {"type": "assistant" | "user", "message": dict(message)}:
                # Its own errors come dressed as messages, and again in the result.
                if message.get("model") != "<synthetic>":
                    await self._conversation.message(message, aloud=not subagent)
            case {"type": "rate_limit_event", "rate_limit_info": dict(limit)}:
                self._limit = limit
                if limit.get("isUsingOverage"):
                    self._meter.billing = "billed"
            case {"type": "result"}:
                self._result = event
                await self._correct(event.get("model_usage_since_last_result"))

    async def _correct(self, by_model: object) -> None:
        """Its own figures include requests that never appear in the stream."""
        if not by_model or not isinstance(by_model, dict):
            return
        estimates = self._meter.memory.totals
        actual = dict.fromkeys(estimates, Cost())
        for name, usage in by_model.items():
            if isinstance(usage, dict):
                model, tokens = name.partition("[")[0], Tokens.named(usage, *_USAGE)
                cost = Cost.of(model, tokens)
                # It prices a model that it does not know as if it were its default one.
                if usage.get("costBasis") != "unknown" and amount(usage.get("costUSD")):
                    cost = cost._replace(dollars=usage["costUSD"])
                actual[model] = actual.get(model, Cost()).plus(cost)
        for model, cost in actual.items():
            await self._meter.add(model, cost.minus(estimates.get(model, Cost())))
        estimates.clear()

    def ending(self) -> Ending | None:
        result = self._result
        if not result:
            return None
        text = str(result.get("result") or "")
        if isinstance(result.get("errors"), list):
            text = text or " ".join(map(str, result["errors"]))
        if result.get("stop_reason") == "refusal":
            return REFUSED
        if result.get("subtype") == "success" and not result.get("is_error"):
            return Ending("finished", text)
        if result.get("subtype") == "error_max_budget_usd":
            return OUT_OF_MONEY
        if self._resumed and "No conversation found" in text:
            raise LostSession
        if self._limit.get("status") == "rejected" and result.get("api_error_status") == 429:
            return Ending("plan-limit", text, amount(self._limit.get("resetsAt")) or None)
        return failure("Claude Code", text, self._job.login_fix("claude auth login"))
