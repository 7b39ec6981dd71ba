"""Whatever changes, the very next look of a running bot is that of one that has just started."""

import asyncio
import random
import shutil
from asyncio import to_thread

import pytest

from bot.checks import standing
from bot.evals import judge_record, runs
from bot.forges.board import Board
from bot.forges.forge import Ci, Job, Pull
from bot.git import stamp
from bot.journal.events import LANDDESK, Act, Actor
from bot.journal.revisions import revisions
from bot.judge.findings import Findings
from bot.judge.judgements import Judgements
from bot.judge.model.raised import Judged
from bot.tasks.check_runs import CheckRuns, wanted_for
from bot.tasks.store import Tasks
from bot.tasks.task import Asker, Task
from tests.fakes.chat import eventually
from tests.repos import INJECTION, Repo, numbered
from tests.runner.needs import slow

ANA = Act(Actor("U1", "Ana", "slack", "button"))


def add_task(running, state):
    draft = Task(
        **{"project": running.id, "request": "Do", "agent": "a", "state": state},
        asker=Asker("U1", "Ana", "slack"),
        asked_at=running.lookout.glance().at,
    )
    return Tasks(running.elsewhere).add(draft, state, (), Act(LANDDESK))


def rule(running, verdict):
    findings = Findings(running.elsewhere)
    findings.decide(findings.get(1), verdict, "", ANA)


def pass_checks(running, work):
    outcome, plan = standing.Outcome("test", "green"), running.newcomer().plan()
    standing.keep(running.elsewhere, running.id, plan, work.commits[0].tree, outcome)


def close_pull(running, work):
    pull = Pull(7, "closed", "", "", "", "ana", work.head, work.name, "main", "", False, False, "")
    Board(running.elsewhere, running.id).keep_pull(pull)


def union_for_cart(running, _):
    (running.repo.path / ".git/info").mkdir()
    (running.repo.path / ".git/info/attributes").write_text("cart.py merge=union\n")


