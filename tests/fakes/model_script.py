"""What a scripted model may do. Each step answers one request, whichever harness sent it."""

import json
from dataclasses import dataclass

# Every answer reports this usage. Cached tokens are part of the input.
INPUT_TOKENS, CACHED_TOKENS, OUTPUT_TOKENS = 10_000, 4_000, 500


@dataclass(frozen=True)
class Run:
    command: str


@dataclass(frozen=True)
class Write:
    """With the harness's own editing tool."""

    path: str
    content: str


@dataclass(frozen=True)
class Say:
    """Ends the turn."""

    text: str
    stop: str = "end_turn"


@dataclass(frozen=True)
class Call:
    """Any tool, by name. Messages only."""

    name: str
    arguments: dict


@dataclass(frozen=True)
class Refuse:
    """Messages only: Responses has no such stop reason."""


@dataclass(frozen=True)
class Fail:
    """Answers retries too, until the test gives a new script."""

    status: int
    message: str = "The scripted model failed."


@dataclass(frozen=True)
class PlanLimit:
    """A subscription's 429. Stays, like Fail."""

    resets_at: int


@dataclass(frozen=True)
class Hang:
    """Never answers."""


@dataclass(frozen=True)
class Request:
    path: str
    headers: dict[str, str]
    body: dict

    @property
    def text(self):
        """Every string in it: instructions, the conversation and the tools' output."""
        return "\n".join(_strings(self.body))

    @property
    def key(self):
        bearer = self.headers.get("authorization", "").removeprefix("Bearer ")
        return self.headers.get("x-api-key", bearer)

    @property
    def is_aside(self):
        """A request for a title or a summary, which must not take a step."""
        return self.path.endswith("/messages") and not self.body.get("tools")


def _strings(value):
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
    elif isinstance(value, str):
        yield value


def server_sent(events):
    return "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events).encode()
