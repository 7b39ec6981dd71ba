"""Asks Claude directly, for the judge and the orchestrator. Import this lazily: the SDK is slow."""

import json
import os
import re
from functools import cache
from typing import Any

import anthropic
from anthropic.types import Message

from bot import abandoning
from bot.agents.allowance import Allowance
from bot.agents.prices import Tokens, price, price_or_dearest
from bot.agents.providers import ANTHROPIC
from bot.agents.turn import Spent
from bot.config.settings import ModelSettings
from bot.errors import LanddeskError
from bot.secrets import MASK, mask
from bot.wording import clipped

REQUEST_SECONDS = 600
_SILENCE_SECONDS = 180
_BYTES_PER_TOKEN = 2
"""Code averages over three, so this errs towards reserving too much."""
_TOO_LARGE = re.compile(r"too (long|large)|context (window|limit|length)", re.IGNORECASE)
_STOPS = {
    "schema_enforcement_failed": "the model's answer was malformed",
}


class NotAnswered(LanddeskError):
    """The message is a clause that names the cause."""


class TooLarge(NotAnswered):
    pass


class CutOff(NotAnswered):
    pass


class Refusal(NotAnswered):
    pass


class Claude:
    def __init__(self, settings: ModelSettings, allowance: Allowance) -> None:
        self._settings, self.model, self.allowance = settings, settings.model, allowance

    def ask(self, max_tokens: int, **request: Any) -> Message:
        """A whole answer, already paid for. Raises only NotAnswered and OutOfMoney."""
        sent = len(json.dumps(request, ensure_ascii=False, default=str).encode(errors="replace"))
        most = Tokens(cache_write=sent // _BYTES_PER_TOKEN, output=max_tokens)
        with self.allowance.reserving(price_or_dearest(self.model, most)):
            try:
                answer = abandoning.within(
                    REQUEST_SECONDS, lambda: self._stream(max_tokens, request)
                )
            except abandoning.Abandoned:
                raise NotAnswered("the model took too long") from None
            except NotAnswered:
                raise
            except Exception as error:  # The clouds' libraries raise kinds of their own.
                raise _explained(self._settings, error) from None
        if answer.stop_reason == "model_context_window_exceeded":
            raise TooLarge("it is too large for the model")
        if answer.stop_reason == "refusal":
            raise Refusal("the model refused")
        if answer.stop_reason == "max_tokens":
            raise CutOff("the model's answer was cut off")
        if answer.stop_reason not in ("end_turn", "stop_sequence", "tool_use"):
            raise NotAnswered(_STOPS.get(answer.stop_reason or "", "the model's answer broke off"))
        return answer

    def _stream(self, max_tokens: int, request: dict[str, Any]) -> Message:
        client, so_far = _client(self._settings, _key(self._settings)), None
        try:
            with client.messages.stream(
                model=self.model, max_tokens=max_tokens, **request
            ) as stream:
                for _ in stream:
                    so_far = stream.current_message_snapshot
                if not so_far:
                    raise NotAnswered("what answered is not a model's API")
                answer: Message = stream.get_final_message()
                return answer
        finally:
            if so_far:
                self._pay(so_far)

    def _pay(self, answer: Message) -> None:
        tokens = Tokens.of_anthropic(answer.usage.to_dict())
        if not answer.stop_reason:  # It is billed too, but broke off before its count came.
            written = len(text_of(answer)) // _BYTES_PER_TOKEN
            tokens = tokens._replace(output=max(tokens.output, written))
        dollars = price(answer.model, tokens)
        spent = Spent(answer.model, tokens.input, tokens.output, dollars, "billed")
        self.allowance.pay(spent, price_or_dearest(answer.model, tokens))


def _key(settings: ModelSettings) -> str:
    """A cloud is never sent Anthropic's key. It finds its own login, unless one is named."""
    is_cloud = settings.provider != "anthropic"
    if is_cloud and settings.key_env == ModelSettings().key_env:
        return ""
    key = os.environ.get(settings.key_env, "").strip()
    if not key:
        raise NotAnswered(f"{settings.key_env} is not set")
    return key


def _explained(settings: ModelSettings, error: Exception) -> NotAnswered:
    said = getattr(error, "body", None)
    detail = said.get("error", said) if isinstance(said, dict) else None
    text = str(detail.get("message", "") if isinstance(detail, dict) else error) or repr(error)
    if key := os.environ.get(settings.key_env, "").strip():
        text = text.replace(key, MASK)
    text = clipped(" ".join(mask(text[:2000]).split()), 200).rstrip(".")
    status = getattr(error, "status_code", 0)
    if status == 413 or (status == 400 and _TOO_LARGE.search(text)):
        return TooLarge("it is too large for the model")
    if status == 404:
        return NotAnswered(f"there is no model {settings.model} there ({text})")
    if status in (401, 403):
        return NotAnswered(f"the model's credential was refused ({text})")
    if isinstance(error, anthropic.APIConnectionError):
        return NotAnswered(f"{error.request.url.host} could not be reached")
    if isinstance(error, ImportError) or isinstance(error.__cause__, ImportError):
        return NotAnswered(f"it needs pip install 'anthropic[{settings.provider}]'")
    return NotAnswered(f"the model's service failed ({status or 'no status'}: {text})")


def try_key(settings: ModelSettings) -> None:
    """Raises NotAnswered unless key and model are accepted. Counting tokens costs nothing."""
    try:
        _client(settings, _key(settings)).messages.count_tokens(
            model=settings.model, messages=[{"role": "user", "content": "Hello"}]
        )
    except anthropic.AnthropicError as error:
        raise _explained(settings, error) from error


@cache
def _client(settings: ModelSettings, key: str) -> Any:
    common: dict[str, Any] = {"timeout": _SILENCE_SECONDS, "base_url": settings.url or None}
    # A redirect would carry the key and the code to another host.
    common["http_client"] = anthropic.DefaultHttpxClient(follow_redirects=False)
    if settings.provider == "bedrock":
        return anthropic.AnthropicBedrock(**common, api_key=key or None)
    if settings.provider == "vertex":
        return anthropic.AnthropicVertex(**common, access_token=key or None)
    # Only the config says where code and key go, not a variable that was set for another tool.
    common["base_url"] = settings.url or ANTHROPIC
    return anthropic.Anthropic(**common, api_key=key)


def text_of(answer: Message) -> str:
    return "\n".join(block.text for block in answer.content if block.type == "text")