CHANGES = {
    "commit": lambda r, _: r.repo.branch("team/one", {"more.py": "1\n"}),
    "ref alone": lambda r, _: r.repo.git("update-ref", "refs/heads/team/one", "two"),
    "new folder of refs": lambda r, w: r.repo.git("update-ref", "refs/heads/team/a/b", w.head),
    "deletion": lambda r, _: r.repo.git("update-ref", "-d", "refs/heads/two"),
    "base": lambda r, _: r.repo.commit({"cart.py": numbered(l3="main")}),
    "setting": lambda r, _: r.repo.git("config", "--global", "merge.default", "union"),
    "attributes": union_for_cart,
    "verdict": lambda r, _: rule(r, "not-real"),
    "check asked": lambda r, work: CheckRuns(r.elsewhere).add(r.id, wanted_for(work)),
    "check result": pass_checks,
    "ci": lambda r, work: Board(r.elsewhere, r.id).keep_ci(work.head, Ci((Job("t", "red"),))),
    "pull": close_pull,
    "judge": lambda r, work: Judgements(r.elsewhere, r.id).keep(work, Judged(), "model", 0),
    "task state": lambda r, _: Tasks(r.elsewhere).set(1, state="failed"),
    "task progress": lambda r, _: Tasks(r.elsewhere).set(1, dollars={"billed": 1}),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_shows_at_once(running, repo, change):
    repo.branch("team/one", {"cart.py": numbered(l3="a"), "db.py": INJECTION})
    repo.branch("two", {"cart.py": numbered(l3="b")})
    add_task(running, "working")
    before = running.warm()
    CHANGES[change](running, before.by_name["team/one"])
    rows = running.lookout.look().rows
    assert rows != before.rows
    assert rows == running.newcomer().look().rows


@pytest.mark.parametrize("storage", ["packed", "worktree"])
def test_refs_kept_elsewhere_are_followed(running, repo, tmp_path, storage):
    repo.branch("one", {"a": "1\n"})
    repo.git("pack-refs", "--all")
    repo.git("worktree", "add", "-q", "--detach", tmp_path / "tree")
    tree = Repo(tmp_path / "tree")
    first = tree.commit({"b": "1\n"})
    repository = running.lookout.repository

    def listed():
        return [one.head for one in (*repository.refs(), *repository.worktrees())]

    def is_still():
        running.gits.clear()
        return listed() and not running.gits

    asyncio.run(eventually(is_still))
    if storage == "packed":
        gone = repo.git("rev-parse", "one")
        repo.git("branch", "-D", "one")
        assert gone not in listed()
    else:
        second = tree.commit({"b": "2\n"})
        assert (first in listed(), second in listed()) == (False, True)
        asyncio.run(eventually(is_still))
        shutil.rmtree(tree.path)
        assert second not in listed()


def test_a_stamp_taken_within_a_tick_of_a_change_is_not_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(stamp.time, "time_ns", lambda: tmp_path.stat().st_ctime_ns + 10**6)
    watched = stamp.Stamp(lambda: [tmp_path])
    assert watched.current() is not watched.current()


def test_a_revision_that_was_rolled_back_does_not_come_again(running):
    seen = set()
    for _ in range(2):
        with pytest.raises(ZeroDivisionError), running.journal.transaction():
            Board(running.journal, running.id).keep_ci("head", Ci())
            seen.add(revisions(running.journal).checks)
            raise ZeroDivisionError
    assert len(seen) == 2


def test_scores_follow_verdicts_and_tasks(running, repo):
    repo.branch("landdesk/asking", {"db.py": INJECTION})
    task = add_task(running, "asking")
    running.warm()

    def scored():
        (run,) = runs.of_project(running.journal, running.lookout, "agent")
        score = judge_record.tables(running.journal, [running.id])["question"]["sql-injection"]
        return run.outlook, list(run.rulings), score.real

    assert scored() == ("people", [], 0)
    rule(running, "real")
    assert scored() == ("people", [True], 1)
    Tasks(running.elsewhere).set(task.id, state="dropped")
    assert scored() == ("lost", [True], 1)


async def test_a_followed_worktree_is_not_asked_again_until_it_is_saved(running, repo, tmp_path):
    repo.branch("done", {"cart.py": numbered(l3="a")})
    repo.branch("typing", {"tax.py": numbered(l3="b")})
    repo.git("worktree", "add", "-q", tmp_path / "tree", "typing")
    lookout, cues, wanted = running.lookout, [], []
    lookout.forecaster.cue = lambda: wanted.append(1)
    following = asyncio.create_task(lookout.edits.worktrees.follow(lambda: cues.append(1), 3600))

    async def saved(text):
        cues.clear()
        (tmp_path / "spare").write_text(text)
        (tmp_path / "spare").rename(tmp_path / "tree/cart.py")
        await eventually(lambda: cues)
        return await to_thread(lookout.look)

    await asyncio.sleep(0)
    assert not (await to_thread(running.warm)).by_name["typing"].dirty
    look = await saved(numbered(l20="far away"))
    assert look.by_name["typing"].dirty and not look.forecast.collisions
    # A later save is forecast on the side, and no look waits for that.
    look = await saved(numbered(l3="b"))
    assert wanted and not look.forecast.collisions
    assert await to_thread(lookout.forecaster.catch_up)
    (collision,) = (await to_thread(lookout.look)).forecast.collisions
    assert collision.uncommitted == ("typing",)
    await to_thread(Repo(tmp_path / "tree").commit, {})
    look = await to_thread(lookout.look)
    assert [(c.sides, c.uncommitted) for c in look.forecast.collisions] == [(collision.sides, ())]
    following.cancel()
    await asyncio.wait([following])


@slow
@pytest.mark.parametrize("seed", range(2))
def test_a_revised_forecast_is_the_one_made_from_nothing(running, repo, tmp_path, seed):
    chance, names = random.Random(seed), [f"b{number}" for number in range(4)]
    repo.branch("b0", {"cart.py": numbered(l3="parent")})
    repo.branch("b1", {"child.py": ""}, start="b0")
    repo.branch("b2", {"cart.py": numbered(l3="rival")})
    trees = [tmp_path / name for name in ("left", "right")]
    for tree in trees:
        repo.git("worktree", "add", "-q", "-b", tree.name, tree)
    (trees[0] / "cart.py").write_text(numbered(l3="typed"))
    (shells := tmp_path / "shells").mkdir()
    met = set()
    for step in range(12):
        edit = {
            chance.choice(("cart.py", "tax.py")): numbered(
                **{f"l{chance.choice((3, 9))}": str(step)}
            )
        }
        name, existing = chance.choice(names), repo.git("branch", "--list", "b*").split()
        match chance.choice(("branch",) * 4 + ("save", "save", "delete", "base")):
            case "branch":
                repo.branch(name, edit, start=chance.choice(["main", *existing]))
            case "save":
                ((path, text),) = edit.items()
                (chance.choice(trees) / path).write_text(text)
            case "delete":
                repo.git("branch", "-D", name, check=False)
            case "base":
                repo.commit(edit)
        expected = running.newcomer().look().forecast
        assert running.lookout.look().forecast == expected
        assert running.newcomer(shells).look().forecast == expected
        met |= {k for c in expected.collisions for k in ("inherited", "uncommitted") if vars(c)[k]}
    assert met == {"inherited", "uncommitted"}
