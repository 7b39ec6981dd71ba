"""Collision warnings, and the whole forecast."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from bot.desk.look import Look
from bot.desk.tiers import catching_up, where
from bot.forecast.collisions import Collision
from bot.forecast.warnings import groups
from bot.wording import counted, listed
from handlers.cards.card import Card, Line, dim, heading, item, line

CLEARED, MOVED = "✓ Cleared · ", "→ Now in another warning · "
_MOST_NAMED = 6


def headline(group: Sequence[Collision]) -> str:
    behind = sorted(c.a for c in group if c.with_base)
    works = sorted({name for c in group for name in c.works})
    base = next((c.b for c in group if c.with_base), "")
    files = where(group[0].written_paths or group[0].paths)
    if len(behind) == len(works):
        return f"{listed(works)} conflict{'s' * (len(works) == 1)} with {base} in {files}"
    return f"{listed(works)} collide in {files}"


def warning_card(group: Sequence[Collision], look: Look) -> Card:
    lines = [line(text) for text in _advice(group, look)]
    if len(paths := group[0].written_paths) > 3:
        lines.append(line(dim(f"Files: {listed(paths, 10)}")))
    return Card(f"⇄ {headline(group)} · {look.project.name}", tuple(lines))


def ended_card(warning: Card, replaced: bool) -> Card:
    title = warning.title.removeprefix("⇄ ").removeprefix(CLEARED).removeprefix(MOVED)
    said = title if title.startswith("was: ") else f"was: {title}"
    return Card((MOVED if replaced else CLEARED) + said)


def more_warnings_card(rest: Sequence[Sequence[Collision]], project: str) -> Card:
    works = sorted({name for group in rest for c in group for name in c.works})
    count = counted(len(rest), "more collision")
    return Card(lines=(line(f"⇄ {count} in {project}, among {listed(works)}. See forecast."),))


def forecast_lines(look: Look) -> Iterator[Line]:
    forecast = look.forecast
    found = by_urgency(groups(forecast.collisions))
    for group in found:
        yield heading(f"⇄ {headline(group)}")
        yield from map(item, _advice(group, look))
    notes: dict[tuple[str, ...], set[str]] = defaultdict(set)
    for collision in forecast.collisions:
        if collision.is_own and collision.only_generated:
            notes[collision.paths] |= collision.sides
    for paths, names in notes.items():
        yield line(f"Generated files only: {listed(sorted(names))} clash in {where(paths)}.")
    for doubt in forecast.unknown:
        yield line(f"⚠ Could not forecast {doubt.a} against {doubt.b}: {doubt.reason}.")
    if not (found or notes or forecast.unknown):
        count = counted(len(look.rows), "piece")
        yield line(f"No conflicts among {count} of work, or with {look.base}.")
    if forecast.order:
        yield line(f"No two of these conflict, in landing order: {', '.join(forecast.order)}")


def by_urgency(found: Sequence[Sequence[Collision]]) -> list[Sequence[Collision]]:
    return sorted(found, key=urgency)


def urgency(group: Sequence[Collision]) -> tuple[bool, int]:
    """A forge shows conflicts with the base. Nothing else shows those between branches."""
    return all(collision.with_base for collision in group), -len(group)


def _advice(group: Sequence[Collision], look: Look) -> Iterator[str]:
    rivals = defaultdict(list)
    for collision in group:
        if not collision.with_base:
            rivals[collision.gives_way].append(collision.other_than(collision.gives_way))
    works = {work.name: work for work in look.works}
    behind = [collision for collision in group if collision.with_base]
    shedding = [works[c.a] for c in behind if c.a in works and works[c.a].shed]
    if plain := [c.a for c in behind if works.get(c.a) not in shedding]:
        yield f"{listed(plain, _MOST_NAMED)} should merge or rebase on {behind[0].b}."
    for stale in shedding[:_MOST_NAMED]:
        yield f"{stale.name} should rebase. {catching_up(stale)}"
    for name, others in list(rivals.items())[:_MOST_NAMED]:
        work = works.get(name)
        if name in look.tasks and look.tasks[name].workspace == "checkout":
            yield f"{name} wrote the same file as {listed(others)}, and may have overwritten it."
            continue
        if work and work.parent in others:
            why = "being built on it"
        else:
            why = "being unfinished" if work and work.unfinished else "being newer"
        yield f"{name} should give way to {listed(others)}, {why}: land second and resolve it."
    if len(rivals) > _MOST_NAMED:
        yield f"{counted(len(rivals) - _MOST_NAMED, 'other')} should give way too."
