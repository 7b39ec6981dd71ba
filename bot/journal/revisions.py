"""A value for each part of the journal, which triggers change whoever writes to that part."""

from typing import NamedTuple

from bot.journal.database import Journal


class Revisions(NamedTuple):
    checks: int
    """Their results and runs, and CI."""
    findings: int
    """With all that was said about them."""
    judgements: int
    pulls: int
    readings: int
    tasks: int
    """With their landings, but not the progress of one that is working: that never rests."""
    warnings: int


def revisions(journal: Journal) -> Revisions:
    """Take them before reading what they stand for, so that a write in between shows next time."""
    return Revisions(*journal.run(f"SELECT {', '.join(Revisions._fields)} FROM revisions")[0])


def finding_pages(journal: Journal) -> dict[int, range]:
    """The numbers of all findings in runs, each under its present revision."""
    rows = journal.run("SELECT revision, page * 500 FROM finding_pages ORDER BY page")
    return {revision: range(first, first + 500) for revision, first in rows}
