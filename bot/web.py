"""Asks an outside service: within a deadline, with ETags, and never against a rate limit."""

import math
import threading
import time
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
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
"""The longest silence. A whole answer may take six times that."""
LARGEST_ANSWER = 64 * 2**20
MOST_PAGES = 200
_MOST_REMEMBERED_BYTES = 16 * 2**20
_HEADER_BYTES = 2000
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
    """After this no request starts or reads on. A worker thread needs a copy of the context."""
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
        why = clipped(mask(repr(error)[:5000]), 300)
        raise WebError("cannot tell", f"{service} gave an unexpected answer: {why}.") from error


@cache
def _client() -> "httpx.Client":
    from http.cookiejar import CookieJar, DefaultCookiePolicy

    import httpx  # No view needs it.

    # A session's cookie would speak for one token in another's requests.
    no_cookies = CookieJar(DefaultCookiePolicy(allowed_domains=()))
    return httpx.Client(
        follow_redirects=True, headers={"User-Agent": "landdesk"}, cookies=no_cookies
    )


class Web:
    """Safe to share between threads."""

    def __init__(self, base: str, journal: Journal, authorization: str = "") -> None:
        """The credential goes in Authorization, which httpx drops on a redirect elsewhere."""
        self.base, self._journal, self._authorization = base.rstrip("/"), journal, authorization
        self.host = urlsplit(base).netloc.rpartition("@")[2]
        self._remembered: dict[str, Reply] = {}
        """With bodies compressed, least recently used first."""
        self._held = 0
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
        status, reply = self._ask(
            "GET", path, {**(headers or {}), **unless}, tail, params=params or None
        )
        if status == 304 and known:
            self._remember(key, known)
            return Reply(
                zlib.decompress(known.body), known.headers, reply.next_page or known.next_page
            )
        if "etag" in reply.headers and not tail:
            self._remember(key, replace(reply, body=zlib.compress(reply.body)))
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
        if not (self._authorization.isascii() and self._authorization.isprintable()):
            text = f"The token for {self.host} has a character that no token has. Copy it again."
            raise WebError("no credential", text)
        if self._authorization:
            headers = {**headers, "Authorization": self._authorization}
        body, deadline = bytearray(), min(_deadline.get(), time.monotonic() + 6 * REQUEST_SECONDS)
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
        # The last three come of a bad address, certificate file or proxy setting.
        except (httpx.HTTPError, httpx.InvalidURL, ValueError, OSError, ImportError) as error:
            why = self.harmless(str(error) or type(error).__name__)
            raise WebError("unreachable", f"{self.host} did not answer: {why}.") from None
        reply = Reply(bytes(body), response.headers, response.links.get("next", {}))
        self._note_limit(response.status_code, reply)
        is_unchanged = response.status_code == 304 and "If-None-Match" in headers
        if response.status_code >= 300 and not is_unchanged:
            raise self._refusal(response.status_code, reply)
        if response.request.method != method:
            text = f"{self.host} redirected the request, so nothing was sent. Check the address."
            raise WebError("cannot tell", text)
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
        if reset and reset < 10**9:  # Some count seconds from now, not from 1970.
            reset += now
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
        why = self.harmless(" ".join(map(str, words)))
        cause: Cause = "unreachable" if status >= 500 else "cannot tell"
        text = f"{self.host} answered {status}" + (f": {why}." if why else ".")
        return WebError("no credential" if status in (401, 403) else cause, text, status)

    def harmless(self, text: str) -> str:
        """The service's words as part of a sentence, with no credential in them."""
        if token := self._authorization.partition(" ")[2]:
            text = text.replace(token, MASK)
        return clipped(" ".join(mask(text[:5000]).split()), 300).rstrip(".")

    def _remember(self, key: str, reply: Reply) -> None:
        with self._remembering:
            self._forget(key)
            self._remembered[key] = reply
            self._held += len(reply.body) + _HEADER_BYTES
            while self._held > _MOST_REMEMBERED_BYTES:
                self._forget(next(iter(self._remembered)))

    def _forget(self, key: str) -> None:
        if reply := self._remembered.pop(key, None):
            self._held -= len(reply.body) + _HEADER_BYTES
