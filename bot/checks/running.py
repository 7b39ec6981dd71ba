"""Runs checks, each in its own throwaway copy of one commit."""

import asyncio
import re
import secrets
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from bot.checks.check import Check, Plan, Step
from bot.checks.downloads import Downloads, dependency_state, forget_old
from bot.checks.scripts import installs, script
from bot.checks.session import Ended, Session, session
from bot.checks.standing import Outcome, Result, Standing, applicable, keep, kept, standing
from bot.config.settings import Project
from bot.errors import LanddeskError
from bot.git.repository import Repository
from bot.journal.database import Journal
from bot.runner.room import Room
from bot.runner.runner import Finished, Runner
from bot.runner.throwaway import throwaway
from bot.secrets import mask
from bot.wording import clipped

KEPT_CHARACTERS = 8000
TEARDOWN_SECONDS = 120

_ESCAPES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|\0")
_MISSING_COMMAND = re.compile(r"([^\s:]+): (?:command )?not found$", re.MULTILINE)
# These stop with an ordinary status, and say so in their last lines.
_MISSING_TOOL = re.compile(
    r"^\S*python[\d.]*: No module named (\S+)$|^error: no such command: `(\S+)`"
    r"|^error: '(\S+)' is not installed for the toolchain|Failed to spawn: `(\S+)`"
    r"|^make\S*: (\S+): (?:No such file or directory|Command not found)$"
    r"|([^\s:]+): (?:command )?not found\nmake.*Error 127$"
    r"|could not find (python interpreter .*)|^npm error npx canceled due to missing (packages)",
    re.MULTILINE,
)

Verdict = tuple[Result, str, str]
"""The result, the output, and why it is unknown."""


async def run_checks(
    runner: Runner,
    journal: Journal,
    repository: Repository,
    project: Project,
    project_id: int,
    plan: Plan,
    commit: str,
    changed_paths: Sequence[str],
    state: Path,
    again: bool = False,
) -> Standing:
    git, shelf = repository.git, state / "downloads" / str(project_id)
    found = await asyncio.to_thread(
        git.text, "rev-parse", "--verify", "--end-of-options", commit + "^{tree}"
    )
    tree = found.strip()
    outcomes = {} if again else await asyncio.to_thread(kept, journal, project_id, plan, tree)
    due = [c for c in applicable(plan, changed_paths) if c.runs_here and c.name not in outcomes]
    if due:
        dependencies = await asyncio.to_thread(dependency_state, git, plan, commit)
        await asyncio.to_thread(forget_old, shelf)
        await asyncio.to_thread(forget_old, state / "checks", None)  # Left by a crash.
    by_work: dict[str, Outcome] = {}

    async def attempt(check: Check) -> Verdict:
        folder = state / "checks" / secrets.token_hex(6)
        try:
            async with throwaway(runner, repository, project, commit, folder) as room:
                downloads = Downloads(runner, room, shelf, dependencies, plan, check)
                await downloads.borrow()
                room = replace(room, env={**room.env, **downloads.env})
                return await _run(runner, room, downloads, plan, check, project.check_minutes)
        except Ended as ended:
            return "unknown", str(ended), "Its shell was ended before it finished."
        except (LanddeskError, OSError) as error:
            return "unknown", "", str(error)

    for check in due:
        if check.work not in by_work:
            began = time.monotonic()
            verdict = await attempt(check)
            outcome = await asyncio.to_thread(_outcome, check, verdict, time.monotonic() - began)
            await asyncio.to_thread(keep, journal, project_id, plan, tree, outcome)
            by_work[check.work] = outcome
        outcomes[check.name] = replace(
            by_work[check.work], name=check.name, required=check.required
        )
    return await asyncio.to_thread(
        standing, journal, project_id, plan, tree, changed_paths, outcomes
    )


async def _run(
    runner: Runner, room: Room, downloads: Downloads, plan: Plan, check: Check, minutes: float
) -> Verdict:
    teardown = script(Step(check.teardown, env=check.env)) if check.teardown else ""
    try:
        async with session(runner, room) as shell:
            verdict = await _install_and_check(shell, downloads, plan, check, minutes)
            if teardown and not shell.busy:
                script_left, teardown = teardown, ""
                await shell.run(script_left, TEARDOWN_SECONDS)
            return verdict
    finally:
        if teardown:  # The session was cut short.
            await runner.shell(teardown, room, TEARDOWN_SECONDS)


async def _install_and_check(
    shell: Session, downloads: Downloads, plan: Plan, check: Check, minutes: float
) -> Verdict:
    deadline = time.monotonic() + minutes * 60
    late = f"did not finish within the limit of {minutes:g} min (check_minutes)."
    for label, install in installs(plan, check):
        done = await shell.run(install, deadline - time.monotonic())
        if done.status != 0:
            failed = f"{clipped(label, 80)} {late if done.status is None else 'failed.'}"
            return "unknown", done.output, _missing_tool(done) or failed
    await downloads.leave()
    done = await shell.run(
        script(check.step, check.source != "config"), deadline - time.monotonic()
    )
    if done.status is None:
        return "unknown", done.output, f"It {late}"
    if missing := _missing_tool(done):
        return "unknown", done.output, missing
    return "red" if done.status else "green", done.output, ""


def _missing_tool(done: Finished) -> str:
    if not done.status:
        return ""
    last_lines = "\n".join(line[:300] for line in done.output.splitlines()[-12:])
    found = _MISSING_TOOL.search(last_lines)
    if not found and done.status == 127:
        found = _MISSING_COMMAND.search(last_lines)
        if not found:
            return "A program that it calls was not found."
    return f"{found[found.lastindex or 0]} is not installed here." if found else ""


def _outcome(check: Check, verdict: Verdict, seconds: float) -> Outcome:
    result, output, reason = verdict
    # Masked before it is cut, since half a secret is not recognised.
    tail = mask(_ESCAPES.sub("", output))[-KEPT_CHARACTERS:].strip("\n")
    return Outcome(check.name, result, tail, mask(reason), seconds, check.required)
