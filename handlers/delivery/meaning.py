"""Which command an event asks for. In a finding's thread, plain words are a reply to it."""

from dataclasses import dataclass

from bot.errors import BadInput
from bot.judge.findings import number_in
from bot.judge.verdicts import verdict_in
from handlers.commands import registry, verdicts
from handlers.commands.declaration import Command
from handlers.commands.parsing import Arguments, Word, checked, split
from handlers.delivery.surface import Inbound

_ABOUT_A_FINDING = (verdicts.verdict.name, verdicts.accept.name)


@dataclass(frozen=True)
class Request:
    command: Command
    arguments: Arguments
    route: str
    is_remark: bool = False
    """Talk in a thread, which from somebody without the role needs no answer."""


def request_in(inbound: Inbound, finding: int | None) -> Request:
    """`finding` is the one whose thread this was written in."""
    if inbound.options:
        command = registry.named(inbound.text)
        return Request(command, checked(command, inbound.options), "command")
    words = split(inbound.text)
    if finding is None or inbound.kind != "message":
        return Request(*registry.parse(words), "button" if inbound.kind == "button" else "command")
    if command_here := _command_in_thread(inbound, words, f"F{finding}"):
        return command_here
    arguments = checked(verdicts.reply, {"id": f"F{finding}", "words": inbound.text or "(a file)"})
    addressed = inbound.mentioned or verdict_in(inbound.text)
    return Request(verdicts.reply, arguments, "reply", is_remark=not addressed)


def _command_in_thread(inbound: Inbound, words: list[Word], finding: str) -> Request | None:
    first = words[0].text.casefold() if words else ""
    has_id = len(words) > 1 and number_in(words[1].text) is not None
    if first in _ABOUT_A_FINDING and (has_id or inbound.mentioned):
        named = words if has_id else [words[0], Word(finding), *words[1:]]
        return Request(*registry.parse(named), "command")
    if first == "/land":
        return Request(*registry.parse(words), "command")
    if inbound.mentioned and registry.is_command(words):
        try:
            return Request(*registry.parse(words), "command")
        except BadInput:
            # "show me why this matters" is an answer; "show" alone is a slip.
            if len(words) < 3:
                raise
    return None
