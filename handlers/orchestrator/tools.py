"""The declared commands as a model's tools, and its calls as arguments."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from bot.errors import BadInput
from bot.secrets import mask
from handlers.commands import registry
from handlers.commands.confirming import confirm
from handlers.commands.declaration import Command, Param
from handlers.commands.parsing import Arguments, checked
from handlers.commands.starting import start
from handlers.commands.verdicts import verdict

Json = dict[str, Any]

LOOKS = frozenset(
    """desk forecast show diff findings queue efforts log spend checks parked watches deps status
    mutes evals help""".split()  # noqa: SIM905
)
"""These change nothing, spend nothing and run no code. Any other command is only suggested."""

START_EFFORT, GIVE_VERDICT = "start_effort", "give_verdict"

_OWN_WORDING = {
    "words": {"required": True, "help": "What to do here. Its agent sees nothing else"},
    "project": {"required": True, "help": "The project to work in"},
    "after": {"help": "What it waits for, with commas: #1 for this list's first, or a task's name"},
}
EFFORT_STEP = replace(
    start,
    params=tuple(
        replace(param, **_OWN_WORDING.get(param.name, {}))  # type: ignore[arg-type]
        for param in start.params
        if param.name not in ("effort", "projects", "template", "wait")
    ),
)


def offered() -> dict[str, Command]:
    """Never confirm: a suggestion to confirm another would hide what it runs."""
    return {one.name: one for one in registry.every_command() if one is not confirm}


def definitions(gives_verdicts: bool) -> list[Json]:
    """The same for everybody, so that one cache serves them all."""
    tools = [_tool(one.name, _purpose(one), _schema(one.params)) for one in offered().values()]
    effort = _schema([Param("name", "A few words that name the whole", "word", required=True)])
    effort["properties"]["tasks"] = {"type": "array", "items": _schema(EFFORT_STEP.params)}
    effort["required"].append("tasks")
    purpose = "Suggest several tasks as one effort, each with its own words, under one button."
    tools.append(_tool(START_EFFORT, purpose, effort))
    if gives_verdicts:
        purpose = (
            "Give a verdict of your own, at once. Only when the request asks you to decide that"
            " finding, and you have read its code. To recommend one, use verdict."
        )
        tools.append(_tool(GIVE_VERDICT, purpose, _schema(verdict.params)))
    return tools


def arguments_in(declared: Command, given: object) -> Arguments:
    """Each value is masked and on one line, with nothing in it that a person could not see."""
    if not isinstance(given, dict):
        raise BadInput(f"{declared.name} takes an object.")
    params = {param.name: param for param in declared.params}
    arguments: Arguments = {}
    for name, value in given.items():
        if name not in params:
            raise BadInput(f"{declared.name} takes no {name}.")
        is_flag = params[name].kind == "flag"
        if value is None:
            continue
        if isinstance(value, dict | list) or isinstance(value, bool) != is_flag:
            raise BadInput(f"{name} must be {'true or false' if is_flag else 'a string'}.")
        arguments[name] = value if is_flag else " ".join(mask(str(value)).split())
        if not str(arguments[name]).isprintable():
            raise BadInput(f"{name} holds a character that cannot be shown.")
    return checked(declared, arguments)


def _purpose(declared: Command) -> str:
    effect = "Runs at once" if declared.name in LOOKS else "Only suggested, for a person to confirm"
    return f"{declared.help}. For {declared.role.name.lower()}s. {effect}."


def _tool(name: str, purpose: str, schema: Json) -> Json:
    return {"name": name, "description": purpose, "input_schema": schema}


def _schema(params: Iterable[Param]) -> Json:
    schema: Json = {"type": "object", "properties": {}, "required": []}
    for param in params:
        kind = "boolean" if param.kind == "flag" else "string"
        choices = {"enum": list(param.choices)} if param.choices else {}
        schema["properties"][param.name] = {"type": kind, "description": param.help, **choices}
        schema["required"] += [param.name] * param.required
    return schema
