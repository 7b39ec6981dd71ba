"""CI on the base and on the checked-out branch. Git is asked before the forge."""

from dataclasses import dataclass

from bot.evidence import evidence
from bot.forges.forge import Ci, Forge
from bot.forges.locate import NoForge
from bot.git.program import decoded
from bot.git.refs import LOCAL
from bot.watches.seen import Remedy, Seen, Sighting
from bot.watches.standing import NO_FORGE
from bot.watches.watch import View, Watch
from bot.web import WebError
from bot.wording import listed
from bot.work.remotes import Remote

_NEED_A_PERSON = ("no credential", "unreachable", "unknown commit", "cannot tell")
_MOST_PRESSING = (
    "red",
    *_NEED_A_PERSON,
    NO_FORGE,
    "not pushed",
    "running",
    "nothing ran",
    "passed",
)
_MOST_LOGS = 3
RULES = (
    "Never revert somebody else's commit, force-push or merge, and do not weaken a check. If the"
    " fix is not yours to make, such as a flaky runner, a missing secret or an outage, say so,"
    " change nothing and stop."
)


@dataclass(frozen=True)
class _Answer:
    branch: str
    outcome: str
    reason: str
    sighting: Sighting | None = None


def look(view: View) -> Seen:
    try:
        remote = view.lookout.hosting.remote()
    except NoForge as lacking:
        return Seen(outcome=NO_FORGE, cause=NO_FORGE, reason=str(lacking))
    base = view.lookout.glance().base
    answers = [_ask(view, *target, base) for target in _targets(view, remote, base)]
    answers.sort(key=lambda answer: _MOST_PRESSING.index(answer.outcome))
    causes = (a.outcome for a in answers if a.outcome in (*_NEED_A_PERSON, NO_FORGE))
    gone = {found.sighting.thing for found in view.earlier.still_open()} - remote.branches.keys()
    return Seen(
        sightings=tuple(answer.sighting for answer in answers if answer.sighting),
        outcome=answers[0].outcome,
        cause=next(causes, ""),
        reason=" ".join(dict.fromkeys(answer.reason for answer in answers)),
        over=(*(answer.branch for answer in answers if answer.outcome == "passed"), *gone),
    )


def _targets(view: View, remote: Remote, base: str) -> list[tuple[str, str | None]]:
    """Each branch, with its commit if that has been pushed."""
    repository = view.lookout.repository
    heads = {name: ref.head for name, ref in remote.branches.items()}
    targets = [(base, heads.get(base))]
    branch = decoded(repository.git.run("symbolic-ref", "-q", "HEAD").out).strip()
    if not (branch := branch.removeprefix(LOCAL)) or not (here := repository.commit("HEAD")):
        return targets
    there = heads.get(branch)
    if there and not repository.git.run("merge-base", "--is-ancestor", here, there).status:
        pushed: tuple[str, str | None] = branch, there
    else:
        pushed = next(((name, h) for name, h in heads.items() if h == here), (branch, None))
    is_known = pushed in targets or (pushed[1] and pushed[1] == heads.get(base))
    return targets if is_known else [*targets, pushed]


def _ask(view: View, branch: str, commit: str | None, base: str) -> _Answer:
    if commit is None:
        return _Answer(branch, "not pushed", f"{branch} has commits that are not pushed.")
    at = f"{branch} at {commit[:9]}"
    try:
        forge = view.lookout.hosting.forge()
        ci = view.lookout.hosting.ci(commit)
    except NoForge as lacking:
        return _Answer(branch, NO_FORGE, str(lacking))
    except WebError as error:
        about = f"{at}: " if error.cause == "unknown commit" else ""
        return _Answer(branch, error.cause, about + str(error))
    if ci.outcome == "cannot tell":
        jobs = listed([f"{job.name} ({job.said})" for job in ci.deciding])
        return _Answer(branch, ci.outcome, f"CI gave no verdict on {at}: {jobs}. Run it again.")
    if ci.outcome != "red":
        return _Answer(branch, ci.outcome, f"{at}: {ci.outcome}.")
    known = view.earlier.keyed(commit)
    title = f"CI is red on {at}: {listed([job.name for job in ci.deciding])}"
    if known and known.sighting.title == title:
        return _Answer(branch, "red", f"{at}: red.", known.sighting)
    try:
        marked, tail = failures(forge, ci)
    except WebError as error:
        return _Answer(branch, error.cause, f"{at} is red, but its log is out of reach: {error}")
    author = view.lookout.repository.git.text("log", "-1", "--format=%s · %aN", commit).strip()
    remedy = Remedy(
        name=f"fix ci {branch}",
        title=f"Fix CI on {branch}",
        request=f"CI is red at commit {commit[:9]}. Find the cause and fix it.",
        evidence=f"{RULES}\n{marked}",
        start=commit,
        fixes="" if branch == base else branch,
    )
    sighting = Sighting(
        key=commit,
        thing=branch,
        title=title,
        details=(author,),
        excerpt=tail,
        url=ci.deciding[0].url,
        remedy=remedy,
    )
    return _Answer(branch, "red", f"{at}: red.", sighting)


def failures(forge: Forge, ci: Ci) -> tuple[str, str]:
    """The failing steps and their logs for an agent, and the first one's end for people."""
    logs = [(job, forge.failure(job)) for job in ci.deciding[:_MOST_LOGS]]
    parts = [f"Job: {job.name}\nStep: {f.step or 'unknown'}\n{f.log}" for job, f in logs]
    parts += [f"Also red: {job.name}" for job in ci.deciding[_MOST_LOGS:20]]
    return evidence("\n\n".join(parts)), logs[0][1].log


WATCH = Watch(
    name="ci",
    tells="red CI on the base or the checked-out branch",
    acts="starts an agent on each red commit",
    schedule="*/10 * * * *",
    look=look,
    address=lambda lookout: lookout.hosting.location().api,
    lacks=lambda lookout: lookout.hosting.lacks(),
    stands_itself_up=True,
)
