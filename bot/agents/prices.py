"""Tokens, and their list price."""

from typing import NamedTuple

from genai_prices import Usage, calc_price

from bot.agents.events import Json, count


class Tokens(NamedTuple):
    fresh: int = 0
    """Input that was neither read from the cache nor written to it."""
    cache_read: int = 0
    cache_write: int = 0
    output: int = 0

    @property
    def input(self) -> int:
        return self.fresh + self.cache_read + self.cache_write

    @classmethod
    def named(cls, usage: Json, *names: str) -> "Tokens":
        return cls(*(count(usage.get(name)) for name in names))

    @classmethod
    def of_anthropic(cls, usage: Json) -> "Tokens":
        cache = ("cache_read_input_tokens", "cache_creation_input_tokens")
        return cls.named(usage, "input_tokens", *cache, "output_tokens")

    @classmethod
    def of_codex(cls, usage: Json) -> "Tokens":
        cache = ("cached_input_tokens", "cache_write_input_tokens")
        whole = cls.named(usage, "input_tokens", *cache, "output_tokens")
        return whole._replace(fresh=max(0, whole.fresh - whole.cache_read - whole.cache_write))


def price(model: str, tokens: Tokens) -> float | None:
    """Of one request, as rates rise with a request's size. None for a model with no known price."""
    usage = Usage(
        input_tokens=tokens.input,
        cache_read_tokens=tokens.cache_read,
        cache_write_tokens=tokens.cache_write,
        output_tokens=tokens.output,
    )
    try:
        return float(calc_price(usage, model_ref=_plain(model)).total_price)
    except (LookupError, ValueError):
        return None


def _plain(model: str) -> str:
    """Without what a gateway or Bedrock puts before it."""
    return model.rpartition("/")[2].rpartition("anthropic.")[2]


def price_or_dearest(model: str, tokens: Tokens) -> float:
    """For holding to a limit, never for showing."""
    known = price(model, tokens)
    return (10 * tokens.input + 40 * tokens.output) / 1e6 if known is None else known
