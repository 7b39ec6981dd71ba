"""The half-minute review of one piece of work."""

from collections.abc import Iterator, Sequence

from bot.desk.look import Look
from bot.desk.row import Row
from bot.desk.tiers import catching_up, marked, where
from bot.forecast.collisions import Collision
from bot.judge.rules.languages import language_of
from bot.landing.breakages import Breakage
from bot.wording import clipped, counted, duration, listed
from bot.work.piece import Work
from handlers.cards.card import (
    Button,
    Card,
    Line,
    Span,
    code,
    dim,
    excerpt,
    heading,
    item,
    line,
    strong,
)
from handlers.cards.checks import outcome_lines
from handlers.cards.collisions import located
from handlers.cards.desk import HEADINGS, publish_button, size
from handlers.cards.findings import finding_items, skipped_lines, unread_lines
from handlers.cards.landing import checked_lines
from handlers.cards.tasks import usage

_MOST_LISTED = 10


def review_card(look: Look, row: Row, request: str, breakages: Sequence[Breakage]) -> Card:
    work = row.work
    deciding = [reason for reason in row.reasons if reason.tier == row.tier]
    title = f"{work.name} · {look.project.name} · {size(work)}"
    standing = line(strong(HEADINGS[row.tier]), ": ", "; ".join(reason.text for reason in deciding))
    if work.worktree and not (work.fork or work.problem):  # It has only uncommitted edits.
        return Card(title, (standing, *_collisions(look, row, ()), *_whereabouts(row)))
    commits = counted(len(work.commits), "commit") if work.fork or work.problem else "began"
    lines = [
        standing,
        line(
            f"{row.owner} · moved {duration(look.at - work.moved_at)} ago · ",
            f"{commits} on {work.parent or work.target.name} · ",
            code(work.head[:9]),
        ),
        *_asked(row, request),
        *_files(row),
        *_findings(row),
        *_collisions(look, row, breakages),
        *_checks(row),
        *_trial(row),
        *_forge(row),
        line(strong("Cost"), f": {_cost(row)}"),
        *_whereabouts(row),
    ]
    diff = Button("Diff", f"diff {look.project.name}:{work.name}")
    return Card(title, tuple(lines), (diff, *publish_button(look, row)))


def _asked(row: Row, request: str) -> Iterator[Line]:
    if task := row.facts.task:
        yield heading("Asked")
        yield item(clipped(" ".join(request.split()), 600))
        if task.said:
            yield heading("The agent says")
            yield item(clipped(" ".join(task.said.split()), 600))
        return
    yield heading("Asked, going by its commits")
    yield item(clipped(" ".join(request.replace("\n\n", " — ", 1).split()), 400) or "(no message)")
    later = [commit for commit in reversed(row.work.commits[:-1]) if len(commit.parents) < 2]
    for commit in later[:4]:
        yield item(clipped(commit.subject, 120))
    if later[4:]:
        yield item(dim(f"and {counted(len(later) - 4, 'more commit')}"))


def _files(row: Row) -> Iterator[Line]:
    files = sorted(row.work.files, key=lambda file: -file.added - file.removed)
    if files:
        yield heading(counted(len(files), "file"))
    for file in files[:_MOST_LISTED]:
        yield item(code(file.path), dim(f"  +{file.added:,} −{file.removed:,}"))
    if files[_MOST_LISTED:]:
        yield item(dim(f"and {len(files) - _MOST_LISTED:,} smaller"))


def _findings(row: Row) -> Iterator[Line]:
    facts, judgement = row.facts, row.facts.judgement
    if facts.findings:
        yield heading("Findings")
        yield from finding_items(facts.findings, _MOST_LISTED, with_work=False)
    if facts.reading is None:
        yield line(strong("Not read"), f": {facts.work.problem or 'it has only just moved'}")
    elif facts.reading.unread:
        yield from unread_lines(facts.reading.unread)
    elif not (facts.findings or facts.withheld) and judgement and judgement.is_complete:
        yield line(strong("Findings"), f": none from the rules or {judgement.model}")
    elif not facts.findings and not facts.withheld:
        other = [file.path for file in row.work.files if not language_of(file.path, "")]
        only = f"; {listed(other, 2)} read only for secrets" if other else ""
        yield line(strong("Findings"), ": none from the rules", dim(only))
    if judgement:
        yield from [line(f"⚠ Not judged: {judgement.failure}.")] if judgement.failure else ()
        yield from (*unread_lines(judgement.unread), *skipped_lines(judgement.skipped))


