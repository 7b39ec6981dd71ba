"""Every command, and the one way that any of them is run."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module

from bot.config.settings import Config
from bot.desk.mutes import Mutes
from bot.errors import BadInput, suggestion
from bot.judge.findings import Findings
from bot.tasks.store import Tasks
from bot.wording import clipped
from handlers.cards.card import Card, Span, dim, item, line
from handlers.commands.caller import Caller
from handlers.commands.declaration import Answer, Command, Param, Role, command
from handlers.commands.parsing import Arguments, Word, bind, option_in

_FAMILIES = {
    "desk": "desk forecast",
    "review": "show diff",
    "judging": "judge",
    "findings": "findings",
    "evals": "evals",
    "verdicts": "verdict accept reply",
    "starting": "start",
    "fixing": "fix",
    "racing": "race pick",
    "steering": "tell stop retry finish drop after extend",
    "task_views": "queue efforts log spend",
    "checks": "checks check",
    "errands": "publish refresh",
    "parked": "parked approve decline",
    "watches": "watches watch dismiss schedule",
    "packages": "deps",
    "replaying": "replay replays",
    "status": "status",
    "events": "events",
    "mutes": "mute unmute mutes",
    "confirming": "confirm",
    "registry": "help",
}
NAMES = {name: module for module, names in _FAMILIES.items() for name in names.split()}
"""Each command's module, in the order of help. A shell loads only the one that it runs."""
_IN_A_SHELL = ("init", "doctor", "service")


@dataclass(frozen=True)
class Services:
    config: Config
    findings: Findings
    mutes: Mutes
    tasks: Tasks


@command("help", "What you can say", Param("topic", "A command", "word"))
def explain(topic: str) -> Answer:
    if topic:
        one = named(topic)
        arguments = (item(Span(p.usage, "code", width=20), f"  {p.help}") for p in one.params)
        needs = [line(dim(f"For {one.role.name.lower()}s."))] * (one.role > Role.READER)
        card = Card(one.usage, (line(f"{one.help}."), *arguments, *needs))
    else:
        usages = {c.short_usage: c.help for c in every_command()}
        width = max(map(len, usages))
        lines = (
            item(Span(usage, "code", width=width), f"  {does}") for usage, does in usages.items()
        )
        card = Card("Commands", (*lines, line(dim("help COMMAND lists all its options."))))
    return Answer(
        card, {"commands": [c.usage for c in ([named(topic)] if topic else every_command())]}
    )


def every_command() -> list[Command]:
    return list(map(named, NAMES))


def named(typed: str, also: Sequence[str] = ()) -> Command:
    if (name := _command_word(typed)) not in NAMES:
        if name in _IN_A_SHELL:
            raise BadInput(f"That works only in a shell on the bot's machine: landdesk {name}")
        near = suggestion(typed, [*NAMES, *also]) or " Try help."
        raise BadInput(f"{clipped(typed, 60)} is not a command.{near}")
    family = vars(import_module(f"handlers.commands.{NAMES[name]}")).values()
    return next(one for one in family if isinstance(one, Command) and one.name == name)


def is_command(words: Sequence[Word]) -> bool:
    return not words or _command_word(words[0].text) in (*NAMES, "land")


def parse(words: Sequence[Word], also: Sequence[str] = ()) -> tuple[Command, Arguments]:
    """With no command named, it is the desk."""
    if words and _command_word(words[0].text) in ("land", "landdesk"):
        words = words[1:]
    if [word for word in words[:2] if (option_in(word) or "")[:1] in (("help",), ("h",))]:
        return explain, {"topic": "" if option_in(words[0]) else words[0].text}
    if not words or option_in(words[0]) or words[0].text.casefold() == "mine":
        return named("desk"), bind(named("desk"), words)
    if words[2:] and words[-1].text.endswith("?") and not is_command(words):
        raise BadInput("That is not a command, and questions need the orchestrator. Try help.")
    found = named(words[0].text, also)
    return found, bind(found, words[1:])


def run(declared: Command, arguments: Arguments, caller: Caller, services: Services) -> Answer:
    if declared is not explain:
        if project := arguments.get("project"):
            caller = caller.within(str(project))
        caller = caller.acting_as(declared.role)
    offered = {**arguments, **vars(services), "services": services, "caller": caller}
    code = declared.run.__code__
    return declared.run(*(offered[name] for name in code.co_varnames[: code.co_argcount]))


def _command_word(typed: str) -> str:
    return typed.casefold().lstrip("/").rstrip(".,:!?")
