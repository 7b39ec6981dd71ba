"""Runs one errand. What it returns is stored, shown, and printed by --json."""

from dataclasses import asdict
from typing import Any

from bot.crew.site import Site
from bot.publishing.publish import publish
from bot.tasks.errands import Errand
from bot.watches.watchman import Watchman


def carry_out(site: Site, errand: Errand) -> dict[str, Any]:
    return {"publish": _publish, "look": _look, "refresh": _refresh}[errand.kind](site, errand)


def _publish(site: Site, errand: Errand) -> dict[str, Any]:
    task = site.tasks.named(errand.subject)
    assert task
    who = errand.asker.name if errand.asker else ""
    return asdict(publish(site.lookout, site.tasks, task, who, errand.words))


def _look(site: Site, errand: Errand) -> dict[str, Any]:
    watchman = Watchman(site.config, site.lookout, site.tasks.journal, site.cache)
    report = watchman.look(errand.subject)
    return {
        "outcome": report.seen.outcome or report.seen.result,
        "result": report.seen.result,
        "cause": report.seen.cause or None,
        "reason": report.seen.reason,
        "findings": [found.number for found in report.found],
    }


def _refresh(site: Site, _: Errand) -> dict[str, Any]:
    site.lookout.fetch(everything=True)
    look = site.lookout.glance()
    lacking = site.lookout.hosting.lacks()
    problems = [problem for problem in look.problems if not (lacking and lacking in problem)]
    return {"pulls": None if lacking else len(look.pulls), "lacks": lacking, "problems": problems}
