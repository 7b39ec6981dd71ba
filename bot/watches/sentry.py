"""Sentry issues that are new since the watch was turned on, or that came back."""

import os

from bot.config.settings import SentrySettings
from bot.desk.lookout import Lookout
from bot.errors import LanddeskError
from bot.evidence import evidence
from bot.journal.database import Journal
from bot.watches.seen import Remedy, Seen, Sighting
from bot.watches.sentry_api import Issue, Sentry
from bot.watches.watch import View, Watch
from bot.web import Web, WebError
from bot.wording import counted

_OVERLAP_SECONDS = 3600
"""Sentry can take a while to list an issue."""
_WHILE_OFF_SECONDS = 86400
_MOST_PER_LOOK = 25
_MOST_RECHECKED = 50
_REQUEST = (
    "Sentry reports an error. First write a test that fails because of it, then fix the cause. If"
    " you cannot reproduce it, say so and change nothing."
)


def look(view: View) -> Seen:
    try:
        return _look(view)
    except WebError as error:
        advice = f" Check the token in {view.project.watches.sentry.token_env}."
        raise WebError(error.cause, f"{error}{advice * (error.status in (401, 403))}") from None


def _look(view: View) -> Seen:
    settings, standing = view.project.watches.sentry, view.standing
    if lacking := lacks(view.lookout):
        named = settings.organization and settings.project
        raise WebError("no credential", lacking) if named else LanddeskError(lacking)
    sentry = client(settings, view.journal)
    is_on = standing.mode in ("tell", "agents")
    since = standing.since if is_on else view.now - _WHILE_OFF_SECONDS
    fresh = sentry.new_since(max(since, (standing.cursor or 0) - _OVERLAP_SECONDS))
    back = {issue.id: issue for issue in sentry.regressed() if issue.regressed_at >= since}
    issues = {issue.id: issue for issue in fresh if issue.id not in back}
    keyed = issues | {f"{id} {issue.regressed_at}": issue for id, issue in back.items()}
    new = [(key, issue) for key, issue in keyed.items() if not view.earlier.keyed(key)]
    new.sort(key=lambda pair: pair[1].regressed_at or pair[1].first_seen)
    rest = len(new[_MOST_PER_LOOK:])
    # Those that wait for an agent come first, oldest first as they would be started.
    told = sorted(
        view.earlier.still_open(), key=lambda f: f.number if f.waiting else 1e9 - f.number
    )
    rechecked = [found.sighting for found in told[:_MOST_RECHECKED]]
    return Seen(
        ended=tuple(old.key for old in rechecked if not sentry.is_unresolved(old.thing)),
        sightings=tuple(_sighting(sentry, *pair) for pair in new[:_MOST_PER_LOOK]),
        reason=f"{counted(len(new), 'new issue')}."
        + f" {rest:,} of them wait for the next look." * bool(rest),
        cursor=view.now if is_on and not rest else None,
    )


def _sighting(sentry: Sentry, key: str, issue: Issue) -> Sighting:
    trace = sentry.stack_trace(issue)
    return Sighting(
        key=key,
        thing=issue.id,
        title=f"{'Back' if issue.regressed_at else 'New'} in Sentry: {issue.title}",
        details=(
            " · ".join(
                filter(None, (issue.short_id, issue.culprit, counted(issue.count, "event")))
            ),
        ),
        excerpt=trace,
        url=issue.url,
        remedy=Remedy(
            name=f"sentry {issue.short_id}",
            title=f"Fix {issue.short_id}: {issue.title}",
            request=_REQUEST,
            evidence=evidence(f"{issue.title}\n{issue.culprit}\n{trace}"),
            outside=True,  # Anybody who can cause an error can write its text.
        ),
    )


def client(settings: SentrySettings, journal: Journal) -> Sentry:
    web = Web(settings.url, journal, f"Bearer {os.environ[settings.token_env].strip()}")
    return Sentry(web, settings.organization, settings.project)


def lacks(lookout: Lookout) -> str:
    settings = lookout.project.watches.sentry
    if not (settings.organization and settings.project):
        table = f"[projects.{lookout.project.name}.watches.sentry]"
        return f"Set organization and project under {table} in the config."
    if not os.environ.get(settings.token_env, "").strip():
        return f"Set {settings.token_env} to a Sentry token with the scope event:read."
    return ""


WATCH = Watch(
    name="sentry",
    tells="new Sentry issues and regressions",
    acts="starts an agent on each, to write a failing test and then fix it",
    schedule="0 * * * *",
    look=look,
    address=lambda lookout: lookout.project.watches.sentry.url,
    lacks=lacks,
)
