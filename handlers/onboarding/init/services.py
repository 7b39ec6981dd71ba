"""The project's forge and its Sentry, and their tokens."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from bot.errors import BadInput, LanddeskError, suggestion
from bot.forges.locate import Location, NoForge
from bot.web import WebError
from bot.work.remotes import remote_urls
from handlers.onboarding.doctor import forge
from handlers.onboarding.doctor.project import try_sentry
from handlers.onboarding.init.draft import Draft
from handlers.onboarding.interview import say

_KINDS = ("github", "gitlab", "gitea", "forgejo", "none")
_SENTRY_TOKEN = "In Sentry, under User settings, make a personal token with the scope event:read."


def set_up_forge(draft: Draft, base: str) -> None:
    if not (location := _locate(draft)):
        say("Forge: none, so the desk shows no pull requests and no CI.")
        return
    say(f"Forge: {location.path} at {location.web}")
    name = next(filter(os.environ.get, location.token_envs), location.token_envs[0])
    verify = partial(_with_variable, name, lambda: forge.read(draft.lookout(), base))
    advice = f"A token puts pull requests and CI on the desk. {forge.token_advice(location)}"
    try:
        has_token = draft.keyring.obtain(name, verify, advice, optional=True)
    except WebError as error:
        raise LanddeskError(
            f"{error} Nothing was saved. Try again, or pass --forge none."
        ) from None
    if not has_token:
        say(f"Without {name}, the desk shows branches only.")


def set_up_sentry(draft: Draft) -> None:
    def read(typed: str) -> bool:
        if typed.casefold() == "none":
            return False
        if not (names := re.fullmatch(r"([\w.-]+)\s*/\s*([\w.-]+)", typed)):
            raise BadInput("Give the two names in its address, such as acme/shop, or none.")
        draft.set("watches.sentry.organization", names[1])
        draft.set("watches.sentry.project", names[2])
        return True

    now = draft.project.watches.sentry
    default = f"{now.organization}/{now.project}" if now.organization and now.project else "none"
    if draft.interview.ask("sentry", "Sentry project, as ORGANIZATION/PROJECT", read, default):
        verify = partial(_with_variable, now.token_env, lambda: try_sentry(draft.lookout()))
        draft.keyring.obtain(now.token_env, verify, _SENTRY_TOKEN, optional=True)


def _locate(draft: Draft) -> Location | None:
    interview = draft.interview
    if url := interview.given("forge-url"):
        draft.set("forge.url", url)
    is_unknown = not (draft.project.forge.kind or _location(draft))
    if interview.given("forge") or (is_unknown and _has_a_server(draft)):
        question = f"Which forge is the remote on: {', '.join(_KINDS)}?"
        kind = interview.ask("forge", question, _kind, "none")
        # Merely passing over the question turns nothing off, so it is asked again next time.
        if kind != "none" or interview.given("forge"):
            draft.set("forge.kind", kind)
    if (found := _location(draft)) or draft.project.forge.kind in ("", "none"):
        return found

    def read(typed: str) -> Location:
        draft.set("forge.url", typed if "://" in typed else f"https://{typed}")
        try:
            return draft.lookout().hosting.location()
        except NoForge as why:
            raise BadInput(str(why)) from None

    return interview.ask("forge-url", "The forge's web address", read)


def _location(draft: Draft) -> Location | None:
    with suppress(NoForge):
        return draft.lookout().hosting.location()
    return None


def _has_a_server(draft: Draft) -> bool:
    urls = remote_urls(draft.project, draft.lookout().repository.settings())
    return bool(re.match(r"(?!file:)[^/]+:", next(iter(urls.values()), "")))


def _kind(typed: str) -> str:
    if typed.casefold() not in _KINDS:
        raise BadInput(f"Say one of {', '.join(_KINDS)}.{suggestion(typed, _KINDS)}")
    return typed.casefold()


def _with_variable(name: str, attempt: Callable[[], str], token: str) -> str:
    """Clients read their token from the environment. One that fails is not left there."""
    os.environ[name] = token
    try:
        return attempt()
    except BaseException:
        del os.environ[name]
        raise
