"""The real watches and clients, through outages, re-runs, sleep and restarts, on a fast clock."""

import random
from collections import Counter

import pytest

from bot.watches import acting
from tests.fakes.sentry import FakeSentry
from tests.runner.needs import IN_FULL

HOURS, FEWEST_LOOKS = (96, 1500) if IN_FULL else (2, 20)
STEP = 150


class Crash(BaseException):
    pass


@pytest.mark.timeout(600)
def test_no_key_is_acted_on_twice_and_no_failed_look_counts_as_nothing(
    bot, hosted, landdesk, clock, monkeypatch
):
    chance, forge = random.Random(4), hosted.forge
    # A short run packs the same troubles closer together.
    happens = lambda odds: chance.random() < odds * (1 if IN_FULL else 4)  # noqa: E731
    start = acting.Dispatcher.start

    def start_and_perhaps_crash(*args):
        task = start(*args)
        if chance.random() < 0.15:
            raise Crash
        return task

    monkeypatch.setattr(acting.Dispatcher, "start", start_and_perhaps_crash)
    with FakeSentry() as sentry:
        monkeypatch.setenv("SENTRY_AUTH_TOKEN", sentry.token)
        every = {"schedule": "*/5 * * * *"}
        named = {"url": sentry.url, "organization": "acme", "project": "shop"}
        running = bot(forge=forge.settings, watches={"ci": every, "sentry": every | named})
        for name in ("ci", "sentry"):
            landdesk.text("watch", "on", name, "--agents")
        servers, head = {"ci": forge, "sentry": sentry}, hosted.pushed("main")
        end, looks, issues, outages = clock.now + HOURS * 3600, [], [], Counter()

        def look():
            try:
                running.watchman.look_at_what_is_due()
            except Crash:
                running.restart()
            new = running.journal.run("SELECT * FROM looks WHERE id > ?", len(looks))
            assert len({row["watch"] for row in new}) == len(new)
            for row in new:
                before = next((down for name, down in looks[::-1] if name == row["watch"]), False)
                down = servers[row["watch"]].down
                assert (row["result"] == "could not look") == down, dict(row)
                outages[row["watch"]] += down and not before
                looks.append((row["watch"], down))

        while clock.now < end:
            clock.now += chance.uniform(2, 5) * 3600 if IN_FULL and happens(0.001) else STEP
            for server in servers.values():
                server.down = not happens(0.1) if server.down else happens(0.015)
            if happens(0.03):
                head = hosted.push("main", {"tax.py": str(clock.now)})
                running.lookout.fetch()
            if happens(0.1):
                state = chance.choice(["red", "red", "running", "passed", "passed"])
                for job in ("a", "b", "c"):
                    forge.set_ci(head, job, state, log="AssertionError")
            if happens(0.015):
                issues.append(sentry.add(f"Error{len(issues)}: x", clock.now))
            if happens(0.1):
                running.finish_tasks()
            if happens(0.02):
                running.restart()
            look()
        forge.down = sentry.down = False
        for _ in range(4):
            clock.now += 300
            look()

    assert len(looks) >= FEWEST_LOOKS
    acted = Counter(task.start or task.conversation for task in running.started)
    assert max(acted.values()) == 1
    by_watch = Counter(task.watch for task in running.started)
    assert by_watch["sentry"] == len(issues) > 0
    assert by_watch["ci"] > 0
    for name in servers:
        for words in ("cannot look", "can look"):
            told = [text for text in running.messages if f"The {name} watch {words}" in text]
            assert len(told) == outages[name]
    assert outages.total() > 0
    print(f"{len(looks)} looks, {outages.total()} outages, {dict(by_watch)} agents")
