"""A plain request on a cron line: a watch whose every look finds that it is time."""

import re

from bot import cron
from bot.errors import BadInput
from bot.secrets import mask
from bot.watches.seen import Remedy, Seen, Sighting
from bot.watches.standing import Standing
from bot.watches.watch import View, Watch
from bot.wording import clipped

_WHEN_AND_WORDS = re.compile(
    r"""["“'‘`]?(@\w+|(?:[\w*,/#?.–—-]+\s+){4}[\w*,/#?.–—-]+)["”'’`]?[,:]?\s+(\S.*)""", re.DOTALL
)
_ONE_MORE_FIELD = re.compile(
    r"""(?:[\d*?,/–—-]|mon|tue|wed|thu|fri|sat|sun)+["”'’`]?(?:\s|$)""", re.IGNORECASE
)


def when_and_what(typed: str) -> tuple[str, str]:
    if not (found := _WHEN_AND_WORDS.fullmatch(typed)):
        raise BadInput('Give a cron line, then the request: schedule "0 9 * * 1" tidy the docs')
    when = re.sub("[–—]", "-", " ".join(found[1].split())).rstrip(",")
    cron.check(when, f"{when} is not")
    if _ONE_MORE_FIELD.match(found[2]) and found[2][0] not in "-–—":
        raise BadInput(
            "A cron line has five fields, not six: minute, hour, day, month and weekday."
        )
    return when, mask(re.sub(r"""^["“]([^"“”]*)["”]$""", r"\1", found[2].lstrip("-–— ")))


def watch(name: str, standing: Standing) -> Watch:
    gist = clipped(" ".join(standing.request.split()), 120)

    def look(view: View) -> Seen:
        remedy = Remedy(name=name, request=standing.request, gives_up=False)
        due = Sighting(key=str(view.now), thing=name, title=f"Scheduled: {gist}", remedy=remedy)
        return Seen(sightings=(due,), reason="Its time had come.")

    return Watch(
        name=name,
        tells=gist,
        acts="starts an agent on that each time",
        schedule=standing.cron,
        look=look,
        address=lambda _: "",  # Its agent needs a model.
    )
