"""Connects Slack or Discord: the tokens, the channel, and who may do what."""

from functools import partial

from bot.config.settings import TERMINAL, surface_of
from bot.config.tokens import CHAT_TOKENS
from bot.errors import BadInput, suggestion
from bot.wording import listed
from handlers.onboarding.apps.app import App, Named, app_for
from handlers.onboarding.init.draft import Draft
from handlers.onboarding.init.picking import bare, pick
from handlers.onboarding.interview import Interview, names_in, say, yes_or_no
from handlers.onboarding.results import show

_PLACES = (*CHAT_TOKENS, TERMINAL)
_CHAT_FLAGS = ("channel", "public", "members-channel", "admins", "members")
_PUBLIC = (
    "A channel that people outside your team can read gets only pushed work, and no security"
    " findings.\nIs it public in that sense (yes or no)?"
)
_ROLES = {
    "admins": "Admins, who approve parked work and switch watches (names, with commas)",
    "members": "Members, who give verdicts and start agents (people, groups or roles)",
}


def set_up_chat(draft: Draft) -> App | None:
    """None for the terminal."""
    interview = draft.interview
    current = next((name for name in CHAT_TOKENS if draft.project.channels(name)), "")
    question = "Where should the bot talk: slack, discord or terminal?"
    if (platform := interview.ask("chat", question, _place, current)) == TERMINAL:
        if unused := next(filter(interview.given, _CHAT_FLAGS), ""):
            raise BadInput(f"--{unused} goes with --chat slack or --chat discord.")
        return None
    app = app_for(platform)
    for name in CHAT_TOKENS[platform]:
        draft.keyring.obtain(name, partial(app.verify, name), app.instructions(name))
    _have_settings_mended(app, interview)
    channel = _ask_channels(app, draft)
    for role, question in _ROLES.items():
        ids = [id for id in getattr(draft.project, role) if surface_of(id) == platform]
        read = partial(_people, app, channel, role == "admins" and not ids)
        question += f", besides the {len(ids)} listed" * bool(ids)
        people = interview.ask(role, question, read, "none" if ids or role == "members" else "")
        if new := {one.id: one.label for one in people if one.id not in ids}:
            say(f"{role.title()}: {listed(list(new.values()), 20)}")
            draft.edit.extend((*draft.table, role), new)
    return app


def _place(typed: str) -> str:
    if not (meant := [place for place in _PLACES if place.startswith(typed.casefold())]):
        raise BadInput(f"Say slack, discord or terminal.{suggestion(typed, _PLACES)}")
    return meant[0]


def _have_settings_mended(app: App, interview: Interview) -> None:
    while failures := [result for result in app.settings() if result.status == "failed"]:
        if not interview.at_a_terminal:
            raise BadInput(" ".join(f"{one.detail} {one.fix}" for one in failures))
        for failure in failures:
            show(failure)
        interview.line("Press Enter once that is done")


def _ask_channels(app: App, draft: Draft) -> str:
    interview, project, key = draft.interview, draft.project, f"{app.name}_channel"
    joined = app.channels()
    while interview.at_a_terminal and not interview.given("channel"):
        if joined:
            say(f"The bot is in {listed([one.label for one in joined], 20)}.")
        say(f"Not listed? {app.invitation()}" if joined else app.invitation())
        if joined:
            break
        interview.line("Press Enter once that is done")
        joined = app.channels()

    def current(key: str) -> str:
        id: str = getattr(project, key)
        same = [one.label for one in joined if one.id == id]
        return same[0] if same and [one.label for one in joined].count(same[0]) == 1 else id

    only = joined[0].label if len(joined) == 1 and interview.at_a_terminal else ""
    question = f"Channel for {draft.name}"
    channel = interview.ask("channel", question, partial(_channel, app), current(key) or only)
    draft.set(key, channel)

    # What was said of one channel does not hold for another, and a wrong "no" would leak.
    known = "yes" if project.public else "no" if channel == getattr(project, key) else ""
    public = interview.ask("public", _PUBLIC, yes_or_no, known)
    others = [name for name in CHAT_TOKENS if name != app.name and project.channels(name)]
    if others and project.public and not public:
        say(f"It is treated as public all the same, since the {others[0].title()} channel is.")
        public = True
    draft.set("public", public)

    def private(typed: str) -> str:
        if (found := _channel(app, typed) if names_in(typed) else "") == channel:
            raise BadInput("That is the public one. Name a channel that only members can read.")
        return found

    if public or interview.given("members-channel"):
        key, question = f"{app.name}_members_channel", "A members' channel for the rest"
        found = interview.ask("members-channel", question, private, current(key) or "none")
        if found or getattr(project, key):
            draft.set(key, found)
        if public and not found:
            say("With none, watches and security findings are not posted, and doctor will say so.")
    return channel


def _channel(app: App, typed: str) -> str:
    """Lists them again, since the bot may just have been invited."""
    try:
        channel = pick(typed, app.channels(), "channel").id
    except BadInput as problem:
        raise BadInput(
            f"{problem} Only those with the bot in, and not archived, count. {app.invitation()}"
        ) from None
    app.try_channel(channel)
    return channel


def _people(app: App, channel: str, needs_one: bool, typed: str) -> list[Named]:
    if needs_one and not names_in(typed):
        raise BadInput("Name at least one, such as yourself.")
    what = "person, group or role"
    return [pick(name, app.people(bare(name), channel), what) for name in names_in(typed)]
