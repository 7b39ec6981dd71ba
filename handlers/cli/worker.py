"""The running bot: every surface and every project, each on its own, until told to stop."""

import asyncio
import gc
import signal
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC
from functools import partial

from apscheduler.schedulers.asyncio import AsyncIOScheduler

from bot.crew import lessons
from bot.crew.crew import Crew
from bot.crew.judging import AT_ONCE, judge_what_is_due
from bot.crew.pruning import prune
from bot.crew.site import Site
from bot.errors import LanddeskError
from bot.git.program import stop_all
from bot.watches.watchman import Watchman
from handlers.cli.chore import Chore
from handlers.cli.setup import Setup
from handlers.cli.sites import sites_of
from handlers.cli.vitals import Vitals
from handlers.delivery.access import Access
from handlers.delivery.link import Link, persistently
from handlers.delivery.surface import Surface
from handlers.notices import weekly
from handlers.notices.announcer import Announcer
from handlers.notices.digest import next_due
from handlers.notices.follower import Follower

_FIRST_FETCH_SECONDS = 15
_FOLLOW_SECONDS = 1
_PROGRESS_SECONDS = 4
_VITALS_SECONDS = 60
_DUE_SECONDS = 5


class Worker:
    def __init__(self, setup: Setup, surfaces: Sequence[Surface]) -> None:
        self._setup = setup
        names = [surface.name for surface in surfaces]
        self._follower = Follower(setup.journal, setup.config, setup.lookouts, names)
        self._follow = Chore(self._follower.follow, self._followed)
        self._sites = sites_of(setup)
        self._crew = Crew(self._sites, changed=self._follow.cue)
        access = Access(setup.config, setup.lookouts)
        self._links = [
            Link(surface, setup.journal, access, setup.services, self._follow.cue, self._report)
            for surface in surfaces
        ]
        self._vitals = Chore(Vitals(setup, self._links).report, lambda _: self._send())
        self._passes: list[Chore] = []
        self._scheduler = AsyncIOScheduler(timezone=UTC, job_defaults={"misfire_grace_time": None})

    async def run(self) -> bool:
        """False if it ended because every platform rejected its credentials."""
        _favour_replies()
        loop = asyncio.get_running_loop()
        # Looks and fetches hold threads for long; storing an event must never wait behind them.
        loop.set_default_executor(ThreadPoolExecutor(32 + 2 * len(self._setup.lookouts)))
        serving = asyncio.ensure_future(asyncio.gather(*(link.run() for link in self._links)))
        for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if stop != signal.SIGHUP or signal.getsignal(stop) != signal.SIG_IGN:
                loop.add_signal_handler(stop, serving.cancel)
        self._scheduler.start()
        chores = asyncio.create_task(self._do_chores())
        try:
            return any(await serving)
        except asyncio.CancelledError:
            return True
        finally:
            chores.cancel()
            self._scheduler.shutdown(wait=False)
            stop_all()
            await asyncio.wait([chores])

    async def _do_chores(self) -> None:
        setup = self._setup
        surfaces = [link.surface.name for link in self._links]
        tidy = Chore(partial(prune, setup.journal, setup.cache), lambda _: None)
        progress = Chore(self._follower.show_progress, lambda _: self._send())
        async with asyncio.TaskGroup() as group:
            group.create_task(self._every(_VITALS_SECONDS, "Could not report status", self._vitals))
            group.create_task(persistently("Could not run tasks", self._crew.run))
            group.create_task(self._every(_PROGRESS_SECONDS, "Could not show progress", progress))
            group.create_task(self._every(_FOLLOW_SECONDS, "Could not follow events", self._follow))
            group.create_task(self._every(86400, "Could not prune the state folder", tidy))
            for site in self._sites:
                announcer = Announcer(site.lookout, setup.journal, setup.config.people, surfaces)
                group.create_task(self._watch(site, announcer, group))

    async def _watch(self, site: Site, announcer: Announcer, group: asyncio.TaskGroup) -> None:
        project = announcer.lookout.project

        def announced(_: object) -> None:
            self._send()
            if due := next_due(project, time.time()):
                self._scheduler.add_job(
                    look.on_schedule, "date", run_date=due, id=project.name, replace_existing=True
                )

        def fetch() -> None:
            with suppress(LanddeskError):  # The look fails the same way, and says so.
                announcer.lookout.fetch()

        def keep_watch() -> None:
            with suppress(LanddeskError):  # Likewise.
                watchman.look_at_what_is_due()

        def judge() -> bool:
            with suppress(LanddeskError):  # Likewise.
                return judge_what_is_due(site)
            return False

        def learn() -> None:
            with suppress(LanddeskError):  # Likewise.
                lessons.learn(site)

        def sum_up() -> bool:
            surfaces = [link.surface.name for link in self._links]
            with suppress(LanddeskError):  # Likewise.
                return weekly.send_if_due(site.tasks.journal, site.lookout, surfaces, time.time())
            return False

        watchman = Watchman(site.config, site.lookout, site.tasks.journal, site.cache)
        learning = Chore(learn, lambda _: None)
        watches = Chore(keep_watch, lambda _: None)
        look = Chore(announcer.announce, announced, rests=True)
        self._passes += look, learning
        site.lookout.edits.cue = look.cue
        saves = Chore(
            site.lookout.forecaster.catch_up, lambda new: look.cue() if new else None, rests=True
        )
        site.lookout.forecaster.cue = partial(
            asyncio.get_running_loop().call_soon_threadsafe, saves.cue
        )
        group.create_task(persistently(f"Could not forecast edits in {project.name}", saves.run))
        follow = partial(site.lookout.edits.worktrees.follow, look.cue, project.look_seconds)
        group.create_task(persistently(f"Could not follow the worktrees of {project.name}", follow))
        if project.fetch_seconds:
            fetches = Chore(fetch, lambda _: look.cue())
            failure = f"Could not fetch {project.name}"
            group.create_task(self._every(project.fetch_seconds, failure, fetches))
            # Branches that came just after the first look would each be announced as new.
            with suppress(TimeoutError):
                await asyncio.wait_for(fetches.done_once.wait(), _FIRST_FETCH_SECONDS)
        group.create_task(persistently(f"Could not learn from {project.name}", learning.run))
        failure = f"Could not judge {project.name}"
        for _ in range(AT_ONCE if project.judged else 1):
            judging = Chore(judge, lambda read: look.cue() if read else None)
            group.create_task(self._every(project.look_seconds, failure, judging))
        summing = Chore(sum_up, lambda sent: self._send() if sent else None)
        failure = f"Could not sum up the week of {project.name}"
        group.create_task(self._every(project.look_seconds, failure, summing))
        # The journal says what is due, so sleep, downtime and a changed clock need no special care.
        failure = f"Could not run the watches of {project.name}"
        group.create_task(self._every(min(project.look_seconds, _DUE_SECONDS), failure, watches))
        await self._every(project.look_seconds, f"Could not look at {project.name}", look)

    async def _every(self, seconds: float, failure: str, chore: Chore) -> None:
        await persistently(failure, partial(chore.run, seconds))

    def _followed(self, anything_happened: object) -> None:
        if anything_happened:
            self._crew.cue()
            self._send()
            for look in self._passes:
                look.cue()

    def _report(self) -> None:
        self._vitals.cue()

    def _send(self) -> None:
        for link in self._links:
            link.sender.wake()


def _favour_replies() -> None:
    # After each query or socket call, a thread waits this long behind one that is computing.
    sys.setswitchinterval(0.0005)
    # A collection stops every thread. The libraries hold most objects, and never drop them.
    gc.freeze()
    gc.set_threshold(20_000)
