"""Decides what there is to try, and reports."""

import atexit
import json
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from bot.agents.trial import DOLLARS
from bot.config import tokens
from bot.config.file import default_file, load, named_file, state_folder
from bot.config.settings import Config, Project
from bot.errors import BadInput, LanddeskError
from bot.git.program import GitError, stop_all
from bot.git.repository import Repository
from bot.secrets import masked_values
from bot.wording import counted, listed
from handlers.onboarding.doctor import agents, chat, machine, project
from handlers.onboarding.doctor.probe import side_by_side
from handlers.onboarding.interview import Interview
from handlers.onboarding.results import Result, from_error, show

_PART_WIDTH = 20
_OFFER = (
    "Send each agent one line, to prove its login? Each is stopped at"
    f" ${DOLLARS:.2f}, if it reports its cost"
)


def doctor(repo: str | None, config_file: str | None, spend: bool, as_json: bool) -> None:
    asks = not as_json and sys.stdin is not None and sys.stdin.isatty() and sys.stdout.isatty()
    atexit.register(stop_all)  # A probe that was given up on may have left a git running.
    results = []
    for result in _results(repo, config_file, spend, Interview({}, asks)):
        results.append(result)
        if not as_json:
            show(result, _PART_WIDTH)
    count = Counter(result.status for result in results)
    tally = ", ".join(f"{count[s]} {s}" for s in ("failed", "unknown", "ok", "off") if count[s])
    if as_json:
        report = {"ok": not count["failed"], "parts": list(map(asdict, results))}
        print(json.dumps(masked_values(report), indent=2))
    if count["failed"]:
        sys.stdout.flush()
        raise LanddeskError(f"{tally}.")
    if not as_json:
        print(f"{tally}.")


def _results(
    repo: str | None, config_file: str | None, spend: bool, interview: Interview
) -> Iterator[Result]:
    state, named = state_folder(), named_file(config_file)
    file, config, is_read = named or default_file(), Config(), True
    if named or file.exists():
        try:
            config = load(file)
            read = Result(
                "config", "ok", f"{file} lists {counted(len(config.projects), 'project')}."
            )
        except BadInput as error:
            read, is_read = from_error("config", error, "Correct the file."), False
    else:
        read = Result("config", "off", f"There is no {file}.", "To make it, run landdesk init.")
    if config.agents and not spend:
        spend = interview.confirm(_OFFER, False)
    yield read
    saved, held = _tokens(state)
    yield held
    chat_tokens = tokens.take_chat_tokens(saved)
    probes = machine.probes(config, state)
    if is_read and held.status != "failed":
        projects = _projects(config, repo)
        probes += (project.probe(one, publishes=bool(config.agents)) for one in projects)
        probes += chat.probes(projects, chat_tokens)
        probes += agents.probes(config, state, spend)
    else:
        detail = "Projects, chat and agents were not tried."
        mend = "token file" if is_read else "config"
        yield Result("the rest", "unknown", detail, f"Mend the {mend} first.")
    yield from side_by_side(probes)


def _tokens(state: Path) -> tuple[dict[str, str], Result]:
    file = tokens.token_file(state)
    try:
        saved = tokens.saved(state)
    except BadInput as error:
        return {}, from_error("tokens", error, "Correct the file.")
    if not saved:
        return {}, Result("tokens", "off", f"There are none in {file}.")
    detail = f"{file} is private, and holds {listed(list(saved), 10)}."
    if overruled := tokens.overruled(saved):
        detail += f" The environment's {listed(overruled, 10)} is used instead."
    tokens.adopt(state)
    return saved, Result("tokens", "ok", detail)


def _projects(config: Config, repo: str | None) -> list[Project]:
    """Those that `run` would watch."""
    if config.projects and not repo:
        return list(config.projects.values())
    try:
        repository = Repository(Path(repo or ".").expanduser())
    except GitError:
        return []  # Git's own line says why.
    except BadInput:
        if repo:
            raise
        return []
    return [config.project_of(repository.folders) or config.project_at(repository.main_folder)]
