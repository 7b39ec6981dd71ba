"""Watches in a list, their findings, and the beginning and end of a failure."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from bot import cron
from bot.watches.catalogue import Entry
from bot.watches.sightings import Found
from bot.wording import clipped, counted, duration, moment
from handlers.cards.card import Button, Card, Line, Span, dim, excerpt, item, line, strong
from handlers.cards.collisions import CLEARED

MODES = {"off": "off", "tell": "tells", "agents": "starts agents"}
_ENDINGS = {
    "over": "This is no longer so.",
    "ended": "This is no longer so.",
    "replaced": "A newer finding replaces this one.",
}
_MOST_EXCERPT_LINES = 8
_MOST_LISTED = 20


def found_card(found: Found, project: str, task: str) -> Card:
    seen = found.sighting
    lines = [line(Span(clipped(seen.title, 300), "strong", seen.url))]
    if found.state == "open":
        lines += (line(clipped(detail, 1500)) for detail in seen.details)
        if tail := seen.excerpt.rstrip().splitlines()[-_MOST_EXCERPT_LINES:]:
            lines.append(excerpt("\n".join(clipped(text, 200) for text in tail)))
    if fate := _fate(found, task):
        lines.append(line(fate))
    return Card(f"{found.id} · {found.watch} watch · {project}", tuple(lines), _start(found))


def found_items(findings: Sequence[Found], names: dict[int, str]) -> Iterator[Line]:
    for found in findings[:_MOST_LISTED]:
        seen, fate = found.sighting, _fate(found, names.get(found.task or 0, ""))
        yield item(
            *(strong(found.id), "  ", Span(clipped(seen.title, 200), url=seen.url)),
            dim(f" · {fate}" * bool(fate)),
            buttons=(Button("Show", f"show {found.id}"),),
        )
    if rest := findings[_MOST_LISTED:]:
        yield item(dim(f"and {len(rest):,} more: {', '.join(found.id for found in rest[:100])}"))


def _fate(found: Found, task: str) -> str:
    by = f" {found.started_by} started it." * bool(found.started_by)
    taken = f"It went to {task}.{by}" if task else ""
    return " ".join(filter(None, (_ENDINGS.get(found.state) or found.note, taken)))


def _start(found: Found) -> tuple[Button, ...]:
    if found.state != "open" or found.task:
        return ()
    start = [Button("Start an agent", f"fix {found.id}")] * bool(found.sighting.remedy)
    return (*start, Button("Dismiss", f"dismiss {found.id}"))


def failing_card(watch: str, project: str, reason: str) -> Card:
    lines = (line(reason), line(dim("It keeps looking, and will say when that changes.")))
    return Card(f"⚠ The {watch} watch cannot look at {project}", lines)


def partial_card(watch: str, project: str, reason: str) -> Card:
    return Card(f"⚠ The {watch} watch sees only part of {project}", (line(reason),))


def recovered_card(watch: str, project: str, still: str) -> Card:
    lines = (line(still),) if still else ()
    return Card(f"{CLEARED}The {watch} watch can look at {project} again", lines)


def purpose(entry: Entry) -> str:
    """What it does in its present mode, or would do if it were turned on."""
    watch = entry.watch
    if entry.standing.cron:
        when = f"{cron.in_words(entry.schedule)} ({entry.schedule})"
        return f"{when}, it starts an agent on: {watch.tells}"
    if entry.mode == "agents":
        return f"It tells about {watch.tells}, and {watch.acts}."
    if entry.mode == "tell":
        return f"It only tells, about {watch.tells}."
    acts = f" With --agents it also {watch.acts}." * bool(watch.acts)
    return f"It would tell about {watch.tells}.{acts}"


def entry_lines(entry: Entry, now: float) -> Iterator[Line]:
    standing, project = entry.standing, entry.lookout.project
    facts = [MODES[entry.mode]]
    if standing.looks and standing.last_at:
        facts.append(f"last look {duration(now - standing.last_at)} ago: {standing.last_outcome}")
    if entry.mode != "off" and standing.held:
        facts.append("held while this machine is offline")
    elif due := entry.next_look(now):
        when = moment(datetime.fromtimestamp(due, project.zone))
        facts.append("due now" if due <= now else f"next {when}")
    yield line(strong(entry.watch.name), f" · {' · '.join(facts)}")
    yield item(dim(purpose(entry)))
    if trouble := entry.lacks or (standing.failing and standing.last_reason):
        yield item(dim(trouble) if entry.mode == "off" else f"⚠ {trouble}")
    if (
        entry.mode != "off"
        and project.public
        and not (project.slack_members_channel or project.discord_members_channel)
    ):
        yield item("⚠ Nobody is told in chat: this public project has no members' channel.")
    if standing.looks:
        causes = ", ".join(f"{count:,} {cause}" for cause, count in standing.could_not.items())
        failed = f"{sum(standing.could_not.values()):,} could not look" + f" ({causes})" * bool(
            causes
        )
        sums = counted(standing.findings, "finding"), counted(standing.agents, "agent")
        yield item(" · ".join((counted(standing.looks, "look"), failed, *sums)))
