"""The judge's score over all its findings. Only those that have changed are counted again."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import astuple

from bot.evals.calibration import BANDS, RULES_ONLY, Score, band, scores, total
from bot.journal.cache import Cache
from bot.journal.database import Journal
from bot.journal.revisions import finding_pages
from bot.judge.findings import Finding, Findings
from bot.judge.questions import rank

_FACETS: dict[str, Callable[[Finding], str]] = {
    "question": lambda finding: finding.question,
    "probability": band,
    "model": lambda finding: finding.opinion.model if finding.opinion else RULES_ONLY,
}


def tables(journal: Journal, projects: Collection[int]) -> Mapping[str, Mapping[str, Score]]:
    """By facet, then by name."""
    pages = finding_pages(journal)

    def count(keys: list[tuple[str, str]]) -> dict[tuple[str, str], object]:
        counted: dict[tuple[str, str], object] = {}
        for project, revision in keys:
            page = Findings(journal).numbered(pages[int(revision)])
            counted[project, revision] = _tallies([f for f in page if f.project == int(project)])
        return counted

    keys = [(str(project), str(revision)) for project in projects for revision in pages]
    parts: dict[str, dict[str, list[Score]]] = {facet: defaultdict(list) for facet in _FACETS}
    for tallies in Cache(journal.file.parent).through("calibration", keys, count).values():
        for facet, name, counts in tallies:
            parts[facet][name].append(Score(*counts))
    order = {
        "question": sorted(parts["question"], key=lambda name: (rank(name), name)),
        "probability": [name for name in BANDS if name in parts["probability"]],
        "model": sorted(parts["model"], key=lambda name: (name == RULES_ONLY, name)),
    }
    return {facet: {n: total(parts[facet][n]) for n in names} for facet, names in order.items()}


def _tallies(findings: list[Finding]) -> list[tuple[str, str, tuple[int, ...]]]:
    return [
        (facet, name, astuple(score))
        for facet, by in _FACETS.items()
        for name, score in scores(findings, by).items()
    ]
