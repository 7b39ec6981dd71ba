"""The commands that only a shell has. Each imports what it needs when it runs, since the chat
libraries take longer to load than a view takes to answer."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from bot.errors import BadInput
from handlers.cli.invocation import Invocation
from handlers.commands.declaration import Command, Param
from handlers.commands.parsing import bind, option_in


@dataclass(frozen=True)
class OwnCommand(Command):
    run: Callable[[Invocation, dict[str, Any]], Any]
    """Prints for itself."""


def carry_out(command: OwnCommand, invocation: Invocation) -> None:
    words = invocation.words[1:]
    known = {param.name for param in command.params}
    for name, _ in filter(None, map(option_in, words)):
        if "token" in name and name not in known:
            raise BadInput(
                "A token is never an option, since other users can read those. Put it in its"
                " variable, such as SLACK_BOT_TOKEN, or paste it when landdesk init asks."
            )
    command.run(invocation, bind(replace(command, name=f"landdesk {command.name}"), words))


def _init(invocation: Invocation, given: dict[str, Any]) -> None:
    from handlers.cli.setup import user_name
    from handlers.onboarding.init.walk import init

    if invocation.json:
        raise BadInput("init has no --json. landdesk doctor --json reports on what it set up.")
    init(invocation.repo, invocation.config, given, user_name())


def _doctor(invocation: Invocation, given: dict[str, Any]) -> None:
    from handlers.onboarding.doctor.visit import doctor

    doctor(invocation.repo, invocation.config, given["spend"], invocation.json)


def _run(invocation: Invocation, given: dict[str, Any]) -> None:
    from handlers.cli.run import run_bot

    run_bot(invocation, given["terminal"])


def _service(invocation: Invocation, given: dict[str, Any]) -> None:
    from handlers.onboarding.service.files import print_service

    print_service(given["manager"], invocation.repo, invocation.config)


def _demo(invocation: Invocation, _: object) -> None:
    from handlers.cli.demo import run_demo

    run_demo(invocation)


_INIT = (
    Param("chat", "Where the bot talks", "option", choices=("slack", "discord", "terminal")),
    Param("channel", "The project's channel, by name or id", "option"),
    Param("public", "Whether outsiders can read that channel", "option", choices=("yes", "no")),
    Param("members-channel", "Gets what a public channel may not show, or none", "option"),
    Param("admins", "People, groups or roles, by name or id, with commas between", "option"),
    Param("members", "Likewise, or none", "option"),
    Param("agents", "Those of the agents found that members may start. Default: none", "option"),
    Param("watches", "The watches that tell, or none. Default: all that can work", "option"),
    Param("watch-agents", "The watches that also start agents. Default: none", "option"),
    Param("name", "The project's name. Default: its folder's", "option"),
    Param("forge", "For your own server: github, gitlab, gitea, forgejo or none", "option"),
    Param("forge-url", "Its web address, if the remote does not give it", "option"),
    Param("sentry", "A Sentry project to watch, as ORGANIZATION/PROJECT", "option"),
    Param("save-tokens", "Copy the environment's tokens to the private file", "flag"),
    Param("no-input", "Ask nothing, as when there is no terminal", "flag"),
)
_SPEND = Param("spend", "Send each agent one line, to prove its login. At most $0.50 each", "flag")
_TERMINAL = Param("terminal", "Chat here even though there are tokens", "flag")
_MANAGER = Param("manager", "Default: this system's", "word", choices=("systemd", "launchd"))

OWN_COMMANDS = {
    command.name: command
    for command in (
        OwnCommand("init", "Set up this repository: its chat, agents and watches", _INIT, _init),
        OwnCommand("doctor", "Try every part, and say how to mend what fails", (_SPEND,), _doctor),
        OwnCommand(
            "run",
            "Start the bot: in Slack and Discord if it has their tokens, else in this terminal",
            (_TERMINAL,),
            _run,
        ),
        OwnCommand("service", "Print a systemd unit or a launchd file", (_MANAGER,), _service),
        OwnCommand(
            "demo",
            "Watch scripted agents take a sample repository through the real pipeline",
            (),
            _demo,
        ),
    )
}
