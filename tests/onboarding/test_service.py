import os
import plistlib
import shutil
import subprocess
from pathlib import Path

import pytest

from bot.config import tokens
from handlers.onboarding.service import files

# Looked for on import, since each test narrows PATH.
ANALYZE = shutil.which("systemd-analyze")


@pytest.fixture
def printed(landdesk, state, configure, tmp_path, monkeypatch):
    configure()
    config = (state / "config.toml").rename(tmp_path / '100% "my" $team.toml')
    tokens.save(state, {tokens.DISCORD: "hush"})
    monkeypatch.setenv("GITHUB_TOKEN", "hush")
    monkeypatch.setenv("HTTPS_PROXY", "http://ana:hush@proxy:3128")

    def print_it(manager):
        text = landdesk.text("service", manager, "--config", config)
        assert "hush" not in text
        return text, config

    return print_it


def test_the_launchd_file_runs_this_install_on_this_config(printed, state):
    text, config = printed("launchd")
    job = plistlib.loads(text.encode())
    program, *arguments = job["ProgramArguments"]
    assert (Path(program).is_absolute(), os.access(program, os.X_OK)) == (True, True)
    assert arguments == ["run", "--config", str(config)]
    wanted = {"PATH": os.environ["PATH"], "LANDDESK_HOME": str(state)}
    assert wanted.items() <= job["EnvironmentVariables"].items()
    assert job["ThrottleInterval"] > 86400 / 1000


@pytest.mark.skipif(not ANALYZE, reason="systemd-analyze is not installed")
def test_systemd_accepts_the_unit_as_shipped_and_as_printed(printed, tmp_path):
    text, _ = printed("systemd")
    assert '100%% \\"my\\" $$team.toml"' in text
    (Path.home() / ".local/bin").mkdir(parents=True)
    (Path.home() / ".local/bin/landdesk").touch(mode=0o700)
    for unit in (text, Path(files.__file__).with_name("landdesk.service").read_text()):
        (tmp_path / "landdesk.service").write_text(unit)
        done = subprocess.run(
            [ANALYZE, "--user", "--man=no", "verify", tmp_path / "landdesk.service"],
            env={"HOME": Path.home(), "XDG_RUNTIME_DIR": tmp_path},
            capture_output=True,
            text=True,
        )
        assert (done.returncode, "landdesk.service" in done.stderr) == (0, False), done.stderr


def test_no_file_is_printed_for_a_bot_that_would_have_no_chat(landdesk, configure):
    assert "Run landdesk init in a repository" in landdesk("service").err
    configure()
    assert "--save-tokens" in landdesk("service").err
