"""Uncommitted edits, through a real process. No look is due, so only a notification can cue one."""

import os
from pathlib import Path

from tests.conformance.conftest import on, on_platforms
from tests.fakes.chat import eventually
from tests.repos import numbered
from tests.runner.needs import needs, slow
from tests.tasks.conftest import scripted

pytestmark = slow


@on("slack", "terminal")
async def test_an_agents_save_collides_with_a_persons(team, chat, repo, tmp_path, landdesk):
    needs("bwrap")
    script = 'mkfifo "$HOME/go"; cat "$HOME/go"; sed -i "3s/.*/agent/" cart.py; cat "$HOME/go"'
    team.configure(look_seconds=3600, top={"agents": {"sh": scripted(script)}})
    repo.git("worktree", "add", "-q", "-b", "typing", tmp_path / "tree")
    await team.start()
    await chat.command(chat.ana, "start edit cart")
    go = Path(os.environ["LANDDESK_HOME"], "tasks/edit-cart/home/go")
    await eventually(go.exists)
    (tmp_path / "tree/cart.py").write_text(numbered(l3="person", l4="person"))
    os.close(os.open(go, os.O_RDWR))
    await team.hears(
        "landdesk/edit-cart (uncommitted) and typing (uncommitted) collide in cart.py",
        "line 3 in landdesk/edit-cart; lines 3–4 in typing",
    )
    (found,) = landdesk.json("forecast", "--config", team.config)["collisions"]
    assert found["uncommitted"] == ["landdesk/edit-cart", "typing"]
    assert not repo.git("branch", "--list", "landdesk/*")


@on_platforms
async def test_a_public_channel_hears_nothing_of_an_edit(team, chat, repo, tmp_path):
    team.make_conflict()
    repo.branch("tax", {"tax.py": numbered(l3="tax")})
    team.repo = repo.clone(tmp_path / "clone")
    team.repo.git("worktree", "add", "-q", tmp_path / "tree", "csv-export")
    members = {f"{chat.name}_members_channel": chat.other_channel}
    team.configure(look_seconds=3600, public=True, **members)
    await team.start()
    await team.hears("csv-export and new-checkout collide")
    (tmp_path / "tree/tax.py").write_text(numbered(l3="csv"))
    assert (await team.hears("(uncommitted) and tax collide")).channel == chat.other_channel
    await chat.command(chat.cy, "forecast")
    await team.hears("Forecast")
    await team.quiet()
    assert not [s for s in chat.seen if s.channel != chat.other_channel and "tax.py" in s.text]
