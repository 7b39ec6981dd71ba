"""What happens to the bot's own pull requests: red CI, review comments and conflicts."""

from collections.abc import Iterator
from dataclasses import dataclass

from bot.desk.look import Look
from bot.desk.row import Row
from bot.desk.tiers import where
from bot.evidence import evidence
from bot.forges.forge import Forge, Pull
from bot.tasks.task import GOING, Task
from bot.watches import ci
from bot.watches.seen import Remedy, Seen, Sighting, digest
from bot.watches.watch import View, Watch
from bot.web import WebError
from bot.wording import clipped, counted, listed

_MOST_COMMENTS = 30
_ADDRESS = (
    "Collaborators have reviewed your pull request. Make the changes they ask for, where those"
    " belong to your task, in new commits. End by saying what you did about each comment."
)


def look(view: View) -> Seen:
    forge = view.lookout.hosting.forge()
    pulls = {pull.branch: pull for pull in forge.open_pulls() if not pull.from_fork}
    desk = view.lookout.look(reads=False)
    sightings: list[Sighting] = []
    over: list[str] = []
    problems: list[WebError] = []
    ours = [(row, task) for row in desk.rows if (task := row.facts.task) and task.branch in pulls]
    for row, task in ours:
        # Its agent may be mending these very things, and the next look will tell.
        if task.state not in GOING:
            try:
                sightings += _Pull(view, forge, desk, row, task, pulls[task.branch], over).news()
            except WebError as error:
                problems.append(error)
    names = {task.name for _, task in ours}
    things = (found.sighting.thing for found in view.earlier.still_open())
    return Seen(
        sightings=tuple(sightings),
        cause=problems[0].cause if problems else "",
        reason=str(problems[0]) if problems else f"{counted(len(ours), 'pull request')} of ours.",
        over=(*over, *(thing for thing in things if thing.split()[0] not in names)),
    )


@dataclass(frozen=True)
class _Pull:
    view: View
    forge: Forge
    desk: Look
    row: Row
    task: Task
    pull: Pull
    over: list[str]

    def news(self) -> Iterator[Sighting]:
        yield from self._comments()
        if self.row.work.head == self.pull.head:  # Otherwise newer work waits to be published.
            yield from self._conflict()
            yield from self._ci()

    def _comments(self) -> Iterator[Sighting]:
        thing = f"{self.task.name} comments"
        handed = self.view.earlier.acted_on(thing)
        new = [c for c in self.forge.comments(self.pull) if c.id not in handed][:_MOST_COMMENTS]
        if not new:
            return
        places = [f" on {c.path}" + f":{c.line}" * bool(c.line) if c.path else "" for c in new]
        said = [f"{c.author}{place}: {c.text}" for c, place in zip(new, places, strict=True)]
        authors = listed(list(dict.fromkeys(comment.author for comment in new)))
        marked = evidence("\n\n".join(clipped(text, 4000) for text in said))
        yield Sighting(
            key=f"{thing} {digest(comment.id for comment in new)}",
            thing=thing,
            title=f"{counted(len(new), 'comment')} from {authors} on {self._name}",
            details=tuple(clipped(" ".join(text.split()), 200) for text in said[-3:]),
            url=new[0].url or self.pull.url,
            covers=tuple(comment.id for comment in new),
            remedy=self._remedy(_ADDRESS, marked, gives_up=False),
        )

    def _conflict(self) -> Iterator[Sighting]:
        thing, facts = f"{self.task.name} conflict", self.row.facts
        clash = next((c for c in facts.collisions if c.with_base and c.is_own), None)
        if clash is None:
            self.over.extend([] if facts.unknown else [thing])
            return
        target = self.row.work.target
        # Whatever is merged in gets published, so the base's unpushed commits stay out.
        base = (target == self.desk.trunk and self.desk.pushed_base) or target.head
        request = "Your pull request conflicts with its base. Merge the base in; never rebase."
        yield Sighting(
            key=f"{thing} {self.pull.head}",
            thing=thing,
            title=f"{self._name} conflicts with {target.name} in {where(clash.paths)}",
            url=self.pull.url,
            remedy=self._remedy(request, evidence("\n".join(clash.paths[:50])), base),
        )

    def _ci(self) -> Iterator[Sighting]:
        thing, result = f"{self.task.name} ci", self.view.lookout.hosting.ci(self.pull.head)
        self.over.extend([thing] if result.outcome == "passed" else [])
        if result.outcome != "red":
            return
        key = f"{thing} {self.pull.head}"
        title = f"CI is red on {self._name}: {listed([job.name for job in result.deciding])}"
        if (known := self.view.earlier.keyed(key)) and known.sighting.title == title:
            yield known.sighting
            return
        marked, tail = ci.failures(self.forge, result)
        request = f"CI is red on your pull request. Find the cause and fix it. {ci.RULES}"
        yield Sighting(
            key=key,
            thing=thing,
            title=title,
            excerpt=tail,
            url=result.deciding[0].url or self.pull.url,
            remedy=self._remedy(request, marked),
        )

    def _remedy(self, request: str, marked: str, *bring: str, gives_up: bool = True) -> Remedy:
        head = self.row.work.head  # A reviewer may have pushed to the branch.
        return Remedy(
            request=request,
            evidence=marked,
            task=self.task.id,
            bring=(*[head] * (head != self.task.head), *bring),
            gives_up=gives_up,
        )

    @property
    def _name(self) -> str:
        return f"{self.task.name} (#{self.pull.number})"


WATCH = Watch(
    name="reviews",
    tells="red CI, collaborators' comments and conflicts on the bot's own pull requests",
    acts="hands each back to that task's agent; a person publishes the result",
    schedule="*/5 * * * *",
    look=look,
    address=ci.WATCH.address,
    lacks=ci.WATCH.lacks,
)
