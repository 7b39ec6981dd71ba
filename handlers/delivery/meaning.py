"""Which command an event asks for. In a finding's or task's thread, plain words are a reply."""

import re
from dataclasses import dataclass

from bot.config.settings import TERMINAL
from bot.errors import BadInput
from bot.judge.findings import number_in
from bot.judge.verdicts import REACTION, reason_in, verdict_in
from bot.tasks.parked import Proposal
from bot.tasks.races import Race
from handlers.cards.card import NOT_REAL, REAL
from handlers.cards.races import NUMBERS
from handlers.commands import parked, racing, registry, steering, verdicts
from handlers.commands.declaration import Command
from handlers.commands.parsing import Arguments, Word, checked, split
from handlers.delivery.surface import Inbound
from handlers.orchestrator.plain_words import is_plain, is_question, is_sentence

_ABOUT_A_FINDING = (verdicts.verdict.name, verdicts.accept.name)
_ABOUT_A_TASK = (
    "stop",
    "retry",
    "finish",
    "drop",
    "extend",
    "log",
    "show",
    "diff",
    "check",
    "publish",
)
_LAND = Word("/land")
_APPROVAL = re.compile(r"[*_`]*approved?[*_`.!]*", re.IGNORECASE)
_REFUSAL = re.compile(r"[*_`]*declined?\b[*_`\s.,:;!–—-]*(?P<why>[^?]*)", re.IGNORECASE)
_OTHER_PROPOSAL = re.compile(r"P\d+\b", re.IGNORECASE)


@dataclass(frozen=True)
class Request:
    command: Command
    arguments: Arguments
    route: str
    is_remark: bool = False
    """Talk in a thread, which from somebody without the role needs no answer."""
    may_be_plain: bool = False
    """If it turns out to name nothing, it was plain words."""


@dataclass(frozen=True)
class PlainWords:
    """For the orchestrator."""

    otherwise: Request | None = None
    """What they mean where it is off, or from a reader."""
    problem: str = ""
    """What is wrong with them as a command, if they begin as one."""


@dataclass(frozen=True)
class Thread:
    """Whose thread something was written in."""

    finding: int | None = None
    task: str = ""
    proposal: Proposal | None = None
    race: Race | None = None

    @property
    def reactions(self) -> tuple[str, ...]:
        """Those that mean something on its first message."""
        if self.race:
            return NUMBERS[: len(self.race.entrants)]
        return (REAL, NOT_REAL) if self.finding or self.proposal else ()

    @property
    def subject(self) -> str:
        if self.race:
            return f"race {self.race.id}"
        if self.proposal:
            return f"proposal {self.proposal.id}"
        return f"task {self.task}" if self.task else f"finding F{self.finding}" * bool(self.finding)


def request_in(inbound: Inbound, thread: Thread) -> Request | PlainWords | None:
    """None for talk that is not meant for the bot."""
    if thread.proposal and inbound.kind in ("reaction", "unreaction", "message"):
        return _about_a_proposal(inbound, thread.proposal)
    if thread.race and inbound.kind in ("reaction", "unreaction", "message"):
        return _about_a_race(inbound, thread.race)
    if inbound.options:
        command = registry.named(inbound.text)
        return Request(command, checked(command, inbound.options), "command")
    words = split(inbound.text)
    if inbound.surface == TERMINAL or (inbound.kind == "message" and thread == Thread()):
        return _command_or_plain(words)
    if inbound.kind != "message":
        return Request(*registry.parse(words), "button" if inbound.kind == "button" else "command")
    command_here = _command_in_thread(inbound, _with_subject(inbound, words, thread))
    request = command_here or _reply(inbound, thread)
    # A verdict's reason may end in a question mark. "accept this one?" decides nothing.
    asks = inbound.mentioned and is_question(words) and not verdict_in(inbound.text)
    return PlainWords(request) if asks and request.command.records else request


def _command_or_plain(words: list[Word]) -> Request | PlainWords:
    if not is_plain(words):
        return Request(*registry.parse(words), "command", may_be_plain=is_sentence(words))
    try:
        registry.parse(words)
    except BadInput as error:
        return PlainWords(problem=str(error) if registry.is_command(words) else "")
    return PlainWords(problem="That reads as plain words. To run it as typed, begin with /land.")


