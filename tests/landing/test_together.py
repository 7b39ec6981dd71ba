"""The checks on the merged landing order, with real git and real checks."""

import asyncio
from dataclasses import replace

import pytest

from bot.config.settings import Notices
from bot.crew.crew import Crew
from bot.crew.together import _due
from bot.desk.mutes import Mutes
from bot.journal.events import LANDDESK, Act
from bot.landing.breakages import Breakages
from bot.tasks.check_runs import CheckRuns, wanted_for
from bot.tasks.task import Asker
from handlers.cards.card import Card
from handlers.cli.invocation import read_arguments
from handlers.cli.setup import open_setup
from handlers.cli.sites import sites_of
from handlers.notices import together
from handlers.notices.destination import Destination
from handlers.notices.digest import Digest
from handlers.notices.follower import Follower
from tests.landing.conftest import CALL, RENAME
from tests.repos import DAY
from tests.runner.needs import slow


def opened():
    setup = open_setup(read_arguments([]), patient=False, prefers_here=True)
    return setup, sites_of(setup)[0]


def messages(setup):
    rows = setup.journal.run("SELECT lane, card FROM outbox WHERE NOT reply ORDER BY id")
    return [(row["lane"], Card.from_json(row["card"]).text) for row in rows]


def told(setup):
    Follower(setup.journal, setup.config, setup.lookouts, ["slack"]).follow()
    return [text for _, text in messages(setup)]


@slow
def test_a_warning_is_said_once_edited_and_cleared(shop, repo, landdesk):
    shop.configure(slack_channel="C1")
    repo.branch("rename", RENAME)
    repo.branch("call", CALL)
    refs = repo.git("for-each-ref")
    found = shop.together()
    assert (found["result"], found["culprits"]) == ("red", ["call", "rename"])
    assert repo.git("for-each-ref") == refs
    setup, site = opened()
    (warning,) = told(setup)
    assert "call and rename fail test together" in warning and "use/new.sh broke" in warning
    repo.branch("call", {"use/new.sh": ":\n"})
    assert "together" not in landdesk.text("desk")
    _due(site)
    (warning,) = told(setup)
    assert "call changed since" in warning
    assert shop.together()["result"] == "green"
    (warning,) = told(setup)
    assert warning.startswith("✓ Cleared")
    assert "These 2 land together, green" in landdesk.text("desk")
    repo.commit({"later": "1\n"})
    assert "together, green" not in landdesk.text("desk")


