"""One platform's tokens and app, and each project's channels and people there."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from bot.config.gaps import gaps
from bot.config.settings import Project, surface_of
from bot.config.tokens import CHAT_TOKENS, is_whole
from bot.errors import BadInput
from bot.wording import listed
from handlers.onboarding.apps.app import App, app_for
from handlers.onboarding.doctor.probe import Probe
from handlers.onboarding.results import Result, tried

_INIT = "Run landdesk init in the project's repository."


def probes(projects: Sequence[Project], tokens: Mapping[str, str]) -> Iterator[Probe]:
    with_tokens = [name for name, needs in CHAT_TOKENS.items() if tokens.keys() & needs]
    used = [n for n in CHAT_TOKENS if n in with_tokens or any(p.channels(n) for p in projects)]
    for platform in used:
        # Made here, since two threads that import the same libraries can deadlock.
        yield Probe(platform, partial(_examine, app_for(platform), projects, tokens), _INIT)
    if not used:
        detail = "There are no Slack or Discord tokens, so landdesk run chats in its terminal."
        yield Probe("chat", lambda: [Result("chat", "off", detail)], "")
    elif with_tokens:
        yield Probe("chat", partial(_gaps, projects, with_tokens), "")


def _gaps(projects: Sequence[Project], platforms: list[str]) -> Iterator[Result]:
    for project in projects:
        is_in_chat = any(map(project.channels, CHAT_TOKENS))
        found = list(gaps(project, platforms))
        for gap in found if is_in_chat else found[:1]:
            yield Result(f"{project.name} chat", "failed" if is_in_chat else "off", gap, _INIT)


def _examine(app: App, projects: Sequence[Project], tokens: Mapping[str, str]) -> Iterator[Result]:
    main, *others = CHAT_TOKENS[app.name]
    yield (first := tried(main, partial(_verify, app, main, tokens), _INIT))
    yield from (tried(name, partial(_verify, app, name, tokens), _INIT) for name in others)
    if first.status != "ok":
        detail = "Its settings, channels and people were not tried."
        yield Result(app.name, "unknown", detail, f"Mend {main} first.")
        return
    yield from app.settings()
    for project in projects:
        part, reached = f"{project.name} {app.name}", ""
        for channel in project.channels(app.name):
            result = tried(part, partial(_channel, app, channel), _INIT)
            if result.status == "ok":
                reached = channel
            elif channel not in result.detail:
                result = replace(result, detail=f"Channel {channel}: {result.detail}")
            yield result
        ids = [id for id in (*project.admins, *project.members) if surface_of(id) == app.name]
        if reached and (project.admins or project.members):
            yield tried(f"{part} people", partial(_people, app, ids, reached), _INIT)


def _verify(app: App, name: str, tokens: Mapping[str, str]) -> str:
    if name not in tokens:
        raise BadInput(f"It is not set. Run landdesk init --chat {app.name} to add it.")
    if not is_whole(tokens[name]):
        raise BadInput("It has a space or a character that no token has. Copy it again.")
    try:
        return app.verify(name, tokens[name])
    except BadInput as error:
        raise BadInput(f"{error} Then give it to landdesk init.") from None


def _channel(app: App, channel: str) -> str:
    return f"The bot can work in {app.try_channel(channel)}."


def _people(app: App, ids: Sequence[str], channel: str) -> str:
    if not ids:
        raise BadInput(f"Nobody on {app.name.title()} is a member or an admin")
    labels = {id: [one.label for one in app.people(id, channel) if one.id == id] for id in ids}
    if strangers := [id for id, found in labels.items() if not found]:
        raise BadInput(
            f"{app.name.title()} knows no person, group or role {listed(strangers, 10)}."
            " Take that out of `members` or `admins`, and add people by name with landdesk init."
        )
    return f"{listed([found[0] for found in labels.values()], 6)} may give verdicts."
