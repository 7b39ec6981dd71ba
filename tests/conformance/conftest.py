import signal
from zlib import crc32

import pytest

from tests.conformance.team import Team
from tests.fakes.discord import FakeDiscord
from tests.fakes.slack import FakeSlack
from tests.fakes.terminal import FakeTerminal
from tests.runner.needs import IN_FULL

_FAKES = {"slack": FakeSlack, "discord": FakeDiscord, "terminal": FakeTerminal}


def on(*surfaces):
    """Runs a test on only these. "slack+discord" is one bot on both.

    Starting bots is slow, so outside CI each test takes one of them, which its name picks.
    """

    def marked(test):
        turn = crc32(test.__name__.encode()) % len(surfaces)
        later = pytest.mark.skipif(not IN_FULL, reason="LANDDESK_TEST_ALL=1 runs every surface")
        cases = (pytest.param(s, marks=[later] * (n != turn)) for n, s in enumerate(surfaces))
        return pytest.mark.parametrize("surface", list(cases))(test)

    return marked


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
