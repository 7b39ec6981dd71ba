"""The scripted agent, and the ledger that it signs over loopback from inside its sandbox."""

import asyncio
from collections import Counter, defaultdict
from contextlib import suppress

_SCRIPT = """
job=$(grep -o 'job [0-9]*' | head -1 | tr ' ' -)
setsid sleep 3000 >/dev/null 2>&1 &
exec 3<>/dev/tcp/127.0.0.1/{port}
echo "$job $(git branch --show-current) {life}" >&3
read go <&3
echo done > "$job.txt"
"""
"""It leaves a daemon behind, which Landdesk has to end."""
_WORK_SECONDS = 0.3


class Ledger:
    def __init__(self, stage):
        self._stage = stage
        self.port = 0
        self.runs = Counter()  # by job, and the life of the bot that started it
        self.branches = defaultdict(set)
        self.working = Counter()
        self.overlaps = set()
        self.held = set()

    async def open(self):
        server = await asyncio.start_server(self._sign, "127.0.0.1", 0)
        self.port = server.sockets[0].getsockname()[1]
        return server

    def agent(self, life):
        script = _SCRIPT.format(port=self.port, life=life)
        return {"harness": "command", "command": ["bash", "-c", script]}

    async def _sign(self, reader, writer):
        with suppress(ConnectionError):
            if len(signature := (await reader.readline()).decode().split()) == 3:
                await self._work(reader, writer, *signature)
        writer.close()

    async def _work(self, reader, writer, job, branch, life):
        self.runs[job, int(life)] += 1
        self.branches[job].add(branch)
        if self.working[job]:
            self.overlaps.add(job)
        self.working[job] += 1
        self._stage.moment("an agent's turn")
        ended = asyncio.ensure_future(reader.read())
        try:
            while not (await asyncio.wait([ended], timeout=_WORK_SECONDS))[0]:
                if job not in self.held:
                    writer.write(b"go\n")
            await ended
        finally:
            self.working[job] -= 1
