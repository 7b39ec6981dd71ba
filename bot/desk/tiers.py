"""Where a piece of work sits on the desk, and why. Pure functions of the facts."""

from collections.abc import Callable, Iterator, Sequence

from bot.desk.row import Reason, Row, Tier, WorkFacts
from bot.forecast.collisions import Collision
from bot.forges.forge import Ci
from bot.tasks.task import GOING
from bot.wording import clipped, counted, listed
from bot.work.piece import Work

ASK_FOR_A_CHECK = "Say check WORK to run the checks."
_ASK_FOR_A_FIX = "fix WORK starts an agent on it."
_NEEDS_A_PERSON = {
    "asking": ("asks: {}", "Answer with tell {} WORDS."),
    "over-budget": ("out of budget: {}", "An admin can extend {}."),
    "stopped": ("unfinished: {}", "Say retry, finish or drop {}."),
    "failed": ("failed: {}", "Say retry or drop {}."),
}


def place(facts: WorkFacts) -> Row:
    """A piece of work sits in the last tier that any of its reasons names."""
    reasons = sorted((r for rule in _RULES for r in rule(facts)), key=lambda r: -r.tier)
    return Row(facts, reasons[0].tier, tuple(reasons))


def position(row: Row) -> list[tuple[Tier, int, int, str]]:
    """Smallest first within a tier, then the longest wait, but never above its parent."""
    own = [(row.tier, row.work.lines, row.work.moved_at, row.work.name)]
    parent = row.facts.parent
    return max(own, position(parent) + own) if parent and parent.tier == row.tier else own


def where(paths: Sequence[str], most: int = 2) -> str:
    return listed(paths, most) or "a moved folder"


def marked(name: str, collisions: Sequence[Collision]) -> str:
    return name + " (uncommitted)" * any(name in c.uncommitted for c in collisions)


def catching_up(work: Work) -> str:
    if not work.shed:
        return f"Merge or rebase on {work.target.name}."
    cause = f"{work.parent} was rewritten" if work.parent else "Its first commits have landed"
    return f"{cause}: {work.rebase_command}"


def _findings(facts: WorkFacts) -> Iterator[Reason]:
    still_open = [finding for finding in facts.findings if finding.is_open]
    lapsed = [f for f in still_open if f.verdict and f.opinion and f.opinion.lapsed]
    confirmed = [f for f in still_open if f.verdict and f not in lapsed]
    answered = [f for f in still_open if not f.verdict and f.answers]
    unanswered = [f for f in still_open if not f.verdict and not f.answers]
    for tier, wording, findings in (
        (Tier.AUTHOR, "confirmed and still there: {}", confirmed),
        (Tier.AUTHOR, "no answer to {}", unanswered),
        (Tier.YOU, "verdict needed on {}", answered),
    ):
        if findings:
            named = listed([f"{f.id} ({f.asked.title})" for f in findings], 1)
            yield Reason(tier, wording.format(named), findings=tuple(findings))
    for finding in lapsed:
        text = f"{finding.id} ({finding.asked.title}) may be fixed"
        yield Reason(Tier.YOU, text, f"If it is, say accept {finding.id} fixed.")
    if buried := [finding.id for finding in facts.buried]:
        fix = f"Take it out of those commits, or rotate it and accept {buried[0]} WHY."
        yield Reason(Tier.YOU, f"a secret is still in its history: {listed(buried, 2)}", fix)
    if accepted := [f for f in facts.findings if f.verdict == "real" and not f.is_open]:
        named = listed([f"{f.id} ({f.asked.title})" for f in accepted], 1)
        yield Reason(Tier.READY, f"accepted {named}", is_note=True)
    if any(finding.is_open for finding in facts.withheld):
        yield Reason(Tier.YOU, "needs a member's review")


def about_collisions(facts: WorkFacts) -> Iterator[Reason]:
    name = facts.work.name
    own = [collision for collision in facts.every_collision if collision.is_own]
    real = [collision for collision in own if not collision.only_generated]

    def rivals(collisions: list[Collision]) -> str:
        return listed([marked(c.other_than(name), [c]) for c in collisions], 1)

    def against(collisions: list[Collision]) -> str:
        paths = {path for c in collisions for path in c.written_paths or c.paths}
        return f"{rivals(collisions)} in {where(sorted(paths), 1)}"

    if found := [c for c in real if c.with_base]:
        fix = catching_up(facts.work)
        yield Reason(Tier.AUTHOR, f"⇄ conflicts with {against(found)}", fix, (), tuple(found))
    if found := [c for c in real if not c.with_base and c.gives_way == name]:
        text = f"⇄ collides with {against(found)}; this one should give way"
        yield Reason(Tier.AUTHOR, text, collisions=tuple(found))
    if found := [c for c in real if c.gives_way != name]:
        yield Reason(Tier.READY, f"⇄ goes before {rivals(found)}")
    if found := [c for c in own if c.only_generated]:
        yield Reason(Tier.READY, f"generated files clash with {against(found)}", is_note=True)


