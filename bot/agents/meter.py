"""Turns the running totals that harnesses give into increments, and remembers how far it got."""

import json
from dataclasses import asdict, dataclass, field
from typing import NamedTuple

from bot.agents.events import parse
from bot.agents.job import Job
from bot.agents.prices import Tokens, price
from bot.agents.turn import Billing, Remember, Spent

UNKNOWN_MODEL = "unknown"


class Cost(NamedTuple):
    input: int = 0
    output: int = 0
    dollars: float | None = None

    @classmethod
    def of(cls, model: str, tokens: Tokens) -> "Cost":
        return cls(tokens.input, tokens.output, price(model, tokens))

    def plus(self, other: "Cost", times: int = 1) -> "Cost":
        dollars = None
        if self.dollars is not None or other.dollars is not None:
            dollars = round((self.dollars or 0) + times * (other.dollars or 0), 9)
        return Cost(self.input + times * other.input, self.output + times * other.output, dollars)

    def minus(self, other: "Cost") -> "Cost":
        return self.plus(other, -1)


@dataclass
class Memory:
    session: str = ""
    totals: dict[str, Cost] = field(default_factory=dict)
    """What has been reported, by model."""
    offsets: dict[str, int] = field(default_factory=dict)
    """How much of each of the harness's logs has been counted."""
    folder: str = ""
    """Where the session was opened, for a harness that ties the two."""
    guided: bool = False
    """Whether a conversation that has no system prompt is known to hold the guidance."""

    @classmethod
    def load(cls, text: str) -> "Memory":
        try:
            memory = cls(**parse(text))
            memory.totals = {model: Cost(*cost) for model, cost in memory.totals.items()}
        except (TypeError, AttributeError):
            return cls()
        return memory


class Meter:
    def __init__(self, job: Job, billing: Billing) -> None:
        self.billing = billing
        self.memory = Memory.load(job.turn.memory)
        self._job = job
        self._remembered = job.turn.memory
        self._requests: dict[str, Tokens] = {}

    @property
    def total(self) -> Cost:
        total = Cost()
        for cost in self.memory.totals.values():
            total = total.plus(cost)
        return total

    async def remember(self, session: str = "") -> None:
        """Follows the Spent it covers: a kill between the two counts twice rather than never."""
        self.memory.session = session or self.memory.session
        text = json.dumps(asdict(self.memory))
        if text != self._remembered:
            self._remembered = text
            await self._job.report(Remember(text))

    async def add(self, model: str, cost: Cost) -> None:
        if any(cost):
            self.memory.totals[model] = self.memory.totals.get(model, Cost()).plus(cost)
            await self._job.report(Spent(model or UNKNOWN_MODEL, *cost, self.billing))

    async def rise_to(self, model: str, total: Cost, counted: Cost) -> None:
        """Adds whatever `total` has beyond `counted`. A total that lags takes nothing back."""
        more = total.minus(counted)
        dollars = None if total.dollars is None else max(0, more.dollars or 0)
        await self.add(model, Cost(max(0, more.input), max(0, more.output), dollars))

    async def request(self, key: str, model: str, tokens: Tokens) -> None:
        """One request's usage so far, which is seen several times as its answer streams."""
        before = self._requests.get(key, Tokens())
        now = self._requests[key] = Tokens(*map(max, before, tokens))
        await self.add(model, Cost.of(model, now).minus(Cost.of(model, before)))
