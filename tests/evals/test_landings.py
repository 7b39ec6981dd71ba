import json

from bot.git.program import Git
from tests.evals.conftest import NOW, Books
from tests.repos import DAY, HOUR, Repo, numbered


def test_every_way_of_landing_is_recorded_at_its_real_time(books, repo, monkeypatch):
    made = {
        name: books.task(name, {f"{name}.py": name}, [(state, 9)], cleaned=True)
        for name, state in [
            *[("forward", "done"), ("merged", "failed"), ("squashed", "dropped")],
            *[("edited", "done"), ("rebased", "done"), ("forge", "done"), ("open", "done")],
        ]
    }
    books.git_at(8, "merge", "-q", "--ff-only", "landdesk/forward")
    books.merge("merged", 7)
    assert books.landed() == ["merged", "forward"]

    repo.git("merge", "-q", "--squash", "landdesk/squashed")
    books.git_at(6, "commit", "-qm", "In other words")
    repo.git("branch", "-D", "landdesk/squashed")
    (repo.path / "edited.py").write_text("changed on the way")
    repo.git("add", "-A")
    books.git_at(5, "commit", "-qm", "Squashed\n\n    Landdesk-Task: edited\n\n* and more")
    books.git_at(4, "cherry-pick", "landdesk/rebased")
    (repo.path / "forge.py").write_text("changed on the way")
    repo.git("add", "-A")
    books.git_at(3, "commit", "-qm", "No trailer (#7)")
    assert books.elsewhere() == ["Ana"]
    books.pull(7, made["forge"])
    books.pull(8, made["open"], "closed")

    order = ["forge", "rebased", "edited", "squashed", "merged", "forward"]
    assert (books.landed(), books.elsewhere()) == (order, [])
    times = [NOW - hours * HOUR for hours in range(3, 9)]
    assert [books.fate(made[name]).landed_at for name in order] == times

    calls, run = [], Git.run
    monkeypatch.setattr(Git, "run", lambda *args, **kw: calls.append(args[1]) or run(*args, **kw))
    assert books.landed() == order and set(calls) <= {"config", "for-each-ref"}


def test_only_one_of_identical_entrants_lands(books, repo):
    for contest, parts in ((1, ("winner", "loser")), (2, ("entrant", "entrant"))):
        for number, part in enumerate(parts):
            same = {f"{contest}.py": "same"}
            books.task(f"{part}{number}", same, contest=contest, part=part)
    repo.squash("landdesk/loser1")
    books.merge("entrant0", 1)
    repo.commit({"2.py": "same", "README": "touched"})
    repo.commit({"1.py": "other"})
    repo.commit({"2.py": "same", "1.py": "other", "tax.py": ""})
    assert sorted(books.landed()) == ["entrant0", "winner0"]


def test_reverts_their_reverts_and_a_rewritten_base(books, repo, landdesk):
    first, second = (books.task(name, {name: name}) for name in ("first", "second"))
    merge = books.merge("first", 8)
    books.git_at(7, "revert", "-m1", "--no-edit", merge)
    assert books.fate(first) == (NOW - 8 * HOUR, NOW - 7 * HOUR)
    books.git_at(6, "revert", "--no-edit", "HEAD")
    assert books.fate(first).reverted_at is None

    before = repo.git("rev-parse", "main")
    books.git_at(5, "cherry-pick", "landdesk/second")
    assert books.landed() == ["second", "first"]
    books.git_at(2, "commit", "--amend", "-qm", "Reworded (#3)")
    assert books.fate(second) == (NOW - 5 * HOUR, None)
    repo.commit({"second": None}, 'Revert "Reworded" (#4)')
    assert books.fate(second).reverted_at
    repo.git("reset", "-q", "--hard", before)
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "-q", "--prune=now")
    assert (books.landed(), books.elsewhere()) == (["first"], [])

    told = [json.loads(line) for line in landdesk.text("events").splitlines()]
    kinds = [(e["subject"], e["kind"]) for e in told if e["kind"] not in ("asked", "done")]
    assert kinds == [
        *[("T1", "landed"), ("T1", "reverted"), ("T1", "restored")],
        *[("T2", "landed"), ("T2", "reverted"), ("T2", "unlanded")],
    ]


def test_a_commit_in_a_shared_checkout_lands_when_it_is_pushed(repo, tmp_path):
    repo.git("config", "receive.denyCurrentBranch", "ignore")
    books = Books(repo.clone(tmp_path / "mine"), tmp_path / "state")
    task = books.task("shared", workspace="checkout")
    books.repo.commit({"cart.py": numbered(l1="x")}, "Change\n\nLanddesk-Task: shared")
    assert (books.landed(), books.elsewhere()) == ([], [])
    books.git_at(-1, "push", "-q")
    assert books.fate(task).landed_at == NOW + HOUR


def test_work_from_elsewhere_is_one_piece_for_each_branch(tmp_path, landdesk):
    (folder := tmp_path / "old").mkdir()
    repo = Repo(folder)
    repo.git("init", "-q", "-b", "main")
    for age in (200, 100):
        repo.commit({"old": str(age)}, author="Old", ago=age * DAY)
    helped = "Change\n\nCo-Authored-By: Claude <noreply@example.com>"
    for name, message in (("Ben", helped), ("Cy", "Change"), ("Di", "Change")):
        for number in "12":
            repo.branch(name, {name + number: number}, message, author=name)
    repo.git("merge", "-q", "--ff-only", "Cy")
    repo.git("merge", "-q", "--no-edit", "Ben")
    repo.git("cherry-pick", "Di~", "Di")
    repo.commit({"direct": ""}, author="Di")
    answer = landdesk.json("evals", "--since", "all", "--repo", folder)
    landed = {row["name"]: row["landed"] for row in answer["elsewhere"]}
    assert landed == {"Di": 2, "Ben + Claude": 1, "Cy": 1}
    assert "Work started elsewhere is counted from" in answer["notes"][0]
