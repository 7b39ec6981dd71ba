"""Runs one errand. What it returns is stored, shown, and printed by --json."""

from dataclasses import asdict
from typing import Any

from bot.crew.judging import judge_range, judge_work
from bot.crew.site import Site
from bot.errors import LanddeskError
from bot.evals.judge_replay import replay
from bot.judge.findings import Findings
from bot.judge.judgements import Judgement
from bot.judge.model.raised import Judged
from bot.publishing.publish import publish
from bot.tasks.contests import Contests
from bot.tasks.errands import Errand
from bot.watches.watchman import Watchman


def carry_out(site: Site, errand: Errand) -> dict[str, Any]:
    kinds = {"publish": _publish, "look": _look, "refresh": _refresh, "judge": _judge}
    return (kinds | {"judge replay": _replay, "replay": _find_cases})[errand.kind](site, errand)


def _find_cases(site: Site, errand: Errand) -> dict[str, Any]:
    from bot.replays.choosing import choose

    (contest,) = Contests(site.tasks.journal).numbered([int(errand.subject[1:])])
    return choose(site.lookout, site.tasks, contest)


def _judge(site: Site, errand: Errand) -> dict[str, Any]:
    name, lookout = errand.subject, site.lookout
    if not site.project.judged:
        raise LanddeskError("The judge is off in the running bot's config.")
    outcome: Judged | Judgement
    if ".." in name:  # No branch's name can hold that.
        _, unread = lookout.read_range(*name.split(".."))
        numbers, outcome = judge_range(site, *name.split(".."))
    else:
        look = lookout.look(include=[name], read_now=[name], reads=False, forecasts=False)
        facts = next((row.facts for row in look.rows if row.work.name == name), None)
        if not (facts and facts.reading):
            raise LanddeskError("It is no longer on the desk.")
        outcome, unread = judge_work(site, facts.work, facts.task), list(facts.reading.unread)
        numbers = [f.number for f in Findings(site.tasks.journal).present_in(lookout.id, name)]
    return {
        "findings": numbers,
        "model": site.config.judge.model,
        "failure": outcome.failure,
        "unread": list(map(asdict, (*unread, *outcome.unread))),
        "skipped": list(map(asdict, outcome.skipped)),
    }


def _replay(site: Site, errand: Errand) -> dict[str, Any]:
    model, ceiling = errand.subject, float(errand.words)
    return asdict(replay(site.config, site.lookout, site.tasks, site.cache, model, ceiling))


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
