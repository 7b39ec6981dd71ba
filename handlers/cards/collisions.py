"""Collision warnings, and the whole forecast."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial

from bot.desk.look import Look
from bot.desk.tiers import catching_up, marked, where
from bot.forecast.collisions import Collision, Forecast
from bot.forecast.lines import MOST_PATHS, Span, Spots, joined
from bot.wording import counted, listed
from handlers.cards.card import Card, Line, dim, heading, item, line

CLEARED, MOVED = "✓ Cleared · ", "→ Now in another warning · "
_MOST_NAMED = 6
_MOST_LOCATED = 10
"""A forecast gives the lines of this many groups, and of `_MOST_NAMED` pairs in each."""


def headline(group: Sequence[Collision]) -> str:
    behind = sorted(c.a for c in group if c.with_base)
    uncommitted = [c for c in group if c.uncommitted]
    works = [marked(name, uncommitted) for name in sorted({n for c in group for n in c.works})]
    base = next((c.b for c in group if c.with_base), "")
    files = where(group[0].written_paths or group[0].paths)
    if len(behind) == len(works):
        return f"{listed(works)} conflict{'s' * (len(works) == 1)} with {base} in {files}"
    return f"{listed(works)} collide in {files}"


def warning_card(group: Sequence[Collision], look: Look) -> Card:
    spots = look.lines.of(group[:_MOST_NAMED])
    lines = [line(text) for text in (*_advice(group, look), *located(group, spots))]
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
    found = look.memo.of("urgent", partial(by_urgency, look.groups), look.groups)
    spots = look.lines.of([c for group in found[:_MOST_LOCATED] for c in group[:_MOST_NAMED]])
    shared = [name for name, task in look.tasks.items() if task.workspace == "checkout"]
    described = partial(_described, found, spots, look)
    yield from look.memo.of("forecast lines", described, found, spots, look.works, shared)
    notes = look.memo.of("generated", partial(_generated, forecast), forecast)
    for paths, names in notes.items():
        yield line(f"Generated files only: {listed(sorted(names))} clash in {where(paths)}.")
    for doubt in forecast.unknown:
        yield line(f"⚠ Could not forecast {doubt.a} against {doubt.b}: {doubt.reason}.")
    if not (found or notes or forecast.unknown):
        count = counted(len(look.rows), "piece")
        yield line(f"No conflicts among {count} of work, or with {look.base}.")


def _described(
    found: Sequence[Sequence[Collision]], spots: Mapping[Collision, Spots], look: Look
) -> list[Line]:
    lines = []
    for place, group in enumerate(found):
        lines.append(heading(f"⇄ {headline(group)}"))
        lines += map(item, _advice(group, look))
        lines += map(item, located(group, spots) if place < _MOST_LOCATED else ())
    return lines


def _generated(forecast: Forecast) -> dict[tuple[str, ...], set[str]]:
    notes: dict[tuple[str, ...], set[str]] = defaultdict(set)
    for collision in forecast.collisions:
        if collision.generated and collision.is_own and collision.only_generated:
            notes[collision.paths].update(collision.sides)
    return notes


def located(group: Sequence[Collision], spots: Mapping[Collision, Spots]) -> Iterator[str]:
    for path in group[0].written_paths[:MOST_PATHS]:
        by_side: dict[str, list[Span]] = defaultdict(list)
        for collision in group[:_MOST_NAMED]:
            for side, spans in spots[collision].get(path, {}).items():
                by_side[side] += spans
        if by_side:
            sides = (f"{_numbers(spans)} in {side}" for side, spans in by_side.items())
            yield f"{path}: {'; '.join(sides)}"


def _numbers(spans: Iterable[Span]) -> str:
    each = [str(first) if first == last else f"{first}–{last}" for first, last in joined(spans)]
    return f"line {each[0]}" if len(each) == 1 and each[0].isdigit() else f"lines {listed(each)}"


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
    works = look.by_name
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
        elif any(c.uncommitted == (name,) for c in group if c.gives_way == name):
            why = "being unfinished"
        elif any(c.uncommitted for c in group if c.gives_way == name):
            why = "being newer"
        else:
            why = "being unfinished" if work and work.unfinished else "being newer"
        yield f"{name} should give way to {listed(others)}, {why}: land second and resolve it."
    if len(rivals) > _MOST_NAMED:
        yield f"{counted(len(rivals) - _MOST_NAMED, 'other')} should give way too."