def _reply(inbound: Inbound, thread: Thread) -> Request:
    text = inbound.text or "(a file)"
    if thread.task:
        arguments = checked(steering.tell, {"task": thread.task, "words": text})
        return Request(steering.tell, arguments, "reply", is_remark=not inbound.mentioned)
    arguments = checked(verdicts.reply, {"id": f"F{thread.finding}", "words": text})
    addressed = inbound.mentioned or verdict_in(inbound.text)
    return Request(verdicts.reply, arguments, "reply", is_remark=not addressed)


def _about_a_proposal(inbound: Inbound, proposal: Proposal) -> Request | PlainWords | None:
    """Only a bare yes approves: "approve once I have read it" must run nothing."""
    if inbound.kind != "message":
        if inbound.kind == "unreaction" or proposal.state != "parked":
            return None
        command = parked.approve if inbound.text == REAL else parked.decline
        return Request(command, checked(command, {"id": proposal.id}), REACTION)
    text = re.sub(rf"(?i)\s+{proposal.id}\b", "", inbound.text.strip(), count=1)
    if _APPROVAL.fullmatch(text):
        return Request(parked.approve, {"id": proposal.id}, "reply")
    if (no := _REFUSAL.fullmatch(text)) and not _OTHER_PROPOSAL.match(no["why"]):
        arguments = checked(parked.decline, {"id": proposal.id, "why": reason_in(no["why"])})
        return Request(parked.decline, arguments, "reply")
    words = split(inbound.text)
    if inbound.mentioned or (words and words[0].text.casefold() == _LAND.text):
        return _command_or_plain(words)
    return None


def _about_a_race(inbound: Inbound, race: Race) -> Request | PlainWords | None:
    """Unless the bot is addressed, "pick 2" is advice to a colleague, and decides nothing."""
    names = [task.name for task in race.entrants]
    if inbound.kind == "unreaction":
        return None
    if inbound.kind == "reaction":
        return Request(racing.pick, {"task": names[NUMBERS.index(inbound.text)]}, REACTION)
    words = split(inbound.text)
    first, second = (*(word.text.casefold().rstrip(".,:!") for word in words[:2]), "", "")[:2]
    answers = first == "tell" and second in names
    if not (inbound.mentioned or inbound.direct or first == _LAND.text or answers):
        return None
    numbered = {str(number): name for number, name in enumerate(names, 1)}
    if (name := numbered.get(second.lstrip("#"))) and first in (*_ABOUT_A_TASK, "pick", "tell"):
        words = [words[0], Word(name), *words[2:]]
    return _command_or_plain(words)


def _with_subject(inbound: Inbound, words: list[Word], thread: Thread) -> list[Word]:
    """A command about the thread's own subject may leave it out, and is then spelt in full."""
    first = words[0].text.casefold().rstrip(".!") if words else ""
    if thread.task:
        # Whoever types only "stop" does not want it passed on as advice.
        meant = len(words) == 1 and first in (_ABOUT_A_TASK if inbound.mentioned else ["stop"])
        return [_LAND, Word(first), Word(thread.task)] if meant else words
    if first in _ABOUT_A_FINDING and len(words) > 1 and number_in(words[1].text) is not None:
        return [_LAND, *words]
    if first in _ABOUT_A_FINDING and inbound.mentioned:
        return [_LAND, words[0], Word(f"F{thread.finding}"), *words[1:]]
    return words


def _command_in_thread(inbound: Inbound, words: list[Word]) -> Request | None:
    first = words[0].text.casefold() if words else ""
    if first == _LAND.text:
        return Request(*registry.parse(words), "command")
    if inbound.mentioned and registry.is_command(words) and not _reads_as_advice(first, words):
        try:
            return Request(*registry.parse(words), "command")
        except BadInput:
            # "show me why this matters" is a reply; "show" alone is a slip.
            if len(words) < 3:
                raise
    return None


def _reads_as_advice(first: str, words: list[Word]) -> bool:
    """Such as "fix the test too", or "start with the parser", which would start another agent."""
    return first in ("fix", "start", "tell", "after", "schedule") and len(words) > 2
