"""Whose work needs them, and the line that tells them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from bot.config.settings import Mode, Person
from bot.desk.look import Look
from bot.desk.mutes import Muted
from bot.desk.row import Reason, Tier
from bot.wording import listed
from handlers.cards.card import Card, Line, Span, line, sentence, strong


@dataclass(frozen=True)
class Need:
    work: str
    owner: str
    """A chat id."""
    why: str


def needs(
    look: Look, muted: Muted, people: Mapping[str, Person], surface: str, modes: Sequence[Mode]
) -> Iterator[Need]:
    """Only for causes whose kind of notice is in one of these modes."""
    notices = look.project.notices

    def is_told(reason: Reason) -> bool:
        findings = reason.findings if notices.finding in modes else ()
        collisions = reason.collisions if notices.collision in modes else ()
        return not all(map(muted.finding, findings)) or not all(
            muted.collision(collision.works, collision.written_paths) for collision in collisions
        )

    for row in look.rows:
        owners = (p.chat_id(surface) for p in people.values() if row.belongs_to(p))
        # Whoever asked for a task is called in its thread.
        is_theirs = not row.facts.task and row.work.name not in look.dormant
        if is_theirs and (owner := next(filter(None, owners), "")):
            reasons = (r for r in row.reasons if r.tier == Tier.AUTHOR and is_told(r))
            yield from (Need(row.work.name, owner, reason.text) for reason in islice(reasons, 1))


def copied_to(card: Card, told: Iterable[Need]) -> Card:
    works = defaultdict(list)
    for need in told:
        works[need.owner].append(need.work)
    lines = (line("cc ", _mention(owner), f" ({listed(names)})") for owner, names in works.items())
    return replace(card, lines=(*card.lines, *lines))


def keeping_mentions(card: Card, earlier: Card) -> Card:
    return replace(card, lines=(*card.lines, *filter(_has_mention, earlier.lines)))


def nudge_card(need: Need, project: str) -> Card:
    return sentence(
        _mention(need.owner), ", ", strong(need.work), f" in {project} needs you: {need.why}."
    )


def _mention(chat_id: str) -> Span:
    return Span(chat_id, mention=chat_id)


def _has_mention(one: Line) -> bool:
    return any(span.mention for span in one.spans)
