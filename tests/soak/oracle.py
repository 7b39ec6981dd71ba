"""The final count. It reads the platforms, the forge, the ledger and `landdesk findings`."""

import re
from collections import Counter
from functools import partial

from tests.conformance.team import ROOT


def messages(stage, asked):
    def at_most(most, chat, *words, keep=lambda seen: not seen.only_for):
        channels = Counter(seen.channel for seen in stage.ever_said(chat, *words) if keep(seen))
        if (times := max(channels.values(), default=0)) > most:
            yield f"doubled: {' '.join(words)} is on {chat.name} {times} times"

    for chat in stage.chats:
        for name in asked.findings:
            yield from at_most(1, chat, f"{name} · shop\n{name}.py:")
        for _, _, id in asked.forks:
            yield from at_most(1, chat, f"{id} · ", keep=partial(_is_card_of, id))
    for chat, word in asked.mentions:
        yield from at_most(1, chat, f"{word} is not a")
    for chat, number, _ in asked.forks:
        yield from at_most(asked.orders[f"check #{number}"], chat, f"Check · pr{number}/")
    for chat, job in asked.jobs:
        yield from at_most(1, chat, f"Task {job} · ")
        yield from at_most(max(asked.orders[f"retry {job}"], 1), chat, f"{job} · Finished")
        yield from at_most(asked.orders[f"publish {job}"], chat, f"{job} is published")


def repeats(stage):
    """Of any other kind of message, by the mark that each carries for the bot to find it by."""
    slack = [
        (message.channel, message.fields["metadata"]["event_payload"]["key"], message.seen)
        for message in stage.slack.workspace.messages
        if message.seen
    ]
    discord = [
        (message.channel.id, message.components[0]["id"], message.seen)
        for message in stage.discord.world.messages.values()
        if message.seen and not message.seen.only_for
    ]
    earlier = set()
    for channel, mark, seen in slack + discord:
        if (channel, mark) in earlier:
            yield f"doubled: {seen.text[:60]!r} in {channel}"
        earlier.add((channel, mark))


def _is_card_of(id, seen):
    return seen.text.startswith(f"{id} · ") and not seen.only_for


def verdicts(findings, asked):
    recorded = Counter(
        (finding["path"].removesuffix(".py"), event["kind"])
        for finding in findings
        for event in finding["history"]
    )
    for (name, verdict), sent in asked.verdicts.items():
        if not 1 <= (times := recorded[name, verdict]) <= sent:
            fate = "doubled" if times else "lost"
            yield f"{fate}: the verdict {verdict} on {name} is recorded {times} times"
    yield from (
        f"lost: a verdict on {name} was withdrawn" for name, k in recorded if k == "withdrawn"
    )


def agents(stage, asked):
    ledger = stage.ledger
    yield from (f"doubled: two agents worked on {job} at once" for job in ledger.overlaps)
    for job, branches in ledger.branches.items():
        if len(branches) > 1:
            yield f"doubled: {job} became {' and '.join(sorted(branches))}"
    for (job, life), runs in ledger.runs.items():
        if runs > 1 + asked.orders[f"retry {job}"] + stage.full_disks[life]:
            yield f"doubled: one bot ran {job} {runs} times"


def pull_requests(stage):
    """GitHub refuses a second one only while the first is open, so asking for it counts."""
    opened = Counter(pull["branch"] for pull in stage.forge.pulls())
    opened.update(request.body["head"] for request in stage.forge.requests if request.status == 422)
    yield from (f"doubled: the pull request of {name}" for name, n in opened.items() if n > 1)


def leftovers(stage, somebody_elses):
    if not somebody_elses.exists():
        yield "lost: another installation's temporary folder"
    if left := [path for path in stage.temporary.glob("landdesk-*") if path != somebody_elses]:
        yield f"littered: {len(left)} temporary folders, such as {left[0].name}"


def tracebacks(stage):
    ours = re.escape(str(ROOT)) + "/(?:bot|handlers)/"
    if frames := re.findall(f'File "{ours}.*', stage.log.read_text()):
        yield f"crashed: the log has a traceback through {frames[-1]}"
    yield from (f"invalid: {request}" for request in stage.discord.invalid)
