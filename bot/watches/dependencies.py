"""Newer releases of what the base depends on."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import astuple

from bot.desk.lookout import Lookout
from bot.errors import LanddeskError
from bot.tasks.task import GOING, Task
from bot.upgrades.bump import SETTLED, Bump
from bot.watches.seen import PARTLY, Remedy, Seen, Sighting
from bot.watches.watch import View, Watch
from bot.wording import counted, listed

_BUMPS, _NAMED = "bumps", "named"


def look(view: View) -> Seen:
    from bot.upgrades.finding import available

    if lacking := lacks(view.lookout):
        raise LanddeskError(lacking)
    desk, level = view.lookout.glance(), view.project.watches.dependencies.level
    tasks = view.tasks.numbered(found.task or 0 for found in view.earlier.about(_BUMPS))
    tries = sum(map(_tries, tasks), Counter[str]())
    found = available(
        *(view.lookout.repository, desk.trunk.head, level, view.journal, view.cache, view.now),
        skip=lambda bump: tries[bump.identity] >= SETTLED,
    )
    if not (found.asked or found.cause):
        return Seen(cause="cannot tell", reason="The base locks no dependency to ask about.")
    sightings = [_bumps(view, found.bumps, found.deferred)] if found.bumps else []
    sightings += [_named(view, found.named)] if found.named else []
    on_the_desk = {work.name for work in desk.works}
    done = {t.id for t in tasks if t.state not in GOING and t.branch not in on_the_desk}
    gone = {_BUMPS, _NAMED} - {sighting.thing for sighting in sightings}
    asked = counted(found.asked, "dependency", "dependencies")
    return Seen(
        sightings=tuple(sightings),
        cause=PARTLY if found.asked and found.cause == "cannot tell" else found.cause,
        reason=" ".join([f"Asked about {asked}.", *found.problems[:10]]),
        ended=tuple(
            old.sighting.key
            for old in view.earlier.still_open()
            if old.task in done or (old.sighting.thing in gone and not (old.task or found.cause))
        ),
    )


def _tries(task: Task) -> Counter[str]:
    """What is being bumped, or what a person turned down, is not offered again."""
    if task.state in GOING or task.state == "dropped":
        return Counter({Bump(*bump).identity: SETTLED for bump in task.bumps})  # type: ignore[arg-type]
    return Counter(task.bump_tries)


def _bumps(view: View, bumps: Sequence[Bump], deferred: int) -> Sighting:
    covers = {bump.identity for bump in bumps}
    details = [
        f"{title}: {', '.join(dict.fromkeys(str(bump) for bump in bumps if bump.size == size))}"
        for size, title in (("patch", "Patches"), ("minor", "Minors"))
        if any(bump.size == size for bump in bumps)
    ]
    details += [f"{deferred:,} more wait until these are done."] * bool(deferred)
    return Sighting(
        key=view.earlier.key_for(_BUMPS, covers, if_untaken=True),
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
        key=view.earlier.key_for(_NAMED, covers),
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
