"""Tiers, their order, and the views of one piece of work."""

import subprocess

from tests.repos import DAY, HOUR, INJECTION, numbered


def test_tiers_come_in_order_smallest_first_then_longest_wait(repo, landdesk):
    repo.branch("large", {"a": numbered(9)}, ago=3 * DAY)
    repo.branch("small-new", {"b": "1\n"}, ago=HOUR)
    repo.branch("small-old", {"c": "1\n"}, ago=2 * DAY)
    repo.branch("draft", {"d": "1\n"}, "Draft: try this")
    repo.branch("wip", {"e": "1\n"}, "WIP")
    assert [(row["name"], row["tier"]) for row in landdesk.rows().values()] == [
        *(("small-old", "ready"), ("small-new", "ready"), ("large", "ready")),
        *(("draft", "you"), ("wip", "author")),
    ]
    desk = landdesk.text()
    assert desk.startswith("Desk · shop · 3 ready, 1 waits on you, 1 on its author\n")
    assert "small-old  +1 −0  Ana · 2 d" in desk
    assert desk.count("no checks") == 1


def test_a_finding_moves_its_work_through_the_tiers(repo, landdesk):
    repo.branch("search", {"db.py": INJECTION})
    assert landdesk.rows()["search"]["tier"] == "author"
    for said, tier in (
        ("reply F1 it is escaped earlier", "you"),
        ("verdict F1 real", "author"),
        ("accept F1 admins only", "ready"),
        ("verdict F1 not-real", "ready"),
    ):
        landdesk.text(*said.split())
        assert landdesk.rows()["search"]["tier"] == tier


def test_a_check_that_nobody_ran_waits_on_you(repo, landdesk, tmp_path):
    repo.branch("work", {"a": "1\n"})
    config = tmp_path / "team.toml"
    config.write_text('[projects.shop]\nrepo = "shop"\nchecks = { test = "pytest" }\n')
    row = landdesk.rows("--config", config)["work"]
    assert (row["tier"], row["reasons"]) == ("you", ["test not run at its head", "rules only"])


def test_what_cannot_be_read_is_never_ready(repo, landdesk):
    repo.branch("huge", {"big.py": "x = 1\n" * 200_000})
    repo.git("checkout", "-q", "--orphan", "stranger")
    repo.commit({"z": "1\n"})
    repo.git("checkout", "-q", "main")
    rows = landdesk.rows()
    assert [row["tier"] for row in rows.values()] == ["you", "you"]
    assert "over 1 MB" in rows["huge"]["reasons"][0]
    assert "shares no history" in rows["stranger"]["reasons"][0]
    assert landdesk.json("forecast")["unknown"][0]["a"] == "stranger"


def test_mine_goes_by_the_git_address(repo, landdesk):
    repo.branch("hers", {"a": "1\n"})
    repo.branch("his", {"b": "1\n"}, author="Ben")
    assert "user.email" in landdesk("desk", "mine").err
    repo.git("config", "user.email", "Ben@example.com")
    assert set(landdesk.rows("mine")) == {"his"}


def test_show_has_the_whole_review_and_diff_applies(repo, landdesk):
    repo.branch("search", {"db.py": INJECTION, "cart.py": numbered(l1="a")}, "Search by name")
    repo.branch("rival", {"cart.py": numbered(l1="b")})
    review = landdesk.text("show", "Search")
    for part in ("Search by name", "db.py  +2 −0", "F1", "⇄ rival in cart.py", "Cost: unknown"):
        assert part in review
    patch = landdesk.text("diff", "search")
    subprocess.run(["git", "apply"], input=patch, text=True, cwd=repo.path, check=True)
    assert (repo.path / "db.py").read_text() == INJECTION


def test_show_agrees_with_the_whole_desk_about_old_work(repo, landdesk):
    repo.branch("older", {"a.rb": "1\n"}, ago=40 * DAY)
    repo.branch("old", {"a.rb": "2\n"}, ago=30 * DAY)
    assert landdesk.json("show", "old")["reasons"] == landdesk.rows("--all")["old"]["reasons"]
    assert "a.rb read only for secrets" in landdesk.text("show", "old")
