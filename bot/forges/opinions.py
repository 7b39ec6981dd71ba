"""What every forge's reviews and comments come down to."""

from collections.abc import Iterable, Mapping
from datetime import datetime

from bot.forges.forge import Comment, Reviews


def tally(approves: Mapping[str, bool], asked: bool, base_wants_more: bool) -> Reviews:
    """`approves` is false for a reviewer who wants changes."""
    approved = tuple(sorted(login for login in approves if approves[login]))
    objecting = tuple(sorted(login for login in approves if not approves[login]))
    return Reviews(approved, objecting, base_wants_more or (asked and not approved))


def oldest_first(dated: Iterable[tuple[str, Comment]]) -> list[Comment]:
    ordered = sorted(dated, key=lambda pair: datetime.fromisoformat(pair[0]))
    return [comment for _, comment in ordered if comment.text.strip()]
