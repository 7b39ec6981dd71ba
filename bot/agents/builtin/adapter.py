"""Starts the built-in agent in its room, and follows what it prints."""

import json
import sys
from pathlib import Path
from uuid import uuid4

import bot
from bot.agents import process
from bot.agents.conversation import Conversation
from bot.agents.events import OUT_OF_MONEY, REFUSED, Json, failure, parse
from bot.agents.job import Job, LostSession
from bot.agents.meter import Meter
from bot.agents.programs import Program
from bot.agents.providers import ANTHROPIC
from bot.agents.turn import Ending

DEFAULT_MODEL = "claude-sonnet-5-6"
_START = (
    "import sys; sys.path = [sys.argv[1], *sys.path, *sys.argv[2:]];"
    " from bot.agents.builtin.loop import main; main()"
)


async def take_turn(job: Job, _: Program) -> Ending:
    meter = Meter(job, "billed")
    conversation = Conversation(job, meter)
    resume = bool(meter.memory.session)
    session = meter.memory.session or uuid4().hex
    end: Json = {}

    async def read(line: str) -> None:
        match parse(line):
            case {"type": "saved"}:
                await meter.remember(session)
            case {"type": "message", "message": message}:
                await conversation.message(message)
            case {"type": "end", **rest}:
                end.update({str(name): value for name, value in rest.items()})

    # The key goes by standard input, as a shell can read its parent's environment in /proc.
    order = {
        "key": job.key,
        "model": job.agent.model or DEFAULT_MODEL,
        "prompt": job.turn.prompt,
        "guidance": job.turn.guidance,
        "session": session,
        "resume": resume,
        "dollars": job.turn.dollars_left,
    }
    package = Path(bot.__file__).parent
    libraries = [Path(p) for p in sys.path if p.endswith(("site-packages", "dist-packages"))]
    room = job.room(
        env={},
        readable=[Path(sys.base_prefix), Path(sys.prefix), package, *libraries],
        urls=[job.agent.env.get("ANTHROPIC_BASE_URL", ANTHROPIC)],
    )
    # Its path is given in arguments, which its shell does not inherit.
    argv = [sys.executable, "-P", "-E", "-s", "-c", _START, *map(str, [package.parent, *libraries])]
    ended = await process.run(job, argv, room, json.dumps(order, ensure_ascii=False), read)
    text = str(end.get("text", ""))
    match end.get("kind"):
        case "finished":
            return Ending("finished", text)
        case "out-of-money":
            return OUT_OF_MONEY
        case "refused":
            return REFUSED
        case "lost" if resume:
            raise LostSession
        case "error":
            return failure("The built-in agent", text, job.login_fix())
    return ended.crash("The built-in agent")