def _collisions(look: Look, row: Row, breakages: Sequence[Breakage]) -> Iterator[Line]:
    name = row.work.name
    # What another branch has with the base is that branch's problem.
    collisions = [c for c in row.facts.every_collision if not c.via_base]
    if not (collisions or row.facts.unknown or breakages):
        yield line(strong("Collisions"), ": none")
        return
    yield heading("Collisions")
    if breakages:
        yield from checked_lines((), breakages)
        yield item(dim("check --together has the output."))
    spots = look.lines.of(collisions[:_MOST_LISTED])
    for collision in collisions[:_MOST_LISTED]:
        other = marked(collision.other_than(name), [collision])
        outcome = _outcome(collision, row.work)
        outcome += " · uncommitted here" * (name in collision.uncommitted)
        yield item(f"⇄ {other} in {where(collision.paths)}", dim(f" · {outcome}"))
        yield from (item(dim(text)) for text in located([collision], spots))
    if collisions[_MOST_LISTED:]:
        yield item(dim(f"and {len(collisions) - _MOST_LISTED:,} more"))
    for doubt in row.facts.unknown[:_MOST_LISTED]:
        yield item(f"⚠ unknown with {doubt.b if doubt.a == name else doubt.a}: {doubt.reason}")


def _outcome(collision: Collision, work: Work) -> str:
    if collision.only_generated:
        return "generated files only"
    if collision.inherited:
        return "comes from a parent branch"
    if collision.with_base:
        return catching_up(work)
    return f"{'this' if collision.gives_way == work.name else 'that'} one should give way"


def _checks(row: Row) -> Iterator[Line]:
    standing = row.facts.proof.standing if row.facts.proof else None
    if standing is None or standing.result == "none":
        yield line(strong("Checks"), ": no checks" if standing else ": nothing to check")
    else:
        yield heading(
            f"Checks here: {standing.result}" if row.work.pushed else f"Checks: {standing.result}"
        )
        yield from outcome_lines(standing, most_lines=5)


def _trial(row: Row) -> Iterator[Line]:
    task = row.facts.task
    if task and (trial := task.trial) and trial.head == row.work.head and trial.command:
        yield heading(f"New check: {f'not proved: {trial.missing}' if trial.missing else 'proved'}")
        yield item(code(clipped(trial.command, 500)))
        yield from [excerpt(trial.output[-1500:])] if trial.output.strip() else ()


def _forge(row: Row) -> Iterator[Line]:
    if (ci := row.facts.proof and row.facts.proof.ci) and ci.jobs:
        yield heading(f"CI: {ci.outcome}")
        for job in ci.deciding[:_MOST_LISTED] if ci.outcome != "passed" else ():
            yield item(
                Span(clipped(job.name, 120), url=job.url), dim(f" · {clipped(job.said, 120)}")
            )
    if record := row.facts.pull:
        pull = record.pull
        about = f": {clipped(pull.title, 200)} · {pull.author}" + " · from a fork" * pull.from_fork
        yield line(strong(f"Pull request #{pull.number}"), about)


def _cost(row: Row) -> str:
    if task := row.facts.task:
        return " · ".join(filter(None, (usage(task), task.agent, task.model)))
    return "unknown"


def _whereabouts(row: Row) -> Iterator[Line]:
    work = row.work
    if work.link:
        yield line(strong("Link"), ": ", Span(work.link, url=work.link))
    if work.worktree:
        yield line(strong("Worktree"), ": ", code(str(work.worktree)))
    if work.aliases:
        yield line(dim(f"Also called {listed(work.aliases)}."))
    if work.diverged:
        yield line("⚠ Its local and remote copies have diverged. This is the newer one.")
