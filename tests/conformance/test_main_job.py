"""What every surface must do, through the real client libraries and a real process."""

import signal

from tests.conformance.conftest import on_all
from tests.repos import SAFE_QUERY, numbered


@on_all
async def test_a_warning_and_a_finding_arrive_once_and_are_edited(team, repo):
    await team.start()
    team.make_conflict()
    team.make_injection()
    warning = await team.hears("⇄ csv-export and new-checkout collide in cart.py")
    finding = await team.hears("F1 · SQL injection · search")
    assert "new-checkout should give way to csv-export" in warning.text
    assert "db.py:2" in finding.text
    assert finding.buttons == ["Real", "Not real"]

    await team.quiet()
    await team.stop(signal.SIGKILL)
    await team.start()
    repo.branch("new-checkout", {"cart.py": numbered(l20="checkout")})
    repo.branch("search", {"db.py": SAFE_QUERY})
    assert await team.hears("✓ Cleared", "collide in cart.py") is warning
    assert await team.hears("F1", "Gone") is finding
    await team.after_a_pass()
    assert team.said("collide in cart.py") == [warning]
    assert team.said("F1 · SQL injection") == [finding]


@on_all
async def test_verdicts_by_each_route_stick_across_a_restart(team, chat, landdesk):
    finding = await team.with_finding()
    await chat.command(chat.ana, "VERDICT f1 Real “it’s user input”")
    await team.shows(finding, ": it’s user input")
    await team.quiet()
    assert await team.stop() == 0
    await team.start()
    assert landdesk.findings()[0]["verdict"] == "real"
    await chat.click(chat.ana, finding, "Not real")
    await team.shows(finding, "Not real · Ana")
    await chat.reply(chat.ana, finding, "real because users type it")
    await team.shows(finding, ": users type it")
    await chat.command(chat.ana, "accept F1 admin only")
    await team.shows(finding, "Real but accepted · Ana")
    await team.quiet()
    await team.restart()
    await chat.command(chat.ana, "")
    await team.hears("Desk · shop · 1 ready")
    history = landdesk.findings("--all")[0]["history"]
    assert [event["kind"] for event in history][1:] == ["real", "not-real", "real", "accept"]


@on_all
async def test_other_replies_are_answers_and_a_shell_verdict_is_shown(team, chat, landdesk):
    finding = await team.with_finding()
    await chat.reply(chat.ana, finding, "Not really sure")
    await team.hears("Recorded as an answer to F1")
    await team.shows(finding, "Ana answered: Not really sure")
    assert landdesk.rows()["search"]["tier"] == "you"
    assert landdesk("verdict", "F1", "real").err == ""
    await team.shows(finding, "Real · ana (scripted)")


@on_all
async def test_the_digest_arrives_and_leads_with_what_changed(team, repo):
    team.configure(digest="* * * * * *", look_seconds=60)
    team.make_injection()
    await team.start()
    digest = await team.hears("Digest · shop")
    assert "Open findings" in digest.text
    repo.branch("tidy", {"tax.py": numbered(l1="tidy")})
    later = await team.hears("Digest · shop", "New: tidy")
    assert later.text.index("Since the last digest") < later.text.index("Ready")


@on_all
async def test_commands_answer_as_people_type_them(team, chat):
    team.make_conflict()
    await team.start()
    for typed, answer in {
        "Desk —all": "1 ready, 1 waits on its author",
        "SHOW ‘new-checkout’": "this one should give way",
        "forcast": "Did you mean forecast?",
        "show csv-exprot": "Did you mean csv-export?",
        "diff csv-export": "Diff · csv-export",
    }.items():
        await chat.command(chat.ana, typed)
        await team.hears(answer)
    await team.quiet()
    assert any("+csv" in text for seen in chat.seen for text in (seen.text, *seen.files.values()))


@on_all
async def test_a_second_copy_refuses_and_the_first_stops_cleanly(team):
    await team.start()
    second = await team.spawn()
    assert await second.wait() == 1
    assert "already running" in team.log.read_text()
    assert await team.stop(signal.SIGINT) == 0
