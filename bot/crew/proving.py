"""Proves a task's new check: it passes on the base, and fails on each offending change."""

from asyncio import to_thread
from dataclasses import replace
from posixpath import basename

from bot.checks.check import Check, Plan
from bot.checks.plan import plan_for
from bot.checks.standing import Outcome
from bot.crew.site import Site
from bot.desk.forks import refuse_unapproved
from bot.git import diffs
from bot.git.program import decoded
from bot.runner.overlay import laid_over
from bot.tasks.replies import CHECK, check_in
from bot.tasks.task import Task, Trial
from bot.wording import clipped
from bot.work.piece import Work

_NAME = "new check"
_SHOWN_LINES = 6
_MOST_PATCH_BYTES = 5_000_000


async def prove(site: Site, task: Task, work: Work) -> Trial:
    command = check_in(task.said) or (task.trial.command if task.trial else "")

    def lacking(what: str, output: str = "", mendable: bool = True) -> Trial:
        return Trial(work.head, command, what, output[-3000:], mendable)

    if not command:
        return lacking(f"the agent named no command on a {CHECK} line")
    plan = await to_thread(_plan, site, work, command)

    async def run(commit: str) -> Outcome:
        return (await site.run(plan, commit, ())).outcomes[0]

    if (clean := await run(work.head)).result != "green":
        how = "fails" if clean.result == "red" else f"could not run ({_gist(clean)})"
        return lacking(f"it {how} on the base", clean.output)
    said, is_spelt_out = [], await to_thread(_holds, site, work, command)
    for id, path, start, head in task.proves:
        if not await to_thread(site.lookout.repository.commit, head):
            return lacking(f"the commit of {id} no longer exists", mendable=False)
        await to_thread(refuse_unapproved, site.lookout, head)
        outcome = await run(await to_thread(_with_offence, site, work, path, start, head))
        if outcome.result == "green":
            return lacking(f"it passes on the change of {id}", outcome.output)
        if outcome.result == "unknown":
            return lacking(f"it could not run on the change of {id} ({_gist(outcome)})")
        # Old files over today's can fail for any number of other reasons.
        if basename(path) not in outcome.output:
            return lacking(f"it fails on the change of {id} without naming {path}", outcome.output)
        said += [f"On {id}:", *outcome.output.strip().splitlines()[-_SHOWN_LINES:]]
        if not is_spelt_out:
            without = replace(work, head=work.start, files=())
            bare = await run(await to_thread(_with_offence, site, without, path, start, head))
            if bare.result == "red" and bare.output == outcome.output:
                return lacking("it does the same without the change, so the change holds no check")
    return Trial(work.head, command, output="\n".join(clipped(text, 200) for text in said))


def _holds(site: Site, work: Work, command: str) -> bool:
    """A command that needs nothing new is a check only once the project runs it."""
    patch = diffs.patch(site.lookout.repository.git, work.start, work.head, _MOST_PATCH_BYTES)
    return any(command in line for line in decoded(patch).splitlines() if line.startswith("+"))


def _gist(outcome: Outcome) -> str:
    return clipped(outcome.reason.split("\n")[0].rstrip("."), 120)


def _plan(site: Site, work: Work, command: str) -> Plan:
    """With whatever the project's own checks install."""
    usual = plan_for(site.project, site.lookout.repository, site.cache, work.head)
    here = [check for check in usual.checks if check.runs_here]
    like = max(here, key=lambda check: len(check.installs), default=Check(_NAME, command))
    check = replace(like, name=_NAME, command=command, folder="", filters=(), required=True)
    return Plan((check,), setup=usual.setup)


def _with_offence(site: Site, work: Work, path: str, start: str, head: str) -> str:
    """The work with the offending change's files in place. The check's own files stay."""
    repository = site.lookout.repository
    start = repository.commit(start or "-") or repository.commit(f"{head}^") or head
    (entries,) = diffs.changed_files(repository.git, [(start, head)])
    ours = {file.path for file in work.files}
    paths = {path, *({p for e in entries for p in (e.path, e.old_path)} - ours)}
    return laid_over(repository, work.head, head, paths)
