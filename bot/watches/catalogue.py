"""Every watch that a project has, whether it is on, and when it next looks."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from bot import cron
from bot.config.settings import WatchSettings
from bot.desk.lookout import Lookout
from bot.watches import ci, circles, dependencies, reviews, scheduled, sentry, vulnerabilities
from bot.watches.standing import Mode, Standing, Standings
from bot.watches.watch import Watch

BUILT_IN = {
    module.WATCH.name: module.WATCH
    for module in (ci, sentry, dependencies, vulnerabilities, reviews, circles)
}
_CLOCK_SLACK_SECONDS = 3600
RETRY_SECONDS = 1800
"""A daily look that failed does not wait for tomorrow."""


@dataclass(frozen=True)
class Entry:
    watch: Watch
    standing: Standing
    lookout: Lookout
    bot_lacks: str | None

    @property
    def settings(self) -> WatchSettings:
        own = WatchSettings(agent=self.standing.agent)
        settings: WatchSettings = vars(self.lookout.project.watches).get(self.watch.name, own)
        return settings

    @property
    def schedule(self) -> str:
        return self.settings.schedule or self.watch.schedule

    @cached_property
    def lacks(self) -> str:
        return self.watch.lacks(self.lookout) if self.bot_lacks is None else self.bot_lacks

    @property
    def mode(self) -> Mode:
        if self.standing.mode:
            return self.standing.mode
        # One that has stood up stays up when its token goes missing, and so can say that it has.
        is_up = self.watch.stands_itself_up and (self.standing.since or not self.lacks)
        return "tell" if is_up else "off"

    def next_look(self, now: float) -> float | None:
        """However many were missed, one is due. None if it is off."""
        if self.mode == "off":
            return None
        last = self.standing.counts_from
        if not last or last > now + _CLOCK_SLACK_SECONDS:  # The clock was put back.
            return now
        due = cron.next_after(self.schedule, self.lookout.project.zone, last)
        times = [due.timestamp()] if due else []
        retries = self.standing.failing in ("unreachable", "no credential")
        return min(times + [last + RETRY_SECONDS] * retries, default=None)


def entries(
    lookout: Lookout, standings: Standings, bot_lacks: Mapping[str, str] | None = None
) -> dict[str, Entry]:
    """With `bot_lacks`, the running bot's environment counts rather than this process's."""
    known = standings.all()
    watches = BUILT_IN | {name: scheduled.watch(name, s) for name, s in known.items() if s.cron}
    return {
        name: Entry(watch, known.get(name, Standing()), lookout, (bot_lacks or {}).get(name))
        for name, watch in watches.items()
    }
