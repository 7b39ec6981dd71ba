"""Sends one reading's requests, and knows when to send no more."""

import re
import threading
from functools import cache
from typing import Any, TypeVar

import anthropic
from pydantic import BaseModel, ValidationError

from bot.agents.allowance import OutOfMoney
from bot.agents.claude import Claude, CutOff, NotAnswered, Refusal, TooLarge, text_of
from bot.judge.model.answers import FirstAnswer, SecondAnswer
from bot.judge.model.prompts import Prompt
from bot.wording import listed

FIRST_ANSWER_TOKENS = 12_000
SECOND_ANSWER_TOKENS = 6000
MOST_REFUSED = 3

Answer = TypeVar("Answer", bound=BaseModel)


class Stopped(Exception):
    """The asker holds the cause."""


class Asker:
    """Raises TooLarge, CutOff or Refusal where a smaller request may do, and otherwise Stopped."""

    def __init__(self, claude: Claude) -> None:
        self._claude = claude
        self.failure = ""
        self.refused: list[str] = []
        self.at_ceiling = self.stops_all = False
        self._warm = False
        self._warming = threading.Lock()

    @property
    def stopped(self) -> bool:
        return self.at_ceiling or bool(self.failure)

    def first(self, prompt: Prompt) -> FirstAnswer:
        # Requests sent together would each pay to write the same prefix to the prompt cache.
        with self._warming:
            if self.stopped:
                raise Stopped
            if not self._warm:
                answer = self._ask(prompt, FirstAnswer, FIRST_ANSWER_TOKENS)
                self._warm = True
                return answer
        return self._ask(prompt, FirstAnswer, FIRST_ANSWER_TOKENS)

    def second(self, prompt: Prompt) -> SecondAnswer:
        """What is left under the ceiling may still pay for this, the smaller request."""
        if self.failure:
            raise Stopped
        try:
            return self._ask(prompt, SecondAnswer, SECOND_ANSWER_TOKENS)
        except Refusal as refusal:
            raise self.fail(refusal) from None

    @property
    def why_not_judged(self) -> str:
        refusal = self.refused and f"the model refused {listed(sorted(set(self.refused)))}"
        return self.failure or refusal or ""

    def pass_over(self, path: str) -> None:
        """One refused file leaves the rest worth reading. A model that refuses all is not."""
        self.refused.append(path)
        if len(self.refused) >= MOST_REFUSED:
            self.fail(self.why_not_judged)

    def fail(self, cause: object) -> Stopped:
        self.failure = self.failure or str(cause)
        return Stopped()

    def _ask(self, prompt: Prompt, form: type[Answer], tokens: int) -> Answer:
        try:
            answer = self._claude.ask(tokens, output_config=_output_as(form), **prompt)
            return form.model_validate_json(text_of(answer))
        except (TooLarge, CutOff, Refusal):
            raise
        except ValidationError:
            raise self.fail("the model's answer was malformed") from None
        except NotAnswered as error:
            self.stops_all = True
            raise self.fail(error) from None
        except OutOfMoney as error:
            if not error.own_ceiling:
                self.stops_all |= bool(re.search("today's|daily", str(error)))
                raise self.fail(error) from None
            self.at_ceiling = True
            raise Stopped from None


@cache
def _output_as(form: type[BaseModel]) -> dict[str, Any]:
    return {"format": {"type": "json_schema", "schema": anthropic.transform_schema(form)}}
