"""Turns OSV's records into one account of a package: what is wrong, and which version is not."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple
from urllib.parse import quote

from bot.packages.package import Ecosystem, Package
from bot.packages.ranges import Span, rank, spans
from bot.packages.reading import normalised
from bot.wording import clipped

SEVERITIES = ("", "low", "moderate", "high", "critical")
_PREFERRED = ("CVE", "GHSA")


@dataclass(frozen=True)
class Advisory:
    id: str
    """Its CVE id, else its GHSA id, else the first. It changes when a CVE is assigned."""
    aliases: tuple[str, ...]
    """Every id that it has, `id` too."""
    summary: str
    severity: str
    """One of SEVERITIES."""
    url: str


@dataclass(frozen=True)
class Vulnerable:
    ecosystem: Ecosystem
    name: str
    versions: tuple[str, ...]
    files: tuple[str, ...]
    advisories: tuple[Advisory, ...]
    """The most severe first."""
    fixed: Mapping[str, str]
    """For each version, the lowest above it that clears every advisory with a fix, or ""."""
    unfixed: tuple[str, ...]
    """The ids of the advisories that moving to `fixed` leaves."""


class Record(NamedTuple):
    """What is kept of one database's entry."""

    id: str
    aliases: list[str]
    summary: str
    severity: str
    withdrawn: bool
    ranges: dict[str, list[list[dict[str, str]]]]
    """The events of each range, by ecosystem and name."""


def digest(entry: dict[str, Any]) -> Record:
    ranges: dict[str, list[list[dict[str, str]]]] = {}
    for affected in entry.get("affected") or ():
        if package := affected.get("package"):
            name = f"{package['ecosystem']} {normalised(package['ecosystem'], package['name'])}"
            ranges.setdefault(name, []).extend(
                one["events"] for one in affected.get("ranges", ()) if one["type"] != "GIT"
            )
    severity = str((entry.get("database_specific") or {}).get("severity")).lower()
    return Record(
        entry["id"],
        entry.get("aliases") or [],
        clipped(" ".join((entry.get("summary") or entry.get("details") or "").split()), 200),
        severity if severity in SEVERITIES else "",
        bool(entry.get("withdrawn")),
        ranges,
    )


def assess(against: Mapping[Package, Sequence[Record]]) -> Vulnerable:
    """The keys are versions of one package."""
    ecosystem, name = next((package.ecosystem, package.name) for package in against)
    records = {record.id: record for found in against.values() for record in found}
    merged = {_advisory(group): group for group in _merged(records.values())}
    affected = {
        record.id: [
            span
            for events in record.ranges.get(f"{ecosystem} {name}", ())
            for span in spans(ecosystem, events)
        ]
        for record in records.values()
    }
    every_span = [span for found in affected.values() for span in found]
    hits = {package.version: {record.id for record in found} for package, found in against.items()}
    versions = sorted(hits, key=lambda version: (rank(ecosystem, version), version))
    fixed = {version: _lowest_fix(ecosystem, version, every_span) for version in versions}

    def remains(group: list[Record], version: str) -> bool:
        own = [affected[record.id] for record in group if record.id in hits[version]]
        # One database often knows of a fix before another does.
        return bool(own) and not any(
            _lowest_fix(ecosystem, version, found)
            and not any(span.holds(rank(ecosystem, fixed[version])) for span in found)
            for found in own
        )

    advisories = sorted(merged, key=lambda one: (-SEVERITIES.index(one.severity), one.id))
    return Vulnerable(
        ecosystem,
        name,
        tuple(versions),
        tuple(sorted({package.file for package in against})),
        tuple(advisories),
        fixed,
        tuple(one.id for one in advisories if any(remains(merged[one], v) for v in versions)),
    )


def _lowest_fix(ecosystem: Ecosystem, version: str, affected: Sequence[Span]) -> str:
    """One advisory's fix may lie inside another's range, so this climbs until none does."""
    reached, fix = rank(ecosystem, version), ""
    while ends := [(span.end, span.fix) for span in affected if span.fix and span.holds(reached)]:
        reached, fix = max(ends)
    return fix


def _merged(records: Iterable[Record]) -> list[list[Record]]:
    groups: list[tuple[set[str], list[Record]]] = []
    for record in records:
        ids, members, apart = {record.id, *record.aliases}, [record], []
        for known, others in groups:
            if known.isdisjoint(ids):
                apart.append((known, others))
            else:
                ids, members = ids | known, members + others
        groups = [*apart, (ids, members)]
    return [sorted(members, key=lambda record: _preference(record.id)) for _, members in groups]


def _advisory(group: list[Record]) -> Advisory:
    ids = sorted({name for record in group for name in (record.id, *record.aliases)})
    return Advisory(
        min(ids, key=_preference),
        tuple(ids),
        next((record.summary for record in group if record.summary), ""),
        max((record.severity for record in group), key=SEVERITIES.index),
        f"https://osv.dev/vulnerability/{quote(group[0].id)}",
    )


def _preference(name: str) -> tuple[list[bool], str]:
    return [not name.startswith(prefix) for prefix in _PREFERRED], name
