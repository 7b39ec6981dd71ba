"""Asks the model until it has an answer. Import this lazily: it loads the model's library."""

import logging

from anthropic.types import ToolUseBlock

from bot.agents.claude import Claude, text_of
from bot.errors import LanddeskError
from bot.evidence import evidence
from bot.secrets import mask
from bot.tasks.allowances import allowance
from bot.tasks.spend import money
from handlers.cards.card import line
from handlers.cards.suggestions import model_lines
from handlers.commands.declaration import Role
from handlers.commands.registry import Services
from handlers.orchestrator.calls import Calls
from handlers.orchestrator.nearest import nearest
from handlers.orchestrator.outcome import Outcome
from handlers.orchestrator.question import INSTRUCTIONS, Question, opening
from handlers.orchestrator.tools import Json, definitions

log = logging.getLogger(__name__)

MOST_ROUNDS, CALLS_PER_ROUND, _MOST_TOKENS = 8, 8, 4_000
_CACHED = {"cache_control": {"type": "ephemeral"}}


def converse(question: Question, services: Services) -> Outcome:
    """Every failure is an answer too."""
    calls, notes = Calls(question, services), []
    try:
        claude = _claude(question, services)
        said = model_lines(_rounds(claude, question, calls, services))
        if not (said or calls.suggestions or calls.verdicts):
            raise LanddeskError("the model said nothing")
        cost = "unpriced" if claude.allowance.unpriced else money(claude.allowance.used)
        notes = [claude.model, cost]
    except Exception as error:
        cause = str(error).rstrip(".")
        if not isinstance(error, LanddeskError):
            log.exception("The orchestrator failed")
            cause = "there is a fault in Landdesk. See its log"
        said = [line(f"I could not answer: {cause}."), *nearest(question.words)]
    footnote = " · ".join(notes + ["the thread could not be read"] * (question.thread is None))
    return Outcome(
        said, calls.verdicts, calls.suggestions, str(question.caller.act.cause), footnote
    )


def _claude(question: Question, services: Services) -> Claude:
    """The first of the asker's projects here pays."""
    lookout, config = question.caller.acting_as(Role.MEMBER).seats[0].lookout, services.config
    id = next(iter(lookout.ids()), 0)
    ceiling = config.orchestrator.dollars
    purse = allowance(services.tasks, config, lookout.project, id, "orchestrator", ceiling)
    return Claude(config.orchestrator, purse)


def _rounds(claude: Claude, question: Question, calls: Calls, services: Services) -> str:
    tools = definitions(services.config.orchestrator.gives_verdicts)
    earlier: list[Json] = []
    latest: list[Json] = [{"type": "text", "text": opening(question, services.config)}]
    for _ in range(MOST_ROUNDS):
        answer = claude.ask(
            _MOST_TOKENS,
            tools=tools,
            system=[{"type": "text", "text": INSTRUCTIONS, **_CACHED}],
            # A request may hold only four marks, so this one moves along.
            messages=[*earlier, {"role": "user", "content": [*latest[:-1], latest[-1] | _CACHED]}],
        )
        if not (uses := [block for block in answer.content if block.type == "tool_use"]):
            return text_of(answer)
        earlier += [
            {"role": "user", "content": latest},
            {"role": "assistant", "content": answer.content},
        ]
        latest = [_result(calls, use, position) for position, use in enumerate(uses)]
    raise LanddeskError(f"the model had not finished after {MOST_ROUNDS} rounds of commands")


def _result(calls: Calls, use: ToolUseBlock, position: int) -> Json:
    result: Json = {"type": "tool_result", "tool_use_id": use.id}
    try:
        if position >= CALLS_PER_ROUND:
            raise LanddeskError(f"Make at most {CALLS_PER_ROUND} calls at a time.")
        return result | {"content": calls.make(use.name, use.input)}
    except LanddeskError as error:  # It may quote a branch's name.
        return result | {"content": evidence(mask(str(error))), "is_error": True}
