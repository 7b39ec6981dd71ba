"""One Sentry project on loopback: acme's shop.

with FakeSentry() as sentry:
    id = sentry.add("KeyError: 'sku'", time.time())
    sentry.regress(id, time.time())
"""

import re
from datetime import UTC, datetime
from urllib.parse import urlencode

from tests.forges.loopback import Answer, Loopback

FRAMES = (("shop/cart.py", 12, "total", "return prices[sku]"),)
PRIVATE = "private-to-the-customer"
"""In every part of an event that must not be passed on."""


class FakeSentry(Loopback):
    organization, project, token = "acme", "shop", "sentry-test-token"

    def __init__(self):
        super().__init__(self._answer)
        self.down = False
        self.page_size = 100
        self.issues, self.events, self.activity = {}, {}, {}

    def add(self, title, first_seen, frames=FRAMES):
        """A frame is (file, line, function, code), outermost first. Returns the issue's id."""
        id = str(1000 + len(self.activity))
        self.activity[id] = [{"type": "first_seen", "dateCreated": _stamp(first_seen)}]
        self.events[id] = {
            "user": {"email": PRIVATE},
            "entries": [
                {"type": "exception", "data": {"values": [exception(title, frames)]}},
                {"type": "breadcrumbs", "data": {"values": [{"message": PRIVATE}]}},
                {"type": "request", "data": {"url": PRIVATE, "cookies": [["id", PRIVATE]]}},
            ],
        }
        self.issues[id] = {
            "id": id,
            "shortId": f"SHOP-{len(self.activity)}",
            "title": title,
            "culprit": f"{frames[-1][0]} in {frames[-1][2]}" if frames else None,
            "permalink": f"{self.url}/organizations/acme/issues/{id}/",
            "count": "1",
            "firstSeen": _stamp(first_seen),
            "status": "unresolved",
            "substatus": "new",
        }
        return id

    def regress(self, id, at):
        count = str(int(self.issues[id]["count"]) + 1)
        self.issues[id] |= {"status": "unresolved", "substatus": "regressed", "count": count}
        self.activity[id].insert(0, {"type": "set_regression", "dateCreated": _stamp(at)})

    def resolve(self, id):
        self.issues[id] |= {"status": "resolved", "substatus": None}

    def _answer(self, request):
        if self.down:
            return Answer({"detail": "Internal Error"}, 503)
        if request.headers.get("Authorization") != f"Bearer {self.token}":
            return Answer({"detail": "Invalid token"}, 401)
        match request.path.removeprefix("/api/0/organizations/acme/").split("/"):
            case ["issues", ""]:
                return self._search(request)
            case ["issues", id, ""] if id in self.issues:
                return Answer(self.issues[id] | {"activity": self.activity[id][:100]})
            case ["issues", id, "events", "latest", ""] if id in self.events:
                return Answer(self.events[id])
        return Answer({"detail": "The requested resource does not exist"}, 404)

    def _search(self, request):
        if request.query.get("project") != self.project:
            return Answer({"detail": "You do not have permission to perform this action."}, 403)
        found = sorted(self.issues.values(), key=lambda issue: issue["firstSeen"], reverse=True)
        for term in request.query.get("query", "is:unresolved").split():
            if term in ("is:unresolved", "is:regressed"):
                found = [one for one in found if term[3:] in (one["status"], one["substatus"])]
            elif since := re.fullmatch(r"firstSeen:>=([-\dT:]{19})Z", term):
                found = [one for one in found if one["firstSeen"] >= since[1]]
            else:
                return Answer({"detail": f"Error parsing search query: {term}"}, 400)
        start = int(request.query.get("cursor", "0:0:0").split(":")[1])
        end = start + min(self.page_size, int(request.query.get("limit", 100)))
        links = (
            f"<{self.url}{request.path}?{urlencode(request.query | {'cursor': cursor})}>; "
            f'rel="{rel}"; results="{str(bool(more)).lower()}"; cursor="{cursor}"'
            for rel, cursor, more in (
                ("previous", f"0:{start}:1", start),
                ("next", f"0:{end}:0", found[end:]),
            )
        )
        return Answer(found[start:end], headers={"Link": ", ".join(links)})


def exception(title, frames):
    """A frame under site-packages is a library's."""
    kind, _, value = title.partition(": ")
    shaped = [
        {
            "filename": file,
            "lineNo": line,
            "function": function,
            "inApp": "site-packages" not in file,
            "context": [[line - 1, "# the line before"], [line, f"    {code}"]],
            "vars": {"customer": PRIVATE},
        }
        for file, line, function, code in frames
    ]
    return {"type": kind, "value": value, "stacktrace": {"frames": shaped} if shaped else None}


def _stamp(moment):
    return f"{datetime.fromtimestamp(moment, UTC):%Y-%m-%dT%H:%M:%S.%fZ}"
