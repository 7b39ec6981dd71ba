"""Each agent's program and login, from inside the sandbox, and the keys of the two models."""

import asyncio
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from bot.agents import harnesses, trial
from bot.agents.lending import RENEW_WITHIN_SECONDS
from bot.agents.payer import Payer, payer_of
from bot.config.settings import Agent, Config, ModelSettings
from bot.runner.room import CannotStart
from bot.runner.runner import Runner
from handlers.onboarding.doctor.machine import empty_room, is_running
from handlers.onboarding.doctor.probe import SECONDS, Probe
from handlers.onboarding.results import Result

REQUEST_SECONDS = 180
_SPEND = "To find out, run landdesk doctor --spend"


def probes(config: Config, state: Path, spend: bool) -> Iterator[Probe]:
    if not config.agents:
        none = Result("agents", "off", "None is set up.", "To add one, run landdesk init.")
        yield Probe(none.part, lambda: [none], "")
    fix = "Run it in a terminal to see whether it works. List what it must read in `mounts`."
    for name, agent in config.agents.items():
        part = f"agent {name}"
        attempt = partial(_agent, part, agent, config, state, spend)
        yield Probe(part, attempt, fix, REQUEST_SECONDS if spend else SECONDS)
    for part, model in (("judge", config.judge), ("orchestrator", config.orchestrator)):
        if model.on:
            fix = f"Check {model.key_env}, and the model and url under [{part}]."
            yield Probe(part, partial(_model, part, model, fix), fix)


def _agent(part: str, agent: Agent, config: Config, state: Path, spend: bool) -> Iterator[Result]:
    harnesses.check(agent)
    payer, runner = payer_of(agent), Runner(config.sandbox, state)
    if payer.fix:
        yield Result(part, "failed", "It is not logged in.", payer.fix)
        return
    try:
        runner.containment()
    except CannotStart:
        yield Result(part, "unknown", "It cannot be tried with no sandbox.", "Mend that first.")
        return
    uses = payer.said or "no key or login of Landdesk's"
    where = "with no sandbox" if config.sandbox == "off" else "in the sandbox"
    with empty_room(config) as room:
        if not harnesses.program_of(agent).argv[0].startswith("/"):
            yield Result(part, "unknown", "Its program is in a repository.", "Try it on a task.")
        elif spend and _is_due_for_renewal(payer) and is_running(state):
            detail = "Its login must be renewed, and two renewals at once would log you out."
            yield Result(part, "unknown", detail, "Stop the bot, and try again.")
        elif spend:
            yield _judged(part, where, uses, asyncio.run(trial.send_one_line(runner, agent, room)))
        else:
            found = f"It is installed, and gets {uses}."
            if trial.can_be_asked(agent):
                asyncio.run(trial.start_offline(runner, agent, payer.login, room))
                found = f"It starts {where}, with {uses}."
            yield Result(part, "unknown", f"{found} Whether its model answers is untried.", _SPEND)


def _is_due_for_renewal(payer: Payer) -> bool:
    soon = time.time() + RENEW_WITHIN_SECONDS + REQUEST_SECONDS
    return payer.login is not None and payer.login.expiry(payer.login.read()) < soon


def _judged(part: str, where: str, uses: str, tried: trial.Trial) -> Result:
    ending = tried.ending
    if ending.kind in ("finished", "out-of-money"):
        cost = "is unpriced" if tried.dollars is None else f"cost ${tried.dollars:.2f}"
        return Result(part, "ok", f"It answered {where}, with {uses}. That {cost}.")
    if ending.kind == "plan-limit":
        detail = f"It has reached the limit of {uses}."
        return Result(part, "failed", detail, "Wait for that to lift, or name a key in `key_env`.")
    cause, _, fix = " ".join(ending.text.split()).rpartition(". ")
    if "exit status" in cause or not cause:  # What follows is the program's own output.
        cause, fix = f"{cause}. {fix}".strip(". "), "Run it in a terminal to see whether it works."
    return Result(part, "failed", f"{cause}.", fix)


def _model(part: str, settings: ModelSettings, fix: str) -> Iterator[Result]:
    from anthropic import APIConnectionError

    from bot.agents.claude import NotAnswered, try_key

    if settings.provider != "anthropic":
        detail = f"{settings.provider.title()} has no free request to try."
        yield Result(part, "unknown", detail, "Use it once, and see what it says.")
        return
    try:
        try_key(settings)
    except NotAnswered as error:
        is_down = isinstance(error.__cause__, APIConnectionError)
        yield Result(part, "unknown" if is_down else "failed", f"It cannot ask: {error}.", fix)
    else:
        yield Result(part, "ok", f"{settings.model} accepts the key in {settings.key_env}.")
