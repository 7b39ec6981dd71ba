"""One repository's part of a forge's API: pages, refusals, and answers that seldom change."""

import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import Any, Literal, TypeVar, cast
from urllib.parse import quote

from bot.journal.database import Journal
from bot.web import MOST_PAGES, Reply, Web, WebError

T = TypeVar("T")

MINUTE, HOUR = 60, 3600
_LOG_BYTES = 4 * 2**20
_MOST_RECENT = 5000
_GITHUB_HEADERS = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"}


class Api:
    """A path that starts with a slash is inside the repository. Any other is at the API's root."""

    def __init__(
        self, kind: str, url: str, path: str, token: str, token_names: str, journal: Journal
    ) -> None:
        self.path, self._token_names = path, token_names
        # GitHub Enterprise Server keeps GraphQL beside its REST root.
        base = url.removesuffix("/v3")
        self._web = Web(base, journal, f"{'token' if kind == 'gitea' else 'Bearer'} {token}")
        self._root = url[len(base) :]
        self._home = f"projects/{quote(path, safe='')}" if kind == "gitlab" else f"repos/{path}"
        self._headers = _GITHUB_HEADERS if kind == "github" else {}
        self._size_key, self._size = ("limit", 50) if kind == "gitea" else ("per_page", 100)
        self._recent: dict[Hashable, tuple[float, Any]] = {}

    def get(self, path: str, **params: object) -> Any:
        return self._get(path, params).json()

    def find(self, path: str) -> Any:
        """None for what is not there."""
        try:
            return self.get(path)
        except WebError as error:
            if error.status == 404 and error.cause == "cannot tell":
                return None
            raise

    def all(self, path: str, key: str = "", most: int = 0, **params: object) -> list[Any]:
        """Links alone would not do: Gitea omits some, and a 304 hides that a page was added."""
        items: list[Any] = []
        for number in range(1, MOST_PAGES + 1):
            reply = self._get(path, {**params, self._size_key: self._size, "page": number})
            page = (reply.json()[key] if key else reply.json()) or []
            if not isinstance(page, list):
                raise TypeError(f"{path} is not a list")
            items += page
            if 0 < most <= len(items):
                return items[:most]
            is_short = len(items) < int(reply.headers.get("x-total-count", 0))
            if not (page and (reply.next_page or is_short or len(page) == self._size)):
                return items
        raise WebError("cannot tell", f"{self._web.host} has over {MOST_PAGES} pages of {path}.")

    def log(self, path: str) -> str:
        return self._get(path, {}, _LOG_BYTES).body.decode("utf-8-sig", "replace")

    def send(self, method: Literal["POST", "PATCH", "PUT"], path: str, **body: object) -> Any:
        with self._explained():
            return self._web.send(method, self._full(path), body, self._headers).json()

    def graphql(self, query: str, **variables: object) -> Any:
        with self._explained():
            answer = self._web.send("POST", "/graphql", {"query": query, "variables": variables})
        if errors := answer.json().get("errors"):
            why = self._web.harmless(errors[0]["message"])
            if errors[0].get("type") == "RATE_LIMITED":
                raise WebError("unreachable", f"{self._web.host} answered: {why}.", 429)
            raise WebError("cannot tell", f"{self._web.host} answered: {why}.")
        return answer.json()["data"]

    def recent(self, key: Hashable, seconds: float, ask: Callable[[], T]) -> T:
        """What `ask` said within so many seconds. None is not kept."""
        until, value = self._recent.get(key, (0, None))
        if value is None or time.time() > until:
            if len(self._recent) > _MOST_RECENT:
                self._recent.clear()
            self._recent[key] = (time.time() + seconds, value := ask())
        return cast(T, value)

    def unknown_commit(self, commit: str) -> WebError:
        return WebError("unknown commit", f"{self._web.host} has no commit {commit[:10]}.", 404)

    def _full(self, path: str) -> str:
        return f"{self._root}/{self._home if path.startswith('/') else ''}{path}"

    def _get(self, path: str, params: dict[str, object], tail: int = 0) -> Reply:
        with self._explained(is_home=path == self._home):
            return self._web.get(self._full(path), params, self._headers, tail)

    @contextmanager
    def _explained(self, is_home: bool = False) -> Iterator[None]:
        """A 404 may also mean that the token cannot see the repository at all."""
        try:
            yield
        except WebError as error:
            advice = f"Check the token in {self._token_names}."
            if error.cause == "no credential":
                raise WebError(error.cause, f"{error} {advice}", error.status) from None
            if error.status == 404 and is_home:
                text = f"{self._web.host} has no {self.path} that the token may see. {advice}"
                raise WebError("no credential", text, 404) from None
            if error.status == 404:
                self.recent("visible", MINUTE, lambda: bool(self.get(self._home)))
            raise
