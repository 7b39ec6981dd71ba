"""The landing order, and what the checks said of it."""

from collections.abc import Iterator, Sequence

from bot.desk.look import Look
from bot.landing.breakages import Breakage
from bot.landing.order import Landing
from bot.landing.readiness import is_unproved
from bot.landing.trials import Trial
from bot.wording import counted, listed
from handlers.cards.card import Card, Line, dim, heading, item, line, strong
from handlers.cards.checks import output_lines
from handlers.cards.collisions import CLEARED

_MOST_NAMED = 10
_ASK = "check --together"


def order_lines(look: Look, landing: Landing, checked: Sequence[Line]) -> Iterator[Line]:
    for base in dict.fromkeys(work.target.name for work in landing.order):
        names = [work.name for work in landing.order if work.target.name == base]
        yield heading(f"Landing order on {base}: {counted(len(names), 'piece')}")
        yield item(", ".join(names))
    unproved = {row.work.name for row in look.rows if is_unproved(row)}
    if names := [name for name in landing.names if name in unproved]:
        who = "all of them" if names[1:] and names == landing.names else listed(names, _MOST_NAMED)
        yield item(dim(f"Merges cleanly, but still to be read or checked: {who}."))
    yield from checked
    if landing.blocked:
        yield heading("Left out")
    for one in landing.blocked:
        yield item(strong(one.name), "  ", "not ready: " * (one.by == "not-ready"), one.reason)


def ready_lines(
    landing: Landing, green: Sequence[str], breakages: Sequence[Breakage]
) -> Iterator[Line]:
    """Which of the Ready rows can go together. A set that is known to fail is not offered."""
    fails = any(one.heads.keys() <= set(landing.names) for one in breakages)
    if landing.blocked:
        if landing.order[1:] and not fails:
            yield item(f"These merge together: {listed(landing.names, _MOST_NAMED)}.")
        for one in landing.blocked[:_MOST_NAMED]:
            yield item(f"Not with them: {one.name}: {one.reason}.")
        if rest := landing.blocked[_MOST_NAMED:]:
            yield item(dim(f"forecast has {len(rest):,} more that cannot go with them."))
    elif landing.order and not fails and not set(landing.names) <= set(green):
        yield item(dim(f"These {len(landing.order):,} merge together. forecast has the order."))


def checked_lines(green: Sequence[str], breakages: Sequence[Breakage]) -> Iterator[Line]:
    if green:
        yield item(f"✓ These {len(green):,} land together, green: {listed(green, _MOST_NAMED)}.")
    for one in breakages:
        yield item(f"⇄ {_headline(list(one.heads), one.check, one.base)}.")


def trial_card(trial: Trial, project: str) -> Card:
    names = list(trial.heads)
    lines: list[Line] = []
    if trial.result == "green" and names[1:]:
        lines += checked_lines(names, ())
    elif trial.result == "green":
        lines.append(item(f"✓ {names[0]} lands on {trial.base}, green."))
    elif trial.culprits:
        lines.append(line(f"⇄ {_headline(trial.culprits, trial.check, trial.base)}."))
    if trial.reason:
        lines.append(line(f"⚠ {trial.reason}"))
    lines += output_lines(trial.output)
    if names:
        tried = f"{counted(len(names), 'piece')} tried on {trial.base}"
        runs = counted(trial.runs, "check run") if trial.runs else "no new check run"
        lines.append(line(dim(f"{tried}; {runs}.")))
    if trial.left_out:
        lines.append(heading("Left out"))
        lines += (item(strong(name), f"  {why}") for name, why in trial.left_out.items())
    return Card(f"Check together · {project} · {trial.result}", tuple(lines))


def breakage_card(one: Breakage, project: str, with_output: bool) -> Card:
    names = list(one.heads)
    title = f"{_headline(names, one.check, one.base)} · {project}"
    if one.gone and (rest := [name for name in names if name not in one.gone]):
        left = f"{listed(one.gone)} left the desk. If that was by landing,"
        advice = f"{left} {listed(rest)} may now break {one.base}: say {_ASK}."
        return Card(f"→ Ended · was: {title}", (line(advice),))
    if one.gone:
        advice = f"If that was by landing, {one.check} may now be red on {one.base}."
        return Card(f"→ Left the desk · was: {title}", (line(advice),))
    if one.ended_at:
        return Card(f"{CLEARED}was: {title}")
    if one.moved:
        advice = f"{listed(one.moved)} changed since. Say {_ASK} to see if that mended it."
    elif names[1:]:
        advice = f"Git sees no conflict, but landing them all would break {one.base}."
    else:
        advice = f"It should merge or rebase on {one.base}, and mend this."
    return Card(f"⇄ {title}", (line(advice), *output_lines(one.output * with_output)))


def _headline(names: Sequence[str], check: str, base: str) -> str:
    if names[1:]:
        return f"{listed(names, _MOST_NAMED)} fail {check} together"
    return f"{names[0]} fails {check} on today's {base}"
