"""The ledger of what models used. Billed money and a plan's list price are never added."""

import json
import time
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime, tzinfo
from typing import Literal

from bot.agents.turn import Spent
from bot.journal.database import Journal
from bot.tasks.store import Tasks
from bot.tasks.task import Task

Purpose = Literal["agent", "judge", "orchestrator"]

_LABELS = {"billed": "", "plan": " list price", "unknown": " (billing unknown)"}


@dataclass(frozen=True)
class Entry:
    project: int
    model: str
    billing: str
    dollars: float | None
    tokens: int
    purpose: str


def record(tasks: Tasks, id: int, spent: Spent, purpose: Purpose = "agent") -> None:
    tokens = spent.input_tokens + spent.output_tokens

    def add(task: Task) -> Task:
        _enter(tasks.journal, task.project, id, purpose, spent)
        dollars = dict(task.dollars)
        if spent.dollars is not None:
            dollars[spent.billing] = dollars.get(spent.billing, 0) + spent.dollars
        return replace(
            task,
            model=(purpose == "agent" and spent.model) or task.model,
            dollars=dollars,
            tokens=task.tokens + tokens,
            # Beside the judge's cost, that of an agent that reports none would read as nothing.
            unpriced=task.unpriced or spent.dollars is None or task.metering == "none",
        )

    tasks.update(id, add)


def record_direct(tasks: Tasks, project: int, task: int, purpose: Purpose, spent: Spent) -> None:
    """`task` is 0 for spending that belongs to none."""
    if task:
        record(tasks, task, spent, purpose)
    else:
        _enter(tasks.journal, project, 0, purpose, spent)


def _enter(journal: Journal, project: int, task: int, purpose: Purpose, spent: Spent) -> None:
    journal.run(
        "INSERT INTO spend VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        *(time.time(), project, task, spent.model, spent.billing, spent.dollars),
        *(spent.input_tokens, spent.output_tokens, purpose),
    )


def unpriced_direct_tokens(journal: Journal, moment: float) -> tuple[int, int]:
    ((read, written),) = journal.run(
        "SELECT total(input_tokens), total(output_tokens) FROM spend"
        " WHERE at >= ? AND dollars IS NULL AND purpose != 'agent'",
        moment,
    )
    return int(read), int(written)


def unpriced_at_most(journal: Journal, moment: float, tasks: list[int]) -> float:
    """What these tasks' unpriced models would have cost if they were the dearest."""
    from bot.agents.prices import Tokens, price_or_dearest

    ((read, written),) = journal.run(
        "SELECT total(input_tokens), total(output_tokens) FROM spend WHERE at >= ?"
        " AND dollars IS NULL AND task IN (SELECT value FROM json_each(?))",
        *(moment, json.dumps(tasks)),
    )
    return price_or_dearest("", Tokens(fresh=int(read), output=int(written)))


def since(journal: Journal, moment: float) -> list[Entry]:
    rows = journal.run(
        "SELECT project, model, billing, sum(dollars), sum(input_tokens + output_tokens), purpose"
        " FROM spend WHERE at >= ? GROUP BY project, purpose, model, billing, dollars IS NULL",
        moment,
    )
    return [Entry(*row) for row in rows]


def by_billing(entries: list[Entry]) -> dict[str, float]:
    totals: dict[str, float] = defaultdict(float)
    for entry in entries:
        if entry.dollars is not None:
            totals[entry.billing] += entry.dollars
    return dict(totals)


def counted_against_a_limit(dollars: Mapping[str, float]) -> float:
    """A limit holds for each kind apart. What may have been billed counts as billed."""
    return max(dollars.get("billed", 0) + dollars.get("unknown", 0), dollars.get("plan", 0))


def midnight(now: float, zone: tzinfo) -> float:
    day = datetime.fromtimestamp(now, zone)
    return day.replace(hour=0, minute=0, second=0, microsecond=0, fold=0).timestamp()


def money(amount: float) -> str:
    return "<$0.01" if 0 < amount < 0.005 else f"${amount:,.2f}"


def cost(dollars: Mapping[str, float], unpriced: bool = False) -> str:
    parts = [money(dollars[kind]) + label for kind, label in _LABELS.items() if kind in dollars]
    if unpriced:
        parts.append("some unpriced" if parts else "unpriced")
    return ", ".join(parts) or "cost unknown"