@slow
def test_the_rename_is_named_among_sixteen_in_twelve_runs(shop, repo, landdesk):
    shop.configure(checks={"other": f"echo >> {shop.office.folder}/other"})
    for number in range(14):
        repo.branch(f"w{number}", {f"w{number}": "line\n" * (number // 2 + 1)})
    repo.branch("rename", RENAME)
    repo.branch("call", CALL)
    found = shop.together()
    assert (len(found["heads"]), found["culprits"]) == (16, ["call", "rename"])
    assert found["runs"] == shop.runs <= 12
    assert (shop.office.folder / "other").read_text() == "\n"
    assert (shop.together()["culprits"], shop.runs) == (found["culprits"], found["runs"])
    assert "call and rename fail test together" in landdesk.text("desk")
    assert "call and rename fail test together" in landdesk.text("show", "call")
    assert "Collisions: none" in landdesk.text("show", "w1")


@slow
@pytest.mark.parametrize(
    ("first", "reason"),
    [
        ("false", "red on main itself"),
        ("no-such-tool", "not installed"),
    ],
)
def test_nobody_is_blamed_for_what_cannot_be_told(shop, repo, landdesk, first, reason):
    shop.configure(first.format(runs=shop.office.folder / "runs"))
    repo.branch("one", {"one": "1\n"})
    repo.branch("two", {"two": "2\n"})
    for found in (shop.together(), shop.together()):
        assert (found["result"], found["culprits"]) == ("unknown", [])
        assert reason in found["reason"]
    assert "green" not in landdesk.text("desk")


@slow
@pytest.mark.parametrize(("red_runs", "branches"), [("1", 2), ("1|3|4", 4), ("1", 12)])
def test_a_flake_blames_nobody_and_is_soon_seen(shop, repo, red_runs, branches):
    shop.configure(f"case $(($(wc -l < {shop.office.folder}/runs))) in {red_runs}) exit 1; esac")
    for number in range(branches):
        repo.branch(f"w{number}", {f"w{number}": "1\n"})
    found = shop.together()
    assert (found["result"], found["culprits"], found["flaky"]) == ("unknown", [], True)
    assert shop.runs <= 12


@slow
def test_an_outage_that_has_passed_is_not_remembered(shop, repo, tmp_path):
    shop.configure(f"test ! -e {tmp_path}/down || exit 1")
    repo.branch("one", {"one": "1\n"})
    repo.branch("two", {"two": "2\n"})
    (tmp_path / "down").touch()
    assert "red on main itself" in shop.together()["reason"]
    (tmp_path / "down").unlink()
    assert shop.together()["result"] == "green"


@slow
def test_a_stacked_culprit_is_named_with_its_parent(shop, repo):
    repo.branch("rename", RENAME)
    repo.git("branch", "call", "rename")
    repo.branch("call", CALL)
    assert shop.together()["culprits"] == ["rename", "call"]


@slow
def test_the_desk_does_not_offer_what_fails_together(shop, repo, landdesk):
    for name, files in {"rename": RENAME, "call": CALL}.items():
        repo.branch(name, files)
        landdesk.text("check", name)
    assert "These 2 merge together" in landdesk.text("desk")
    shop.together()
    assert "merge together" not in landdesk.text("desk")


def test_one_piece_may_fail_on_todays_base_alone(shop, repo, landdesk):
    repo.branch("call", CALL)
    repo.branch("other", {"other": "1\n"})
    repo.commit(RENAME)
    assert "call fails test on today's main" in landdesk.text("check", "--together")


def test_it_takes_work_or_together_and_knows_nothing_of_no_work(shop, landdesk):
    assert "needs WORK or --together" in landdesk("check").err
    assert "not both" in landdesk("check", "main", "--together").err
    assert (shop.together()["result"], shop.runs) == ("unknown", 0)


@slow
def test_a_copy_of_a_forks_commit_is_left_out_and_named(shop, repo):
    head = repo.branch("theirs", {"use/theirs.sh": "false\n"})
    repo.branch("ours", {"ours": "1\n"})
    setup, site = opened()
    setup.journal.run("INSERT INTO fork_heads VALUES (?, ?)", site.lookout.id, head)
    found = shop.together()
    assert (found["result"], list(found["heads"])) == ("green", ["ours"])
    assert "no admin has approved" in found["left_out"]["theirs"]


@slow
def test_modes_mutes_and_public_channels_are_obeyed(shop, repo, tmp_path):
    shop.configure(slack_channel="C1", public=True, slack_members_channel="C2")
    repo.branch("rename", RENAME)
    repo.branch("call", CALL)
    shop.together()
    setup, site = opened()
    journal, id = setup.journal, site.lookout.id

    def warned(mode="now"):
        together.warn(
            journal, id, replace(site.project, notices=Notices(collision=mode)), ["slack"]
        )
        return dict(messages(setup))

    assert warned("digest") == warned("off") == {}
    Mutes(journal).set(id, "work", "call", True, Act(LANDDESK))
    assert warned() == {}
    Mutes(journal).set(id, "work", "call", False, Act(LANDDESK))
    assert list(warned()) == ["C2"]
    repo.git("remote", "add", "origin", str(repo.clone(tmp_path / "origin", "--bare").path))
    site.lookout.fetch()
    look = site.lookout.look()
    Breakages(journal, id).update(look)
    said = warned()
    assert "fail test together" in said["C1"] and "broke" not in said["C1"]
    assert "broke" in said["C2"]
    for at in (look.at, look.at + 8 * DAY):
        digest = Digest(journal, Destination("slack", "C3", True, False), site.project, at)
        digest.send_if_due(look, Mutes(journal).of(id), {})
    assert "call and rename fail test together" in dict(messages(setup))["C3"]


def serve(setup, *steps):
    """Runs a crew until each step in turn has returned something true."""

    async def run():
        crew = asyncio.create_task(Crew(sites_of(setup)).run())
        async with asyncio.timeout(60):
            for step in steps:
                while not await asyncio.to_thread(step):
                    assert not (await asyncio.wait([crew], timeout=0.05))[0]
        crew.cancel()
        await asyncio.wait([crew])

    asyncio.run(run())


@slow
def test_the_bots_own_tasks_are_tried_unasked_once_and_give_way(shop, repo, landdesk, tmp_path):
    begun, go = tmp_path / "begun", tmp_path / "go"
    stall = f"if [ $(ls made-* | wc -l) = 2 ] && [ ! -e {go} ]; then touch {begun}; tail -f /dev/null; fi"  # noqa: E501
    script = 'echo 1 > "$(mktemp made-XXXXXX)"'
    shop.configure(stall, script, {"max_checks": 1}, look_seconds=1)
    shop.office.start("one")
    shop.office.start("two")
    repo.branch("persons", {"persons": "1\n"})
    setup, site = opened()
    runs = CheckRuns(setup.journal)
    work = next(work for work in site.lookout.glance().works if work.name == "persons")

    def ask_for_a_check():
        go.touch()
        return runs.add(site.lookout.id, wanted_for(work, asker=Asker("ana", "ana", "shell", "")))

    serve(setup, begun.exists, ask_for_a_check, lambda: not runs.waiting(), lambda: not _due(site))
    (found,) = landdesk.json("desk")["together"]
    assert sorted(found["green"]) == ["landdesk/one", "landdesk/two"]
    assert "persons" in found["order"]
    assert shop.runs == 5  # Each task, the one cut short, the person's, and the two together.
