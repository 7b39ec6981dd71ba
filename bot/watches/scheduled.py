"""A plain request on a cron line: a watch whose every look finds that it is time."""

from bot.watches.seen import Remedy, Seen, Sighting
from bot.watches.standing import Standing
from bot.watches.watch import View, Watch
from bot.wording import clipped


def watch(name: str, standing: Standing) -> Watch:
    gist = clipped(" ".join(standing.request.split()), 120)

    def look(view: View) -> Seen:
        remedy = Remedy(name=name, request=standing.request, gives_up=False)
        due = Sighting(key=str(view.now), thing=name, title=f"Time to: {gist}", remedy=remedy)
        return Seen(sightings=(due,), reason="Its time had come.")

    return Watch(
        name=name,
        tells=f"when it is time to: {gist}",
        acts="starts an agent on that each time",
        schedule=standing.cron,
        look=look,
        address=lambda _: "",  # Its agent needs a model.
    )
