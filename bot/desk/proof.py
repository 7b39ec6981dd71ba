"""What the checks say about each piece of work at its head."""

from collections.abc import Sequence
from dataclasses import replace

from bot.checks.exam import edited_sections, has_sections
from bot.checks.plan import plan_for
from bot.checks.standing import Standing, standing
from bot.config.settings import Project
from bot.desk.row import Proof
from bot.forges.board import Board
from bot.git.repository import Repository
from bot.journal.cache import Cache
from bot.journal.database import Journal
from bot.tasks.check_runs import CheckRuns
from bot.work.piece import Work


def proofs(
    project: Project,
    id: int,
    repository: Repository,
    journal: Journal,
    cache: Cache,
    works: Sequence[Work],
) -> dict[str, Proof]:
    bases = {work.target.head for work in works}
    plans = {base: plan_for(project, repository, cache, base) for base in bases}
    runs = CheckRuns(journal).latest(id, [work.head for work in works])
    at_the_forge = Board(journal, id).ci(work.head for work in works)
    mixed = [
        (work.start, work.head)
        for work in works
        if plans[work.target.head].checks and has_sections(file.path for file in work.files)
    ]
    sections = edited_sections(repository, cache, mixed)

    def proof(work: Work) -> Proof:
        plan, run = plans[work.target.head], runs.get(work.head)
        paths = [file.path for file in work.files]
        last = run.outcome if run and run.outcome else Standing("none")
        # A timeout is not kept as a result, but it is still the reason to give.
        doubts = {outcome.name: outcome for outcome in last.outcomes if outcome.result == "unknown"}
        found = standing(journal, id, plan, work.commits[0].tree, paths, doubts)
        if found.result == "unknown" and last.result == "unknown" and not last.outcomes:
            found = replace(found, reason=last.reason)
        edits = tuple(sections.get((work.start, work.head), ()))
        found = replace(found, edits_checks=found.edits_checks + edits)
        ci = at_the_forge[work.head].ci if work.head in at_the_forge else None
        return Proof(found, running=bool(run and not run.outcome), tried=bool(run), ci=ci)

    return {work.name: proof(work) for work in works if work.files}
