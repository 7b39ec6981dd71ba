"""Finds and reads the configuration file, with errors that name the key."""

import os
import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import fields, is_dataclass, replace
from datetime import datetime
from pathlib import Path
from types import UnionType
from typing import Any, TypeVar, get_args

from bot import cron
from bot.config.settings import Config, Inherited, Person, Project, surface_of
from bot.config.text import read_text
from bot.errors import BadInput, suggestion
from bot.judge.questions import QUESTIONS

_CAPS = ("max_agents", "max_checks")

Table = TypeVar("Table", bound=Inherited)

_USE_SLASHES = "In double quotes a backslash starts an escape, so write paths with /."


def state_folder() -> Path:
    if home := os.environ.get("LANDDESK_HOME"):
        return Path(home).expanduser().absolute()
    from platformdirs import user_state_path

    return user_state_path("landdesk")


def default_file() -> Path:
    if os.environ.get("LANDDESK_HOME"):
        return state_folder() / "config.toml"
    from platformdirs import user_config_path

    return user_config_path("landdesk") / "config.toml"


def named_file(given: str | None) -> Path | None:
    """The one that --config or the environment names."""
    named = given or os.environ.get("LANDDESK_CONFIG")
    return Path(named).expanduser() if named else None


def load(file: Path) -> Config:
    return interpret(read_text(file), file)


def interpret(text: str, file: Path) -> Config:
    written = _parse(text, file)
    _spell_out(written)
    try:
        for name, project in _validated(written).projects.items():
            if project.name not in ("", name):
                raise BadInput(f"projects.{name}.name is not a setting. Rename the table instead.")
        config = _validated(_with_inheritance(written))
        config = _with_chat_ids(config, config.people)
        projects = {
            name: replace(
                _with_chat_ids(project, config.people),
                name=name,
                repo=_located(project.repo, file),
                judged=config.judge.on and project.judged is not False,
            )
            for name, project in config.projects.items()
        }
        _check_values("", config)
        _check_projects(projects)
        for key, model in (("judge.", config.judge), ("orchestrator.", config.orchestrator)):
            _check_address(key, model.url)
            if model.dollars <= 0:
                raise BadInput(f"{key}dollars should be above 0.")
            if not (model.model and model.key_env):
                raise BadInput(f"{key}model and {key}key_env cannot be empty.")
        _check_agent("", config.agent, config.agents)
        for name, project in projects.items():
            _check_agent(f"projects.{name}.", project.agent, config.agents)
            _check_watches(f"projects.{name}.", project, config.agents)
            _check_questions(f"projects.{name}.questions.", project)
    except BadInput as problem:
        raise BadInput(f"{file}: {problem}") from None
    return replace(config, projects=projects)


def _located(repo: str, file: Path) -> str:
    if re.search(r"[\0-\x1f]", repo):
        raise BadInput(f"repo = {repo!r} holds an escape. {_USE_SLASHES}")
    if re.match(r"[A-Za-z]:[\\/]", repo):
        raise BadInput(f"{repo} is a Windows path. Give this machine's, as in /mnt/c/code/shop.")
    repo = repo.replace("\\", "/")
    return repo and os.path.realpath(file.parent / os.path.expanduser(repo))  # noqa: PTH111


def _with_chat_ids(settings: Table, people: Mapping[str, Person]) -> Table:
    members = _chat_ids("members", settings.members, people)
    return replace(settings, members=members, admins=_chat_ids("admins", settings.admins, people))


def _chat_ids(key: str, listed: tuple[str, ...], people: Mapping[str, Person]) -> tuple[str, ...]:
    ids: list[str] = []
    for entry in listed:
        if entry in people:
            ids += filter(None, (people[entry].slack, people[entry].discord))
        elif surface_of(entry):
            ids.append(entry)
        else:
            raise BadInput(
                f'{key} lists "{entry}", which is not a Slack or Discord id or a name under'
                f" [people].{suggestion(entry, people)}"
            )
    return tuple(ids)


def _parse(text: str, file: Path) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(text.replace("\r\n", "\n").replace("\r", "\n"))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        hint = " It has no-break spaces, as text from a web page does." * ("\u00a0" in text)
        hint += f" {_USE_SLASHES}" * bool(re.search(r"hex value|Unescaped '\\'", str(error)))
        raise BadInput(f"{file} is not valid TOML: {error}.{hint}") from None


def _spell_out(written: dict[str, Any]) -> None:
    """A bare value is short for a table. What has the wrong shape is left for validation."""
    with suppress(AttributeError):
        for project in written.get("projects", {}).values():
            for name, check in project.get("checks", {}).items():
                if isinstance(check, str):
                    project["checks"][name] = {"command": check}
            for name, question in project.get("questions", {}).items():
                if isinstance(question, str | bool):
                    key = "asks" if isinstance(question, str) else "on"
                    project["questions"][name] = {key: question}


def _with_inheritance(written: dict[str, Any]) -> dict[str, Any]:
    shared = {key.name: written[key.name] for key in fields(Inherited) if key.name in written}

    def completed(own: dict[str, Any]) -> dict[str, Any]:
        roles = {role: shared.get(role, []) + own.get(role, []) for role in ("members", "admins")}
        notices = shared.get("notices", {}) | own.get("notices", {})
        return shared | own | roles | {"notices": notices}

    projects = written.get("projects", {})
    return written | {"projects": {name: completed(own) for name, own in projects.items()}}


