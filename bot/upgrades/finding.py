"""Asks the registries what is newer than a commit's direct dependencies."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import dataclass
from functools import cache as remembered
from typing import Literal

from bot.git.repository import Repository
from bot.journal.cache import Cache
from bot.journal.database import Journal
from bot.packages import inventory
from bot.packages.package import Inventory
from bot.secrets import mask
from bot.upgrades import manifests, python_manifests, releases
from bot.upgrades.addresses import Addresses
from bot.upgrades.bump import Bump
from bot.upgrades.choosing import Choice, choose, first_twenty
from bot.upgrades.need import Need
from bot.upgrades.tree import MALFORMED, Tree
from bot.web import Web, WebError, understood
from bot.wording import clipped, listed

AT_ONCE = 12

_NOT_THE_PROJECTS = {"fixtures", "__fixtures__", "testdata", "vendor", "third_party"}


@dataclass(frozen=True)
class Available:
    bumps: tuple[Bump, ...] = ()
    """What the level allows: twenty at most, patches first."""
    deferred: int = 0
    """How many more there are."""
    named: tuple[Bump, ...] = ()
    """Never bumped: past the level, or past a ceiling in the manifest."""
    asked: int = 0
    """The packages that a registry answered for."""
    problems: tuple[str, ...] = ()
    cause: str = ""
    """Of the first problem."""


@dataclass(frozen=True)
class _Question:
    needs: list[Need]
    addresses: tuple[str, ...]
    pythons: str


def available(
    repository: Repository,
    commit: str,
    level: Literal["patch", "minor"],
    journal: Journal,
    cache: Cache,
    now: float,
    skip: Callable[[Bump], bool] = lambda _: False,
) -> Available:
    """Blocks. What `skip` picks is left out of `bumps` and `deferred`."""
    locked = inventory.read(repository.git, commit, cache)
    unread = [f"{u.file} could not be read: {u.reason}." for u in locked.unreadable if _own(u.file)]
    questions: dict[tuple[object, ...], list[_Question]] = defaultdict(list)
    for question in _questions(Tree(repository.git, commit), locked, unread):
        package = question.needs[0].package
        key = package.name, package.ecosystem, package.version, question.addresses
        questions[key].append(question)
    connect = remembered(lambda address: Web(address, journal))
    with ThreadPoolExecutor(AT_ONCE, "registries") as pool:
        answers = [
            (key[:2], pool.submit(copy_context().run, _answer, alike, connect, now))
            for key, alike in questions.items()
        ]
    choices, answered = [], set()
    failures: dict[tuple[str, str], list[str]] = defaultdict(list)
    for (name, ecosystem), answer in answers:
        try:
            choices += (chosen := answer.result())
            answered.add((name, ecosystem))
            if any(choice.undated for choice in chosen):
                undated = "The registry gives no release dates, and nothing undated is taken."
                failures["cannot tell", undated].append(str(name))
        except WebError as error:
            failures[error.cause, str(error)].append(str(name))
    possible = [bump for choice in choices for bump in choice.possible]
    allowed = {bump for bump in possible if bump.size in ("patch", level)}
    named = {bump for choice in choices for bump in choice.named}.union(possible) - allowed
    bumps, deferred = first_twenty(allowed, skip)
    problems = [
        (cause, f"Could not look up {listed(sorted(set(names)))}. {why}")
        for (cause, why), names in failures.items()
    ]
    problems += [("cannot tell", sentence) for sentence in unread]
    return Available(
        tuple(bumps),
        deferred,
        tuple(sorted(named)),
        len(answered),
        tuple(clipped(mask(sentence), 500) for _, sentence in problems),
        problems[0][0] if problems else "",
    )


def _own(lock: str) -> bool:
    return _NOT_THE_PROJECTS.isdisjoint(lock.split("/"))


def _questions(tree: Tree, locked: Inventory, unread: list[str]) -> Iterator[_Question]:
    addresses = Addresses(tree)
    for lock in filter(_own, locked.files):
        if not manifests.kind(lock):
            unread.append(f"{lock} is a kind of lockfile that Landdesk does not bump.")
            continue
        try:
            for needs in _by_package(manifests.needs(tree, locked, lock)):
                package = needs[0].package
                if not addresses.is_private(package):
                    is_python = package.ecosystem == "PyPI"
                    pythons = python_manifests.pythons(tree, lock) if is_python else ""
                    yield _Question(needs, tuple(addresses.of(package)), pythons)
        except MALFORMED as error:
            unread.append(f"A manifest or settings file of {lock} could not be read: {error}.")


def _by_package(needs: Iterable[Need]) -> Iterable[list[Need]]:
    groups = defaultdict(list)
    for need in needs:
        groups[need.package].append(need)
    return groups.values()


@understood("The registry")
def _answer(alike: list[_Question], connect: releases.Connect, now: float) -> list[Choice]:
    need = alike[0].needs[0]
    ecosystem, name = need.package.ecosystem, need.package.name
    errors = []
    for address in alike[0].addresses:
        try:
            found = releases.listing(ecosystem, connect, address, name, need.version)
            return [choose(question.needs, found, question.pythons, now) for question in alike]
        except WebError as error:
            errors.append(error)
    advice = "Install its package manager, or name a registry in that manager's settings."
    unknown = WebError("cannot tell", f"No address is known for {ecosystem}. {advice}")
    raise [*errors, unknown][0]