def _progress(facts: WorkFacts) -> Iterator[Reason]:
    task = facts.task
    if task and task.state in GOING:
        how = "checks are running" if task.state == "checking" else task.state
        yield Reason(Tier.AUTHOR, "still working" + f": {how}" * (how != "working"))
    elif task and task.state in _NEEDS_A_PERSON:
        said, fix = _NEEDS_A_PERSON[task.state]
        yield Reason(Tier.YOU, said.format(task.gist), fix.format(task.name))
    elif task and task.left_behind and not task.signed_off:
        yield Reason(Tier.YOU, task.left_behind, f"Say tell, finish or drop {task.name}.")
    elif facts.work.in_progress:
        yield Reason(Tier.AUTHOR, f"still working: {facts.work.in_progress}")
    elif facts.reading is None and not facts.work.problem:
        fix = "Work is read once it stops moving, or on judge WORK."
        yield Reason(Tier.AUTHOR, "still working: just moved, not read yet", fix, unproved=True)
    if facts.work.draft or (facts.pull and facts.pull.pull.draft):
        yield Reason(Tier.YOU, "draft")


def _unknowns(facts: WorkFacts) -> Iterator[Reason]:
    if facts.work.problem:
        yield Reason(Tier.YOU, f"could not be read: {facts.work.problem}")
    if facts.reading and (unread := facts.reading.unread):
        others = f" (and {counted(len(unread) - 1, 'more file')})" if unread[1:] else ""
        subject = unread[0].path or "it"
        yield Reason(Tier.YOU, f"could not read {subject}: {unread[0].reason}{others}")
    if doubts := [doubt for doubt in facts.unknown if doubt.reason != facts.work.problem]:
        names = listed([d.b if d.a == facts.work.name else d.a for d in doubts], 1)
        yield Reason(
            Tier.YOU, f"could not forecast against {names}: {doubts[0].reason}", about_others=True
        )


def _checks(facts: WorkFacts) -> Iterator[Reason]:
    if not facts.proof:
        return
    standing = facts.proof.standing
    named = {
        result: listed([o.name for o in standing.outcomes if o.result == result and o.required], 2)
        for result in ("red", "unknown")
    }
    if standing.edits_checks:
        yield Reason(Tier.YOU, f"changes its own checks: {listed(standing.edits_checks, 1)}")
    ci = facts.proof.ci or Ci()
    jobs = listed([clipped(job.name, 40) for job in ci.deciding], 2)
    if ci.outcome == "red":
        yield Reason(Tier.AUTHOR, f"red in CI: {jobs}", _ASK_FOR_A_FIX)
    elif ci.outcome == "running":
        yield Reason(Tier.YOU, "CI is running", unproved=True)
    elif ci.outcome == "cannot tell":
        yield Reason(Tier.YOU, f"CI gave no verdict: {jobs} ({clipped(ci.deciding[0].said, 40)})")
    elif ci.outcome == "passed":
        yield Reason(Tier.READY, "green")
    elif facts.pull and facts.work.pushed and facts.proof.ci is None:
        yield Reason(Tier.YOU, "CI not read yet", unproved=True)

    if facts.proof.running:
        yield Reason(Tier.YOU, "checks are running", unproved=True)
    elif standing.result == "red" and ci.outcome == "passed":
        yield Reason(Tier.YOU, f"passed CI, but red here: {named['red']}")
    elif standing.result == "red":
        yield Reason(Tier.AUTHOR, f"red: {named['red']}", _ASK_FOR_A_FIX)
    elif ci.outcome != "nothing ran":
        return
    elif standing.result == "unknown" and named["unknown"] and not facts.proof.tried:
        none_ran = len(standing.outcomes) > 1 and {o.result for o in standing.outcomes} == {
            "unknown"
        }
        which = "checks" if none_ran else named["unknown"]
        yield Reason(Tier.YOU, f"{which} not run at its head", ASK_FOR_A_CHECK, unproved=True)
    elif standing.result == "unknown":
        cause = clipped(standing.reason.split("\n")[0].rstrip("."), 120) or "a member can see why"
        yield Reason(
            Tier.YOU, f"checks unknown: {cause}", "checks says what runs here.", unproved=True
        )
    elif standing.result == "green":
        yield Reason(Tier.READY, "green")
    else:
        yield Reason(Tier.READY, "no checks", "Run your tests before you merge.")


