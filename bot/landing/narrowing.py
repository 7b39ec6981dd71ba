"""Finds the pieces that fail together, in few runs. Pure."""

from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence

Pieces = tuple[str, ...]


async def narrow(parents: Mapping[str, str], fails: Callable[[Pieces], Awaitable[bool]]) -> Pieces:
    """A set that fails, from which no piece can be spared.

    `parents` is in landing order. All of it is known to fail, and the base alone to pass. The
    shortest start of the order that fails ends in a culprit; with that one always added, the same
    search finds the one before it. A piece is never tried without its parent.
    """
    known: dict[Pieces, bool] = {(): False, tuple(parents): True}

    async def is_red(names: Iterable[str]) -> bool:
        if (pieces := with_parents(parents, names)) not in known:
            known[pieces] = await fails(pieces)
        return known[pieces]

    culprits: Pieces = ()
    suspects: Sequence[str] = list(parents)
    # Whether the first culprit fails alone is part of the next search, which saves a run.
    while suspects and not (culprits[1:] and await is_red(culprits)):
        fewest, most = int(len(culprits) != 1), len(suspects)
        while fewest < most:
            middle = (fewest + most) // 2
            if await is_red([*suspects[:middle], *culprits]):
                most = middle
            else:
                fewest = middle + 1
        if not most:
            break
        culprits, suspects = (suspects[most - 1], *culprits), suspects[: most - 1]
    return culprits


def with_parents(parents: Mapping[str, str], names: Iterable[str]) -> Pieces:
    needed = set(names)
    for name in reversed(list(parents)):
        if name in needed:
            needed.add(parents[name])
    return tuple(name for name in parents if name in needed)
