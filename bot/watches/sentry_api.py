"""One Sentry project's new and regressed issues, and their stack traces."""

import time
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any
from urllib.parse import quote

from bot.secrets import mask
from bot.web import Reply, Web, WebError, understood
from bot.wording import clipped, counted

LONGEST_TRACE = 6000
_LONGEST_LINE = 200
_MOST_EXCEPTIONS = 5
_LONGEST_WAIT = 2

Json = dict[str, Any]


@dataclass(frozen=True)
class Issue:
    id: str
    short_id: str
    title: str
    culprit: str
    url: str
    count: int
    first_seen: float
    regressed_at: float = 0
    """When its latest regression began. Only `Sentry.regressed` sets it."""


class Sentry:
    def __init__(self, web: Web, organization: str, project: str) -> None:
        """The base of `web` is the site's address, without /api/0."""
        self._web, self._project = web, project
        self._issues = f"/api/0/organizations/{quote(organization, safe='')}/issues/"

    @understood("Sentry")
    def new_since(self, moment: float) -> list[Issue]:
        """Oldest first. Events arrive late, so successive calls should overlap."""
        since = f"{datetime.fromtimestamp(moment, UTC):%Y-%m-%dT%H:%M:%SZ}"
        found = self._search(f"firstSeen:>={since}")
        return [issue for issue in found if not 0 < issue.first_seen < moment]

    @understood("Sentry")
    def regressed(self) -> list[Issue]:
        """Sentry calls an issue regressed for a week. Only its activity says since when."""
        found = []
        for issue in self._search("is:regressed"):
            if details := self._get(f"{quote(issue.id)}/", collapse=["release", "stats", "tags"]):
                began = [
                    _moment(entry["dateCreated"])
                    for entry in details["activity"]
                    if entry["type"] == "set_regression"
                ]
                # The activity ends after 100 entries.
                found.append(replace(issue, regressed_at=max(began, default=issue.first_seen or 1)))
        return found

    @understood("Sentry")
    def stack_trace(self, issue: Issue) -> str:
        """Of its latest event. Only what locates the error: no variables, request or user."""
        event = self._get(f"{quote(issue.id)}/events/latest/")
        if not event:
            return "Sentry no longer has an event of this issue."
        chain = _chain({entry["type"]: entry["data"] for entry in event["entries"]})
        chain = chain[-_MOST_EXCEPTIONS:]
        if not chain:
            return "Its latest event has no stack trace."
        between = "\n\nWhich led to:\n"
        room = LONGEST_TRACE // len(chain) - len(between)
        return between.join(_exception(one, room) for one in chain)[:LONGEST_TRACE]

    @understood("Sentry")
    def is_unresolved(self, id: str) -> bool:
        details = self._get(f"{quote(id)}/", collapse=["release", "stats", "tags"])
        return details is not None and details["status"] == "unresolved"

    def _search(self, query: str) -> list[Issue]:
        params = {"project": self._project, "query": f"is:unresolved {query}", "sort": "new"}
        found: dict[str, Issue] = {}
        for page in self._web.pages(self._issues, params | {"limit": "100"}):
            if not isinstance(entries := page.json(), list):
                raise WebError("cannot tell", "Sentry did not answer with a list of issues.")
            found |= {entry["id"]: _issue(entry) for entry in entries}
            _pace(page)
        return sorted(found.values(), key=lambda issue: (issue.first_seen, issue.id))

    def _get(self, path: str, **params: object) -> Json | None:
        """None when it was deleted or has expired."""
        try:
            reply = self._web.get(self._issues + path, params)
        except WebError as error:
            if error.status == 404:
                return None
            raise
        _pace(reply)
        return dict(reply.json())


def _pace(reply: Reply) -> None:
    """An issue's details allow five requests a second, and a refusal would end the look."""
    if reply.headers.get("x-sentry-rate-limit-remaining") == "0":
        wait = float(reply.headers["x-sentry-rate-limit-reset"]) - time.time()
        time.sleep(min(max(wait, 0), _LONGEST_WAIT))


def _issue(entry: Json) -> Issue:
    # The figures at the top cover only the period that was searched.
    whole_life = entry.get("lifetime") or entry
    return Issue(
        str(entry["id"]),
        _line(entry["shortId"]),
        _line(entry["title"]),
        _line(entry.get("culprit")),
        entry.get("permalink") or "",
        int(whole_life.get("count") or 0),
        _moment(whole_life["firstSeen"]) if whole_life.get("firstSeen") else 0,
    )


def _moment(text: str) -> float:
    return datetime.fromisoformat(text).timestamp()


def _line(text: object, most: int = _LONGEST_LINE) -> str:
    """Masked before it is clipped, or half a secret would pass."""
    return clipped(" ".join(mask(str(text or "")[:20_000]).split()), most)


def _chain(entries: Json) -> list[Json]:
    """Causes come first. A logged message has its frames elsewhere, if it has any."""
    threads = entries.get("threads", {}).get("values") or ()
    stacks = [one.get("stacktrace") for one in threads if one.get("crashed") or one.get("current")]
    stack = entries.get("stacktrace") or next(filter(None, stacks), None)
    if exceptions := list(filter(None, entries.get("exception", {}).get("values") or ())):
        *causes, last = exceptions
        return [*causes, last | {"stacktrace": last.get("stacktrace") or stack}]
    message = entries.get("message", {}).get("formatted")
    return [{"value": message, "stacktrace": stack}] if stack else []


def _exception(exception: Json, room: int) -> str:
    """The place it was raised, then the project's own frames, innermost first, get the room."""
    heading = ": ".join(filter(None, (_line(exception.get(key), 300) for key in ("type", "value"))))
    frames = (exception.get("stacktrace") or {}).get("frames") or []
    last = len(frames) - 1
    shown: dict[int, str] = {}
    room -= len(heading) + 40
    for at in sorted(range(last + 1), key=lambda n: (n != last, not frames[n].get("inApp"), -n)):
        text = _frame(frames[at])
        if (room := room - len(text) - 1) < 0:
            break
        shown[at] = text
    left_out = len(frames) - len(shown)
    note = [f"  ({counted(left_out, 'frame')} left out)"] if left_out else []
    return "\n".join([*note, *(shown[at] for at in sorted(shown)), heading])


def _frame(frame: Json) -> str:
    file = frame.get("filename") or frame.get("absPath") or frame.get("module") or "?"
    number = frame.get("lineNo")
    # A script's address may carry the page's query.
    place = _line(file.partition("?")[0] or file) + (f":{number}" if number else "")
    text = f"  {place} in {_line(frame.get('function')) or '?'}"
    text += "" if frame.get("inApp") else " (library)"
    code = _line(dict(frame.get("context") or ()).get(number))
    return f"{text}\n    {code}" if code else text
