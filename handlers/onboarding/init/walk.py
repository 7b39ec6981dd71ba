"""The steps of init in order, and the one moment at which it writes."""

import shlex
import signal
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from bot.config import tokens
from bot.config.editing import Edit
from bot.config.file import default_file, named_file, state_folder
from bot.desk.lookout import Lookout
from bot.errors import BadInput, LanddeskError
from bot.git.repository import Repository
from bot.journal import lock
from bot.journal.cache import Cache
from bot.journal.database import Journal
from bot.journal.events import Act, Actor
from bot.runner.runner import CannotStart, Runner
from bot.watches.standing import Standings
from bot.wording import listed
from handlers.onboarding.apps.app import App
from handlers.onboarding.doctor.machine import try_writing
from handlers.onboarding.doctor.project import checks
from handlers.onboarding.init.agents import set_up_agents
from handlers.onboarding.init.chat import set_up_chat
from handlers.onboarding.init.draft import Draft
from handlers.onboarding.init.first_desk import show_first_desk
from handlers.onboarding.init.keyring import Keyring
from handlers.onboarding.init.services import set_up_forge, set_up_sentry
from handlers.onboarding.init.watches import choose_watches
from handlers.onboarding.interview import Interview, Stopped, say


def init(
    repo: str | None, config_file: str | None, flags: Mapping[str, str | bool], user: str
) -> None:
    at_a_terminal = sys.stdin is not None and sys.stdin.isatty() and not flags["no-input"]
    interview, state = Interview(flags, at_a_terminal), state_folder()
    keyring = Keyring(interview, tokens.saved(state))
    tokens.adopt(state)
    edit = Edit((named_file(config_file) or default_file()).absolute())
    for place in (edit.file.resolve().parent, state):
        try_writing(place)
    with TemporaryDirectory(prefix="landdesk-") as scratch:
        # Earlier switches count. Otherwise nothing is made until every answer is in.
        folder = state if (state / "journal.db").exists() else Path(scratch)
        try:
            name = _name_project(edit, interview, repo)
            draft = Draft(name, edit, interview, keyring, Journal(folder), Cache(folder))
            base = _describe(draft, folder)
            set_up_forge(draft, base)
            say()
            app = set_up_chat(draft)
            say()
            set_up_agents(draft, user)
            say()
            set_up_sentry(draft)
            switches = choose_watches(draft)
            keyring.offer_to_save()
        except KeyboardInterrupt:
            raise Stopped from None

    act = Act(Actor(user, user, "shell", "command" if at_a_terminal else "scripted"))
    with _uninterrupted():
        journal = Journal(state)
        lookout = Lookout(draft.project, journal, Cache(state), patient=False)
        edit.save()
        if keyring.to_save:
            tokens.save(state, keyring.to_save)
        for watch, mode in switches.items():
            Standings(journal, lookout.id).switch(watch, mode, act, time.time())
    say(f"\nSaved {name} in {edit.file}.")
    if keyring.to_save:
        say(f"Saved {listed(list(keyring.to_save), 10)} in {tokens.token_file(state)}.")
    say()
    try:
        show_first_desk(lookout, edit.config(), act, app)
    except LanddeskError as error:
        text = f"The set-up is saved, but the first desk was not posted. {error}"
        raise LanddeskError(f"{text} Then run landdesk init again.") from None
    _say_what_is_next(app, edit.file if config_file else None, keyring, state)


def _name_project(edit: Edit, interview: Interview, repo: str | None) -> str:
    try:
        repository = Repository(Path(repo).expanduser() if repo else Path.cwd())
    except BadInput as problem:
        raise BadInput(f"{problem} Run landdesk init in one, or pass --repo PATH.") from None
    config = edit.config()
    if known := config.project_of(repository.folders):
        if interview.given("name") not in ("", known.name):
            raise BadInput(f"This repository is already {known.name} in {edit.file}.")
        return known.name

    usual = interview.given("name") or repository.main_folder.name
    for gone in (
        project for project in config.projects.values() if not Path(project.repo).exists()
    ):
        question = f"{gone.name} is no longer at {gone.repo}. Is this where it moved to?"
        if gone.name == usual or (
            not interview.given("name") and interview.confirm(question, False)
        ):
            edit.set(("projects", gone.name, "repo"), str(repository.main_folder))
            return gone.name
        if not interview.at_a_terminal and not interview.given("name"):
            raise BadInput(f"{question} If so, pass --name {gone.name}. If not, pass another name.")

    def unused(name: str) -> str:
        if name.casefold() in map(str.casefold, config.projects):
            raise BadInput(f"Another repository is called {name} in {edit.file}.")
        return name

    name = config.project_at(repository.main_folder).name
    if interview.given("name") or name.casefold() in map(str.casefold, config.projects):
        name = interview.ask("name", f"Another project is called {name}. This one's name", unused)
    edit.set(("projects", name, "repo"), str(repository.main_folder))
    return name


def _describe(draft: Draft, state: Path) -> str:
    """Returns the base."""
    lookout = draft.lookout()
    base = lookout.glance().base
    say(f"Project: {draft.name}, at {lookout.project.repo}. Work lands on {base}.")
    found = checks("", lookout.plan())
    say(f"Checks: {found.detail} {found.fix}".strip())
    try:
        say(f"Sandbox: {Runner(draft.edit.config().sandbox, state).containment()}")
    except CannotStart as why:
        say(f"Sandbox: none, so no agent or check will run yet. {why}")
    return base


@contextmanager
def _uninterrupted() -> Iterator[None]:
    stops = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    before = {stop: signal.signal(stop, lambda *_: None) for stop in stops}
    try:
        yield
    finally:
        for stop, handler in before.items():
            signal.signal(stop, handler)


def _say_what_is_next(app: App | None, file: Path | None, keyring: Keyring, state: Path) -> None:
    config = f" --config {shlex.quote(str(file))}" if file else ""
    has_chat = bool(tokens.take_chat_tokens(keyring.saved))
    run = "run --terminal" if has_chat and not app else "run"
    starts = "Starts the bot. Then type /land in the channel." if app else "Starts the chat."
    if lock.is_held(state):
        starts = "A bot is running with the old settings. Stop it first, or restart its service."
    steps = {run: starts, "doctor": "Tries every part."}
    steps |= {"service": "Prints a file that keeps the bot running."} if app else {}
    say("\nNext:")
    for command, does in steps.items():
        say(f"  landdesk {command + config:{len(config) + max(len(run), 7)}}  # {does}")