def _pull(facts: WorkFacts) -> Iterator[Reason]:
    if facts.work.from_fork:
        yield Reason(Tier.READY, "from a fork", is_note=True)
    if facts.closed_pull:
        yield Reason(Tier.YOU, f"#{facts.closed_pull} was closed without merging")
    if not facts.pull:
        return
    reviews, task, base = facts.pull.reviews, facts.task, facts.pull.pull.base
    if task and task.state == "dropped":
        yield Reason(Tier.YOU, "dropped, but its pull request is open")
    if base != facts.work.target.name and not facts.work.parent:
        text = f"its pull request targets {base}: retarget it to {facts.work.target.name}"
        yield Reason(Tier.YOU, text)
    if not facts.work.pushed and task:
        yield Reason(Tier.YOU, "its latest commits are not published", f"Say publish {task.name}.")
    elif not facts.work.pushed:
        yield Reason(Tier.AUTHOR, "its latest commits are not pushed")
    if reviews is None:
        yield Reason(Tier.YOU, "reviews not read yet", unproved=True)
    elif reviews.changes_requested_by:
        yield Reason(Tier.AUTHOR, f"changes requested by {listed(reviews.changes_requested_by, 2)}")
    elif reviews.lacks_approval:
        yield Reason(Tier.YOU, "needs an approval")
    elif reviews.approved_by:
        yield Reason(Tier.READY, f"approved by {listed(reviews.approved_by, 2)}")


def _judged(facts: WorkFacts) -> Iterator[Reason]:
    judgement = facts.judgement
    if not facts.reading:
        return
    if judgement is None:
        yield Reason(Tier.READY, "rules only")
    elif not judgement.model:
        yield Reason(
            Tier.YOU,
            "not judged yet",
            "A running bot gets to it, or say judge WORK.",
            unproved=True,
        )
    elif judgement.failure:
        fix = "A running bot tries again, or say judge WORK."
        yield Reason(Tier.YOU, f"not judged: {clipped(judgement.failure, 160)}", fix)
    elif judgement.unread:
        files = counted(sum(bool(file.path) for file in judgement.unread), "file")
        text = f"{files} not judged: {judgement.unread[0].reason}"
        yield Reason(Tier.YOU, text, "judge WORK reads on.")


def _new_check(facts: WorkFacts) -> Iterator[Reason]:
    task = facts.task
    if not (task and task.proves):
        return
    if not task.trial or task.trial.head != facts.work.head:
        yield Reason(Tier.YOU, "not proved at its head", f"Say retry {task.name}.")
    elif task.trial.missing:
        yield Reason(
            Tier.YOU,
            f"not proved: {task.trial.missing}",
            f"Say tell or drop {task.name}.",
            is_note=True,
        )
    else:
        changes = listed([offence[0] for offence in task.proves])
        text = (
            f"proved: {clipped(task.trial.command, 80)} fails on {changes} and passes on the base"
        )
        yield Reason(Tier.READY, text, is_note=True)


def _stack(facts: WorkFacts) -> Iterator[Reason]:
    if facts.fixed_in:
        yield Reason(Tier.READY, f"see the fix in {listed(facts.fixed_in, 1)}", is_note=True)
    # Landing it would land its parent too.
    if facts.parent and facts.work.shed:
        yield Reason(Tier.AUTHOR, catching_up(facts.work))
    elif facts.parent and facts.task and facts.task.fixes == facts.work.parent:
        # Its parent stays as it was, so waiting for that to be ready would be waiting for ever.
        yield Reason(
            min(facts.parent.tier, Tier.YOU), f"fixes {facts.work.parent}: land it instead"
        )
    elif facts.parent:
        waits = ", which is not ready" if facts.parent.tier else ""
        yield Reason(facts.parent.tier, f"after {facts.work.parent}{waits}", about_others=True)


_RULES: tuple[Callable[[WorkFacts], Iterator[Reason]], ...] = (
    _findings,
    about_collisions,
    _progress,
    _unknowns,
    _checks,
    _pull,
    _new_check,
    _stack,
    _judged,
)
