"""Asks an outside service: within a deadline, with ETags, and never against a rate limit."""

import math
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from json import loads
from typing import TYPE_CHECKING, Any, Literal
from urllib.parse import urlsplit

from bot.errors import LanddeskError
from bot.journal.database import Journal
from bot.secrets import MASK, mask
from bot.wording import clipped, duration

if TYPE_CHECKING:
    import httpx

Cause = Literal["unreachable", "no credential", "unknown commit", "cannot tell"]

REQUEST_SECONDS = 20
LARGEST_ANSWER = 64 * 2**20
MOST_PAGES = 200
_MOST_REMEMBERED_BYTES = 16 * 2**20
_LONGEST_PAUSE = 3600

_deadline: ContextVar[float] = ContextVar("deadline", default=math.inf)


class WebError(LanddeskError):
    def __init__(self, cause: Cause, message: str, status: int = 0) -> None:
        """`status` is 0 when there was no answer, and 429 for every kind of rate limit."""
        super().__init__(message)
        self.cause, self.status = cause, status


@dataclass(frozen=True)
class Reply:
    body: bytes
    headers: Mapping[str, str]
    next_page: Mapping[str, str]
    """The Link header's entry for it: its url and any other attributes."""

    def json(self) -> Any:
        try:
            return loads(self.body)
        except (ValueError, RecursionError):
            raise WebError("cannot tell", "The answer was not JSON. Check the address.") from None


@contextmanager
def within(seconds: float) -> Iterator[None]:
    """No request outlasts this. A worker thread needs a copy of the context."""
    token = _deadline.set(min(_deadline.get(), time.monotonic() + seconds))
    try:
        yield
    finally:
        _deadline.reset(token)


@contextmanager
def understood(service: str) -> Iterator[None]:
    """For code that picks an answer apart. It also works as a decorator."""
    try:
        yield
    except (KeyError, IndexError, TypeError, AttributeError, ValueError) as error:
        raise WebError("cannot tell", f"{service} gave an unexpected answer: {error!r}.") from error


@cache
def _client() -> "httpx.Client":
    import httpx  # No view needs it.

    return httpx.Client(follow_redirects=True, headers={"User-Agent": "landdesk"})


class Web:
    """Safe to share between threads."""

    def __init__(self, base: str, journal: Journal, authorization: str = "") -> None:
        """The credential goes in Authorization, which httpx drops on a redirect elsewhere."""
        self.base, self._journal, self._authorization = base.rstrip("/"), journal, authorization
        self.host = urlsplit(base).netloc.rpartition("@")[2]
        self._remembered: dict[str, Reply] = {}
        self._remembering = threading.Lock()

    def get(
        self,
        path: str,
        params: Mapping[str, Any] | None = None,
        headers: Mapping[str, str] | None = None,
        tail: int = 0,
    ) -> Reply:
        """With `tail`, only that many bytes of the end are kept."""
        key = repr((path, params, headers))
        known = self._remembered.get(key)
        unless = {"If-None-Match": known.headers["etag"]} if known else {}
        status, reply = self._ask("GET", path, {**(headers or {}), **unless}, tail, params=params)
        if status == 304 and known:
            return known
        if "etag" in reply.headers and not tail:
            self._remember(key, reply)
        return reply

    def pages(
        self,
        path: str,
        params: Mapping[str, Any] | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> Iterator[Reply]:
        """Only a link's query is followed: a server behind a proxy often misnames itself."""
        for _ in range(MOST_PAGES):
            yield (reply := self.get(path, params, headers))
            if not reply.next_page or reply.next_page.get("results") == "false":
                return
            path, params = (
                f"{path.partition('?')[0]}?{urlsplit(reply.next_page['url']).query}",
                None,
            )
        raise WebError("cannot tell", f"{self.host} has over {MOST_PAGES} pages of answers.")

    def send(
        self,
        method: Literal["POST", "PATCH", "PUT"],
        path: str,
        body: object,
        headers: Mapping[str, str] | None = None,
    ) -> Reply:
        return self._ask(method, path, headers or {}, 0, json=body)[1]

    def _ask(
        self, method: str, path: str, headers: Mapping[str, str], tail: int, **options: Any
    ) -> tuple[int, Reply]:
        import httpx

        self._obey_pause()
        if self._authorization:
            headers = {**headers, "Authorization": self._authorization}
        body, deadline = bytearray(), _deadline.get()
        try:
            timeout = min(REQUEST_SECONDS, self._left(deadline))
            with _client().stream(
                method, self.base + path, headers=headers, timeout=timeout, **options
            ) as response:
                for chunk in response.iter_bytes():
                    self._left(deadline)
                    body += chunk
                    if tail:
                        del body[:-tail]
                    if len(body) > LARGEST_ANSWER:
                        limit = f"{LARGEST_ANSWER >> 20} MiB"
                        raise WebError("cannot tell", f"{self.host} answered with over {limit}.")
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            why = self._harmless(str(error) or type(error).__name__)
            raise WebError("unreachable", f"{self.host} did not answer: {why}.") from None
        reply = Reply(bytes(body), response.headers, response.links.get("next", {}))
        self._note_limit(response.status_code, reply)
        if response.status_code >= 400:
            raise self._refusal(response.status_code, reply)
        return response.status_code, reply

    def _left(self, deadline: float) -> float:
        if (left := deadline - time.monotonic()) <= 0:
            raise WebError("unreachable", f"{self.host} took too long.")
        return left

    def _obey_pause(self) -> None:
        if (wait := self._journal.mark(f"rate limit {self.host}", 0) - time.time()) > 0:
            text = f"The rate limit at {self.host} lifts in {duration(wait)}."
            raise WebError("unreachable", text, 429)

    def _note_limit(self, status: int, reply: Reply) -> None:
        def number(name: str) -> float | None:
            value = reply.headers.get(name) or reply.headers.get(f"x-{name}") or ""
            return float(value) if value.replace(".", "", 1).isdecimal() else None

        after, spent = number("retry-after"), number("ratelimit-remaining") == 0
        says_so = spent or after is not None or b"rate limit" in reply.body[:2000].lower()
        refused = status == 429 or (status == 403 and says_so)
        if not (refused or spent):
            return
        now, reset = time.time(), number("ratelimit-reset") if spent else None
        until = now + after if after is not None else reset or now + 60
        self._journal.set_mark(f"rate limit {self.host}", min(until, now + _LONGEST_PAUSE))
        if refused:
            self._obey_pause()
            raise WebError("unreachable", f"{self.host} is limiting requests.", 429)

    def _refusal(self, status: int, reply: Reply) -> WebError:
        try:
            said = reply.json()
            words = [said[key] for key in ("message", "detail", "error", "errors") if said.get(key)]
        except (WebError, AttributeError):
            words = []
        why = self._harmless(" ".join(map(str, words)))
        cause: Cause = "unreachable" if status >= 500 else "cannot tell"
        text = f"{self.host} answered {status}" + (f": {why}." if why else ".")
        return WebError("no credential" if status in (401, 403) else cause, text, status)

    def _harmless(self, text: str) -> str:
        if token := self._authorization.partition(" ")[2]:
            text = text.replace(token, MASK)
        return clipped(" ".join(mask(text[:5000]).split()), 300).rstrip(".")

    def _remember(self, key: str, reply: Reply) -> None:
        with self._remembering:
            self._remembered.pop(key, None)
            self._remembered[key] = reply
            held = sum(len(kept.body) + 1000 for kept in self._remembered.values())
            while held > _MOST_REMEMBERED_BYTES:
                held -= len(self._remembered.pop(next(iter(self._remembered))).body) + 1000
