"""The judge's score, replays, and the checks that come of repeated mistakes."""

import pytest

from tests.fakes.judge import scripted_judge
from tests.judging.conftest import FLAGS, TRAVERSAL
from tests.repos import SWALLOWED

CHECK = "! grep -n 'open(ROOT' *.py"


def loaders(count):
    return "".join(
        f"def f{n}(x):\n    return open(ROOT + x + '{n}')\n" + "\n" * 9 for n in range(count)
    )


def test_the_score_counts_people_alone_and_a_replay_changes_nothing(bench, repo, landdesk):
    repo.branch("files", {"a.py": loaders(8), "b.py": SWALLOWED})
    landdesk.text("judge", "files")
    for number, verdict in zip(range(2, 6), ("real", "accept", "real", "not-real"), strict=True):
        bench.rule(number, verdict, "said so")
    landdesk.text("verdict", "F7", "real")
    bench.rule(8, "real", route="orchestrator")
    landdesk.text("reply", "F9", "it may be real")

    def traversal():
        score = landdesk.json("evals", "judge")
        assert [(r["name"], r["raised"]) for r in score["by_probability"]] == [
            ("0.9–1.0", 8),
            ("rules only", 1),
        ]
        return tuple(score["by_question"][0][k] for k in ("raised", "real", "not_real", "rate"))

    assert traversal() == (8, 3, 1, None)
    bench.rule(6, "not-real")
    assert traversal() == (8, 3, 2, 0.6)
    assert "Counted apart: 1 verdict by the orchestrator" in landdesk.text("evals", "judge")

    bench.step()
    repo.git("branch", "-D", "files")
    repo.git("-c", "gc.reflogExpireUnreachable=now", "gc", "-q", "--prune=now")
    landdesk.text("desk")
    before = landdesk.findings("--all")
    bench.model.requests.clear()
    bench.model.always = scripted_judge(dict.fromkeys(("'0'", "'1'", "'3'"), "path-traversal"))
    replay = ("judge", "replay", "--model", "claude-haiku-5-5", "--ceiling")
    assert len(landdesk.json(*replay[:3], "claude-opus-5-6", "--ceiling", "0.01")["not_asked"]) == 5
    result = landdesk.json(*replay, "$5")
    assert [result[k] for k in ("caught", "missed", "raised_again", "left_alone")] == [
        ["F3", "F2"],
        ["F4"],
        ["F5"],
        ["F6"],
    ]
    assert {request.body["model"] for request in bench.model.requests} == {"claude-haiku-5-5"}
    assert not any("said so" in request.text for request in bench.model.requests)
    assert landdesk.findings("--all") == before
    assert landdesk(*replay[:-1]).status == 2


@pytest.fixture
def twice(bench, repo, landdesk):
    """F1 and F2 are in one change, which lands and is then mended. F3 is in another."""
    repo.branch("one", {"a.py": loaders(2)})
    repo.branch("two", {"b.py": TRAVERSAL})
    for name in ("one", "two"):
        landdesk.text("judge", name)
    repo.squash("one")
    repo.commit({"a.py": "mended = True\n"})
    bench.model.always = scripted_judge({})
    return bench


def test_a_check_is_proposed_once_for_people_s_verdicts_on_two_changes(twice, landdesk):
    def proposals():
        twice.step()
        return [(p["id"], p["findings"]) for p in landdesk.json("parked", "--all")["proposals"]]

    for number in (1, 2):
        twice.rule(number, "real")
    landdesk.text("verdict", "F3", "real")
    twice.rule(3, "real", route="orchestrator")
    assert proposals() == []
    twice.rule(3, "real")
    assert proposals() == [("P1", ["F2", "F3"])]
    twice.rule(3, "not-real")
    twice.step()
    assert "a verdict that it rested on has changed" in landdesk("approve", "P1").err
    twice.rule(3, "real")
    assert proposals() == [("P1", ["F2", "F3"])]
    landdesk.text("decline", "P1")
    twice.rule(1, "accept", "again")
    assert proposals() == [("P1", ["F2", "F3"])]
    assert not landdesk.json("queue")["tasks"]


@pytest.mark.parametrize(
    ("check", "tier", "reason"),
    [
        (CHECK, "ready", "proved: sh check.sh fails on F1 and F3 and passes on the base"),
        ("! grep -Hn 'open(ROOT' a.py", "you", "not proved: it passes on the change of F3"),
        ("false", "you", "not proved: it fails on the base"),
        (
            CHECK + " >/dev/null",
            "you",
            "not proved: it fails on the change of F1 without naming a.py",
        ),
    ],
)
def test_the_bot_itself_proves_the_new_check(twice, landdesk, monkeypatch, check, tier, reason):
    monkeypatch.setattr("bot.crew.job.MOST_ROUNDS", 1)
    twice.configure(
        f"cat > check.sh <<'X'\n{check}\nX\necho 'It is proved.\n**CHECK:** `sh check.sh`'"
    )
    for number in (1, 3):
        twice.rule(number, "real")
    twice.step()
    landdesk.text("approve", "P1")
    twice.office.carry_on()
    row = landdesk.rows()["landdesk/catch-path-traversal"]
    assert (row["tier"], reason in row["reasons"]) == (tier, True), row
    assert len(twice.office.prompts) == (1 if tier == "ready" else 2)


def test_one_change_seen_twice_is_one_change(twice, repo, landdesk):
    twice.model.always = scripted_judge(FLAGS)
    repo.branch("again", {"b.py": TRAVERSAL}, "Picked")
    landdesk.text("judge", "again")
    for number in (3, 4):
        twice.rule(number, "real")
    twice.step()
    assert not landdesk.json("parked")["proposals"]


def test_a_command_that_the_change_does_not_hold_proves_nothing(twice, landdesk, monkeypatch):
    monkeypatch.setattr("bot.crew.job.MOST_ROUNDS", 0)
    twice.configure(f'echo 1 > NOTES; echo "CHECK: {CHECK}"')
    for number in (1, 3):
        twice.rule(number, "real")
    twice.step()
    landdesk.text("approve", "P1")
    twice.office.carry_on()
    assert "the change holds no check" in landdesk.text("desk")
