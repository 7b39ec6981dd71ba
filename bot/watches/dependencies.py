"""Newer releases of what the base depends on."""

from collections.abc import Sequence
from dataclasses import astuple

from bot.desk.lookout import Lookout
from bot.errors import LanddeskError
from bot.upgrades.bump import Bump
from bot.watches.seen import Remedy, Seen, Sighting, digest
from bot.watches.watch import View, Watch
from bot.wording import counted, listed

_BUMPS, _NAMED = "bumps", "named"


def look(view: View) -> Seen:
    from bot.upgrades.finding import available

    if lacking := lacks(view.lookout):
        raise LanddeskError(lacking)
    level, tried = view.project.watches.dependencies.level, view.earlier.acted_on(_BUMPS)
    found = available(
        *(view.lookout.repository, view.lookout.glance().trunk.head, level),
        *(view.journal, view.cache, view.now),
        skip=lambda bump: _identity(bump) in tried,
    )
    sightings = [_bumps(view, found.bumps, found.deferred)] if found.bumps else []
    sightings += [_named(view, found.named)] if found.named else []
    gone = {_BUMPS, _NAMED} - {sighting.thing for sighting in sightings}
    pending = {_BUMPS} if any(found.task for found in view.earlier.under_way()) else set()
    asked = counted(found.asked, "dependency", "dependencies")
    return Seen(
        sightings=tuple(sightings),
        cause=found.cause,
        reason=" ".join([f"Asked about {asked}.", *found.problems[:10]]),
        over=() if found.cause else tuple(gone - pending),
    )


def _identity(bump: Bump) -> str:
    return f"{bump.file} {bump.name} {bump.wanted}"


def _bumps(view: View, bumps: Sequence[Bump], deferred: int) -> Sighting:
    covers = set(map(_identity, bumps))
    details = [
        f"{title}: {', '.join(dict.fromkeys(str(bump) for bump in bumps if bump.size == size))}"
        for size, title in (("patch", "Patches"), ("minor", "Minors"))
        if any(bump.size == size for bump in bumps)
    ]
    details += [f"{deferred:,} more wait until these are done."] * bool(deferred)
    acted = any(found.task for found in view.earlier.under_way())
    return Sighting(
        key=digest(covers) if acted else view.earlier.key_for(_BUMPS, covers, digest(covers)),
        thing=_BUMPS,
        title=f"{counted(len(bumps), 'dependency bump')} to make",
        details=tuple(details),
        covers=tuple(sorted(covers)),
        remedy=Remedy(
            name="bump dependencies",
            request=f"Bump {listed(list(dict.fromkeys(map(str, bumps))), 20)}.",
            bumps=tuple(map(astuple, bumps)),
            gives_up=False,
        ),
    )


def _named(view: View, bumps: Sequence[Bump]) -> Sighting:
    # A new patch of a major that was already named is not news.
    covers = {f"{bump.name} {bump.size} {_series(bump)}" for bump in bumps}
    details = [
        f"{title}: {listed(list(dict.fromkeys(str(b) for b in bumps if b.size == size)), 30)}"
        for size, title in (("major", "Majors"), ("minor", 'Minors, which level = "minor" takes'))
        if any(bump.size == size for bump in bumps)
    ]
    return Sighting(
        key=view.earlier.key_for(_NAMED, covers, f"{_NAMED} {digest(covers)}"),
        thing=_NAMED,
        title=f"{counted(len(covers), 'larger upgrade')} for a person to decide",
        details=tuple(details),
        covers=tuple(sorted(covers)),
    )


def _series(bump: Bump) -> str:
    parts = bump.wanted.split(".")
    return ".".join(parts[:2] if bump.size == "minor" or parts[0] == "0" else parts[:1])


def lacks(lookout: Lookout) -> str:
    if lookout.project.workspace == "checkout":
        return 'It does not bump in a shared checkout. Set workspace = "worktree".'
    return ""


WATCH = Watch(
    name="dependencies",
    tells="newer releases of your dependencies",
    acts="bumps them with your package manager and keeps what stays green, with no model",
    schedule="0 6 * * *",
    look=look,
    address=lambda _: "",
    lacks=lacks,
    needs_an_agent=False,
)
