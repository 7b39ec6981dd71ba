"""What OSV knows against the versions that the base locks."""

from typing import TYPE_CHECKING

from bot.evidence import evidence
from bot.watches.seen import PARTLY, Remedy, Seen, Sighting
from bot.watches.watch import View, Watch
from bot.web import Web
from bot.wording import clipped, counted, listed

if TYPE_CHECKING:
    from bot.packages.osv import Vulnerable

_MOST_ADVISORIES = 5
_REQUEST = (
    "A locked dependency has known vulnerabilities. Use the project's own package manager to move"
    " it to its lowest fixed version, changing as little else as you can, and mend what breaks."
)


def look(view: View) -> Seen:
    from bot.packages import inventory, osv

    base = view.lookout.glance().trunk.head
    locked = inventory.read(view.lookout.repository.git, base, view.cache)
    web = Web(view.project.watches.vulnerabilities.url, view.journal)
    found = [_sighting(view, one) for one in osv.vulnerable(web, locked.packages, view.cache)]
    unread = [
        f"Could not read {file.file}: {file.reason.rstrip('.')}." for file in locked.unreadable
    ]
    asked = (
        f"{counted(len(locked.packages), 'locked version')} in {counted(len(locked.files), 'file')}"
    )
    if not locked.packages:
        nothing = "The base locks no version that could be asked about."
        return Seen(cause="cannot tell", reason=" ".join([nothing, *unread[:10]]))
    fixed = {f.sighting.thing for f in view.earlier.still_open()} - {one.thing for one in found}
    if unread:  # A package that is no longer seen may be in one of those.
        fixed &= {f"{package.ecosystem} {package.name}" for package in locked.packages}
    return Seen(
        sightings=tuple(found),
        cause=PARTLY if unread else "",
        reason=" ".join([f"Asked about {asked}.", *unread[:10]]),
        over=tuple(fixed),
    )


def _sighting(view: View, package: "Vulnerable") -> Sighting:
    thing = f"{package.ecosystem} {package.name}"
    ids = {advisory.id for advisory in package.advisories}
    # An advisory is renamed when it gets its CVE id, and is no news for that.
    told = {id for found in view.earlier.about(thing) for id in found.sighting.covers}
    as_told = {min(told.intersection(a.aliases), default=a.id) for a in package.advisories}
    moves = [f"{old} → {new}" for old, new in package.fixed.items() if new]
    fixable = {"has a fix"} if moves else set()
    fix = f"Lowest fixed version: {', '.join(moves)}." if moves else "No version fixes it yet."
    unfixed = f" No fix yet for {listed(package.unfixed)}." if moves and package.unfixed else ""
    advisories = [
        " · ".join(filter(None, (a.id, a.severity.lower(), clipped(a.summary, 160))))
        for a in package.advisories
    ]
    more = [f"and {len(advisories) - _MOST_ADVISORIES} more"] * bool(advisories[_MOST_ADVISORIES:])
    # An advisory's prose is left out, so that the agent may keep its network for the bump.
    facts = "\n".join([thing, *moves, *package.files, *sorted(ids)])
    remedy = Remedy(
        name=f"upgrade {package.name}",
        title=f"Upgrade {package.name} {', '.join(moves)}",
        request=_REQUEST,
        evidence=evidence(facts),
    )
    return Sighting(
        key=view.earlier.key_for(thing, as_told | fixable),
        thing=thing,
        title=f"{package.name} {', '.join(package.versions)} has "
        + counted(len(ids), "known vulnerability", "known vulnerabilities"),
        details=(
            f"{fix}{unfixed} Locked in {listed(package.files)}.",
            *advisories[:_MOST_ADVISORIES],
            *more,
        ),
        url=package.advisories[0].url,
        covers=tuple(
            sorted(ids.union(fixable, *(advisory.aliases for advisory in package.advisories)))
        ),
        remedy=remedy if moves else None,
    )


WATCH = Watch(
    name="vulnerabilities",
    tells="known vulnerabilities in locked packages, whose names and versions it sends to OSV",
    acts="starts an agent on each package that has a fixed version",
    schedule="0 7 * * *",
    look=look,
    address=lambda lookout: lookout.project.watches.vulnerabilities.url,
)
