"""Any program as an agent: the prompt on standard input, and its output as its message."""

import time

from bot.agents import process
from bot.agents.job import Job
from bot.agents.programs import Program
from bot.agents.providers import likely_urls
from bot.agents.turn import Doing, Ending, Said

LONGEST_MESSAGE = 64_000
LINES_BEFORE_PACING = 100
"""After these, progress is at most a line a second."""


async def take_turn(job: Job, program: Program) -> Ending:
    output = process.Tail(job, LONGEST_MESSAGE)
    began, shown = time.monotonic(), 0

    async def on_line(line: str) -> None:
        nonlocal shown
        output.add(line)
        if shown < LINES_BEFORE_PACING + time.monotonic() - began:
            shown += 1
            await job.report(Doing(line))

    room = job.room(env=job.key_variable, readable=program.installs, urls=likely_urls(job.agent))
    given = "\n\n".join(filter(None, [job.turn.guidance, job.turn.prompt]))
    ended = await process.run(job, program.argv, room, given, on_line)
    await job.report(Said(str(output)))
    if job.interrupt.is_set():
        # A program that tidies up on SIGINT exits 0 too.
        return process.INTERRUPTED
    if ended.status == 0:
        return Ending("finished", str(output))
    return process.Exit(ended.status, ended.errors or str(output)[-1500:]).crash("The command")
