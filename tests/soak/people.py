"""What the team does all through the soak, and what it is owed for that.

Each story waits, with no time limit, for what an acknowledgement promised. One that is still
waiting when the faults have stopped names what was lost.
"""

import asyncio
import re
from collections import Counter, deque
from contextlib import suppress
from dataclasses import dataclass, field

from tests.fakes.chat import eventually
from tests.repos import INJECTION

_ACKNOWLEDGEMENT_SECONDS = 3
_MOST_OPEN = 3
_RULINGS = {"real": ("Ana", "Real", "✅"), "not-real": ("Ben", "Not real", "❌")}


@dataclass
class Asked:
    """How often each thing was sent. What got no acknowledgement may or may not have counted."""

    findings: list = field(default_factory=list)
    verdicts: Counter = field(default_factory=Counter)
    mentions: list = field(default_factory=list)
    jobs: list = field(default_factory=list)
    orders: Counter = field(default_factory=Counter)
    forks: list = field(default_factory=list)


class People:
    def __init__(self, stage):
        self.stage, self.asked = stage, Asked()
        self.waiting = []
        self._branches, self._pulls = deque(), deque()

    async def wait(self, look, what):
        self.waiting.append(what)
        while not (result := look()):  # noqa: ASYNC110 - the state is in another process
            await asyncio.sleep(0.1)
        self.waiting.remove(what)
        return result

    async def acknowledged(self, chat, action):
        await self.wait(lambda: chat.connected, f"a connection to {chat.name}")
        result = await action()
        if chat is self.stage.discord:
            with suppress(TimeoutError):
                await eventually(
                    lambda: result.acknowledgement or not chat.connected, _ACKNOWLEDGEMENT_SECONDS
                )
            result.expired = not result.acknowledgement
            result = not result.expired
        if result:
            self.stage.done["acknowledged"] += 1
            self.stage.moment("an acknowledgement")
        return result

    async def types(self, chat, words):
        self.asked.orders[" ".join(words.split()[:2])] += 1
        return await self.acknowledged(chat, lambda: chat.command(chat.ana, words))

    async def insist(self, chat, words):
        while not await self.types(chat, words):
            pass

    async def ask_something(self, dice):
        stage, chat = self.stage, dice.choice(self.stage.chats)
        word = f"zz{next(stage.numbers)}"
        if dice.random() < 0.3:
            self.asked.mentions.append((chat, word))
            # Discord has no acknowledgement for a message.
            if not await chat.mention(chat.ben, f"help {word}") or chat is stage.discord:
                return
        else:
            await self.insist(chat, dice.choice(["desk", "queue", "findings"]))
            await self.insist(chat, f"help {word}")
        await self.wait(lambda: stage.said(f"{word} is not a", chat=chat), f"the answer to {word}")
        stage.done["commands"] += 1

    async def push_a_flaw(self):
        name = f"flaw{next(self.stage.numbers)}"
        self.asked.findings.append(name)
        files = {f"{name}.py": INJECTION.replace("FROM t", f"FROM {name}")}
        await self.stage.git(self.stage.shop.push, name, files, ago=0)
        self._branches.append(name)
        while len(self._branches) > _MOST_OPEN:
            await self.delete_branch(self._branches[0])
        return name

    async def delete_branch(self, name):
        self._branches.remove(name)
        await self.stage.git(self.stage.forge.git, "branch", "-qD", name)

    async def card(self, chat, name):
        def complete():
            said = self.stage.said(f"{name} · shop\n{name}.py:2 · ", chat=chat)
            return [
                seen for seen in said if len(seen.offered) == 2 and seen.channel == chat.channel
            ]

        return (await self.wait(complete, f"the finding in {name} on {chat.name}"))[0]

    async def cards(self, name):
        return {chat: await self.card(chat, name) for chat in self.stage.chats}

    async def rule(self, name, cards, chat, verdict, route):
        """A reply or a reaction is owed even if the bot is down."""
        person, label, emoji = _RULINGS[verdict]
        user, card = getattr(chat, person.lower()), cards[chat]
        action = {
            "command": lambda: chat.command(user, f"verdict {card.text.split()[0]} {verdict}"),
            "button": lambda: chat.click(user, card, label),
            "reply": lambda: chat.reply(user, card, label),
            "reaction": lambda: chat.react(user, card, emoji),
        }[route]
        self.asked.verdicts[name, verdict] += 1
        if route in ("reply", "reaction"):
            await action()
        else:
            while not await self.acknowledged(chat, action):
                self.asked.verdicts[name, verdict] += 1
        await self.wait(
            lambda: all(
                f"\n{label} · {person}" in card.text or card in self.stage.deleted[there]
                for there, card in cards.items()
            ),
            f"the verdict {verdict} on {name}, by {route} on {chat.name}",
        )
        self.stage.done["verdicts"] += 1

    async def review(self, dice):
        name = await self.push_a_flaw()
        self._branches.remove(name)  # Nobody deletes it meanwhile.
        cards = await self.cards(name)
        for verdict in _RULINGS:
            route = dice.choice(["command", "button", "reply", "reaction"])
            await self.rule(name, cards, dice.choice(self.stage.chats), verdict, route)
        self._branches.append(name)

    async def start(self, chat, held=False):
        while True:
            job = f"job-{next(self.stage.numbers)}"
            self.asked.jobs.append((chat, job))
            self.stage.ledger.held |= {job} if held else set()
            if await self.types(chat, f"start {job.replace('-', ' ')}"):
                self.stage.moment("a task's start")
                return job
            self.stage.ledger.held.discard(job)

    async def see_through(self, chat, order, goal, *signs):
        """Gives the order again after each setback."""

        def setbacks():
            return sum(len(self.stage.ever_said(chat, sign)) for sign in signs)

        def reached():
            return self.stage.ever_said(chat, goal)

        dealt_with = 0
        while await self.wait(lambda n=dealt_with: reached() or setbacks() > n, goal):
            if reached():
                return reached()[0]
            dealt_with = setbacks()
            await self.insist(chat, order)
        return None

    async def finish(self, chat, job):
        self.stage.ledger.held.discard(job)
        steps = f"retry {job}", f"{job} · Finished", f"{job} · Failed"
        finished = await self.see_through(chat, *steps)
        self.stage.done["tasks"] += 1
        return finished

    async def publish(self, chat, job):
        order = f"publish {job} even if a fault made it red"
        await self.insist(chat, order)
        setbacks = f"Could not publish {job}:", f"{job} is still"
        await self.see_through(chat, order, f"{job} is published", *setbacks)
        self.stage.done["pull requests"] += 1

    async def work(self, dice):
        chat, forge = dice.choice(self.stage.chats), self.stage.forge
        job = await self.start(chat)
        await self.finish(chat, job)
        await self.publish(chat, job)
        if not (pull := forge.open_from(f"landdesk/{job}")):
            self.stage.problems.append(f"lost: the pull request of {job}")
            return
        self._pulls.append(pull.number)
        if len(self._pulls) > _MOST_OPEN:
            await self.stage.git(forge.squash_merge, self._pulls.popleft())

    async def approve(self, dice):
        stage, chat = self.stage, dice.choice(self.stage.chats)
        fork = f"fork{next(stage.numbers)}"
        number = await stage.git(stage.forge.open_fork_pull, fork, {fork: "1"})
        self.waiting.append(parking := f"the parking of {fork}")
        while not (parked := stage.said(f"/{fork} holds code from a fork", chat=chat)):
            await self.insist(chat, f"check #{number}")  # Until it has heard of the pull request.
            with suppress(TimeoutError):
                await eventually(lambda: stage.said(f"/{fork} holds code", chat=chat), 3)
        self.waiting.remove(parking)
        id = re.search(r"approve (P\d+)", parked[0].text)[1]
        await self.insist(chat, f"approve {id}")
        self.asked.forks.append((chat, number, id))
        ran = f"Check · pr{number}/{fork} "
        await self.wait(lambda: stage.said(ran, chat=chat), f"the approval of {id}")
        stage.forge.close(number)
        stage.done["approvals"] += 1
