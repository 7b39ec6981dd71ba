"""Asks OSV which locked versions have advisories against them."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextvars import copy_context
from functools import partial
from typing import Any, TypeVar
from urllib.parse import quote

from bot.journal.cache import Cache
from bot.packages.advisories import Advisory, Record, Vulnerable, assess, digest
from bot.packages.package import Ecosystem, Package
from bot.web import MOST_PAGES, Web, WebError, understood

__all__ = ["Advisory", "Vulnerable", "vulnerable"]

BATCH = 1000
AT_ONCE = 8

Query = tuple[Ecosystem, str, str]
Key = tuple[str, str]
"""A record's id, and when it was last modified."""
Item = TypeVar("Item")
Answer = TypeVar("Answer")


@understood("OSV")
def vulnerable(web: Web, packages: Sequence[Package], cache: Cache) -> list[Vulnerable]:
    queries = sorted({(one.ecosystem, one.name, one.version) for one in packages})
    batches = [tuple(queries[at : at + BATCH]) for at in range(0, len(queries), BATCH)]
    answers, error = _gather(partial(_ask, web), batches)
    if error:
        raise error
    hits = {query: keys for answer in answers.values() for query, keys in answer.items()}
    records = _records(web, set[Key]().union(*hits.values()), cache)
    affected: dict[tuple[Ecosystem, str], dict[Package, list[Record]]] = {}
    for one in packages:
        against = [records[key] for key in hits.get((one.ecosystem, one.name, one.version), ())]
        if standing := [record for record in against if not record.withdrawn]:
            affected.setdefault((one.ecosystem, one.name), {})[one] = standing
    return [assess(affected[package]) for package in sorted(affected)]


def _ask(web: Web, batch: Sequence[Query]) -> dict[Query, set[Key]]:
    hits: dict[Query, set[Key]] = {}
    pages: dict[Query, dict[str, str]] = {query: {} for query in batch}
    for _ in range(MOST_PAGES):
        queries = [
            {"package": {"ecosystem": ecosystem, "name": name}, "version": version, **page}
            for (ecosystem, name, version), page in pages.items()
        ]
        results = web.send("POST", "/v1/querybatch", {"queries": queries}).json()["results"]
        asked, pages = pages, {}
        for query, result in zip(asked, results, strict=True):
            for hit in result.get("vulns", ()):
                hits.setdefault(query, set()).add((hit["id"], hit["modified"]))
            if token := result.get("next_page_token"):
                pages[query] = {"page_token": token}
        if not pages:
            return hits
    raise WebError("cannot tell", f"{web.host} has over {MOST_PAGES} pages of answers.")


def _records(web: Web, keys: set[Key], cache: Cache) -> dict[Key, Record]:
    error = None

    def fetch(key: Key) -> Record:
        return digest(web.get(f"/v1/vulns/{quote(key[0], safe='')}").json())

    def fetch_all(missing: list[Key]) -> dict[Key, Any]:
        # What arrived before a failure is kept, so the next look starts further on.
        nonlocal error
        arrived, error = _gather(fetch, missing)
        return arrived

    found = cache.through("advisory 1", sorted(keys), fetch_all)
    if error:
        raise error
    return {key: Record(*fields) for key, fields in found.items()}


def _gather(
    ask: Callable[[Item], Answer], items: Sequence[Item]
) -> tuple[dict[Item, Answer], BaseException | None]:
    """The answers that came, and the first failure, after which nothing more is started."""
    with ThreadPoolExecutor(AT_ONCE) as pool:
        asked = {pool.submit(copy_context().run, ask, item): item for item in items}
        error = next(filter(None, (done.exception() for done in as_completed(asked))), None)
        pool.shutdown(cancel_futures=True)
    answered = (done for done in asked if not (done.cancelled() or done.exception()))
    return {asked[done]: done.result() for done in answered}, error