def _validated(written: dict[str, Any]) -> Config:
    from pydantic import TypeAdapter, ValidationError

    try:
        return TypeAdapter(Config).validate_python(written)
    except ValidationError as invalid:
        raise BadInput(" ".join(_explained(error) for error in invalid.errors()[:5])) from None


def _explained(error: Mapping[str, Any]) -> str:
    place = [str(step) for step in error["loc"]]
    key = ".".join(place)
    if error["type"] == "unexpected_keyword_argument":
        if "token" in place[-1].casefold():
            return f"{key} is not a setting. Tokens come from the environment or landdesk init."
        meant = "on" if place[-1].startswith("enable") else place[-1]
        return f"{key} is not a setting.{suggestion(meant, _keys_at(place[:-1]))}"
    wanted = {
        "missing": "is missing",
        "tuple_type": 'should be a list, such as ["a", "b"]',
        "dataclass_type": "should be a table",
        "dict_type": "should be a table",
    }
    return f"{key} {wanted.get(error['type'], error['msg'].removeprefix('Input '))}."


def _keys_at(place: list[str]) -> list[str]:
    table: Any = Config
    for step in place:
        table = get_args(table)[0] if isinstance(table, UnionType) else table
        is_table = is_dataclass(table)
        table = {f.name: f.type for f in fields(table)}[step] if is_table else get_args(table)[1]
    return [key.name for key in fields(table)]


def _check_values(prefix: str, settings: Inherited) -> None:
    for key, least in (("settle_seconds", 0), ("look_seconds", 0.1), ("fetch_seconds", 0)):
        if not least <= getattr(settings, key) <= 86400:
            raise BadInput(f"{prefix}{key} should be between {least} and 86400.")
    for key in ("task_dollars", "task_minutes", "check_minutes", "daily_dollars", *_CAPS):
        if (value := getattr(settings, key, None)) is not None and value <= 0:
            raise BadInput(f"{prefix}{key} should be above 0.")
    try:
        if settings.timezone:
            datetime.now(settings.zone)
    except (KeyError, ValueError, OSError):
        from zoneinfo import available_timezones

        near = suggestion(settings.timezone, available_timezones())
        raise BadInput(f"{prefix}timezone is not a zone such as Europe/Berlin.{near}") from None
    for key in ("digest", "weekly"):
        if getattr(settings, key) != "off":
            cron.check(getattr(settings, key), f'{prefix}{key} should be "off" or')


def _check_watches(prefix: str, project: Project, agents: Collection[str]) -> None:
    for name, watch in vars(project.watches).items():
        key = f"{prefix}watches.{name}."
        if watch.schedule:
            cron.check(watch.schedule, f"{key}schedule should be")
        _check_agent(key, watch.agent, agents)
        _check_address(key, getattr(watch, "url", ""))
    _check_address(f"{prefix}forge.", project.forge.url)
    circles = project.watches.circles
    if circles.repeats < 2 or circles.silent_minutes <= 0:
        raise BadInput(f"{prefix}watches.circles needs repeats above 1 and silent_minutes above 0.")


def _check_questions(prefix: str, project: Project) -> None:
    for name, question in project.questions.items():
        if name not in QUESTIONS and not question.asks:
            near = suggestion(name, QUESTIONS) or ' To add one, give its words: "Does it …?"'
            raise BadInput(f"{prefix}{name} is not a question.{near}")
        if question.asks and " " not in question.asks:
            raise BadInput(
                f"{prefix}{name} should be a question in words, or false with no quotes."
            )
        if not re.fullmatch(r"[a-z][a-z0-9-]{0,39}", name) or len(question.asks) > 1000:
            raise BadInput(
                f"{prefix}{name} needs a name like raw-money, and under 1,000 characters."
            )


def _check_agent(prefix: str, agent: str, agents: Collection[str]) -> None:
    if agent and agent not in agents:
        near = suggestion(agent, agents)
        raise BadInput(f'{prefix}agent is "{agent}", which is not under [agents].{near}')


def _check_address(prefix: str, url: str) -> None:
    if url and not re.fullmatch(r"https?://[\w.:\[\]-]+(/\S*)?", url):
        raise BadInput(f"{prefix}url should be an address such as https://host, with no login.")


def _check_projects(projects: Mapping[str, Project]) -> None:
    by_repo: dict[str, str] = {}
    for name, project in projects.items():
        prefix = f"projects.{name}."
        _check_values(prefix, project)
        if not project.repo:
            raise BadInput(f"{prefix}repo is empty.")
        if (first := by_repo.setdefault(project.repo, name)) != name:
            raise BadInput(f"{prefix}repo is already the repository of projects.{first}.")
        for surface, example in (("slack", "C0123456"), ("discord", "1234567890")):
            for key in (f"{surface}_channel", f"{surface}_members_channel"):
                if getattr(project, key) and surface_of(getattr(project, key)) != surface:
                    raise BadInput(f"{prefix}{key} should be a channel id such as {example}.")
