"""The search for culprits, as a pure function."""

import asyncio
from itertools import combinations

import pytest

from bot.landing.narrowing import narrow

NAMES = [f"w{number:02}" for number in range(16)]
RUNS_BESIDE_NARROWING = 3


def searches(cases, parents):
    async def search(guilty):
        tried = []

        async def fails(pieces):
            tried.append(pieces)
            return set(guilty) <= set(pieces)

        return guilty, await narrow(parents, fails), tried

    async def every_one():
        return [await search(guilty) for guilty in cases]

    return asyncio.run(every_one())


@pytest.mark.parametrize(("size", "most_runs"), [(1, 12), (2, 12), (3, 17)])
def test_the_culprits_are_named_wherever_they_stand(size, most_runs):
    for guilty, found, tried in searches(combinations(NAMES, size), dict.fromkeys(NAMES, "")):
        assert found == guilty
        assert RUNS_BESIDE_NARROWING + len(tried) <= most_runs


def test_a_piece_is_never_tried_without_its_parent():
    parents = {name: NAMES[at - 2] if at % 6 > 1 else "" for at, name in enumerate(NAMES)}

    def ancestors(name):
        return {parents[name], *ancestors(parents[name])} if name else set()

    for (first, second), found, tried in searches(combinations(NAMES, 2), parents):
        assert found == ((second,) if first in ancestors(second) else (first, second))
        assert all(parents[name] in ("", *pieces) for pieces in tried for name in pieces)
        assert RUNS_BESIDE_NARROWING + len(tried) <= 12
