"""A race from chat, through a real process. The agents are scripts, so this proves plumbing."""

from tests.conformance.conftest import on_platforms
from tests.fakes.chat import eventually
from tests.repos import INJECTION, numbered
from tests.tasks.conftest import scripted

ASKS = """case "$prompt" in
*euros*) sed -i 3s/line/euros/ cart.py; cp {db} . ;;
*) echo "Which currency?" ;;
esac"""


@on_platforms
async def test_a_race_runs_to_a_pick_and_lands(team, chat, repo, tmp_path):
    repo.branch("older", {"cart.py": numbered(l3="theirs")})
    (tmp_path / "db.py").write_text(INJECTION)
    agents = {
        "asks": scripted(ASKS.format(db=tmp_path / "db.py")),
        "tidy": scripted("sed -i 3s/line/tidy/ cart.py"),
    }
    team.configure(top={"sandbox": "off", "agents": agents})
    await team.start()
    if chat.name == "slack":
        await chat.command(chat.ben, "round prices --agents asks,tidy", name="/race")
    else:
        await chat.slash(chat.ben, "race", words="round prices", agents="asks,tidy")
    await chat.redeliver()
    await team.hears("Queued race R1", "ceiling of $20.00")
    standings = await team.hears("Race R1 · shop")
    question = await team.hears("round-prices-r1-1", "The agent asks", "Which currency?")
    await chat.reply(chat.ben, standings, "pick 2")  # Advice to a colleague.
    await chat.reply(chat.ben, standings, "tell round-prices-r1-1 in euros")
    finished = await team.hears("All have finished. round-prices-r1-2 leads")
    for call in (question, finished):
        assert (call.thread, call.pinged) == (standings.id, {chat.ben})
    await team.shows(standings, "behind #2 on open findings")
    assert standings.text.index("#2 round") < standings.text.index("#1 round")
    assert standings.buttons[-2:] == ["Pick #1", "Pick #2"]
    warning = await team.hears("older and race-R1 collide")
    assert not team.said("Task round") + team.said("F1 · SQL injection")

    await chat.react(chat.cy, standings, "2️⃣")
    await team.hears("Only members")
    if chat.name == "discord":
        await chat.react(chat.ben, standings, "1️⃣")
        await chat.redeliver()
    else:
        await team.stop()
        await chat.react(chat.ben, standings, "1️⃣")
        await team.start()
    await team.hears("round-prices-r1-1 wins R1")
    await chat.command(chat.ana, "pick round-prices-r1-2")
    await team.hears("R1 is over: Ben picked round-prices-r1-1")
    await team.hears("Task round-prices-r1-1")
    await team.hears("F1 · SQL injection")
    await team.hears("landdesk/round-prices-r1-1 and older collide")
    assert team.said("collide in") == [warning]

    repo.squash("landdesk/round-prices-r1-1")
    cleaned = "SELECT count(*) FROM tasks WHERE json_extract(facts, '$.cleaned')"
    await eventually(lambda: team.query(cleaned) == [(2,)])
    assert team.query("SELECT state FROM tasks") == [("done",), ("dropped",)]
    assert "tidy 3" in repo.git("show", "landdesk/round-prices-r1-2:cart.py")
    assert team.said("Race R1 · shop") == [standings]
    assert "Over: Ben picked" in standings.text
    assert (team.said("All have finished"), len(team.said("wins R1"))) == ([finished], 1)
    await chat.command(chat.ana, "evals")
    scores = " ".join((await team.hears("Scorecard · shop", "Races won")).text.split())
    assert "Landed 1 of 2 later reverted 0" in scores
    assert "Races won 1 of 2" in scores
