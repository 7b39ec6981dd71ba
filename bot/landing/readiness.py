"""Which rows may be put in a landing order, and which to try first. Pure."""

from collections.abc import Sequence

from bot.desk.row import Reason, Row, Tier


def objection(row: Row) -> str:
    """Why it is not ready, apart from its conflicts and its parent."""
    against = (r.text for r in _holding_back(row) if not r.unproved)
    return next(against, "" if row.work.files else "it changes nothing")


def is_unproved(row: Row) -> bool:
    return any(reason.unproved for reason in _holding_back(row))


def in_turn(rows: Sequence[Row]) -> list[Row]:
    """Smallest first, but a child after its parent, and those that give way last, oldest first."""
    by_name = {row.work.name: row for row in rows}

    def turn(row: Row) -> list[tuple[int, int, int, str]]:
        work = row.work
        gives_way = any(c.gives_way == work.name for c in row.facts.collisions)
        own = [(work.began_at * gives_way, work.lines, work.moved_at, work.name)]
        return max(own, turn(by_name[work.parent]) + own) if work.parent in by_name else own

    return sorted(rows, key=turn)


def _holding_back(row: Row) -> list[Reason]:
    return [
        reason
        for reason in row.reasons
        if reason.tier > Tier.READY and not (reason.collisions or reason.about_others)
    ]
