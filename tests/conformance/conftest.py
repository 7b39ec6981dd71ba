import signal

import pytest

from tests.conformance.team import Team
from tests.fakes.discord import FakeDiscord
from tests.fakes.slack import FakeSlack
from tests.fakes.terminal import FakeTerminal

_FAKES = {"slack": FakeSlack, "discord": FakeDiscord, "terminal": FakeTerminal}


def on(*surfaces):
    """Runs a test on only these. "slack+discord" is one bot on both."""
    return pytest.mark.parametrize("surface", surfaces)


on_all = on("slack", "discord", "terminal")
on_platforms = on("slack", "discord")


@pytest.fixture
async def team(surface, repo, tmp_path):
    chats = [_FAKES[name]() for name in surface.split("+")]
    for chat in chats:
        await chat.start()
    team = Team(chats, repo, tmp_path)
    yield team
    await team.stop(signal.SIGKILL)
    for chat in chats:
        await chat.stop()
        assert not getattr(chat, "invalid", None)
    assert "Traceback" not in team.log.read_text(), team.log.read_text()


@pytest.fixture
def chat(team):
    return team.chat
