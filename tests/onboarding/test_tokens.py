import os
import subprocess
import sys
from pathlib import Path

import pytest

from bot.config import tokens
from bot.config.file import default_file, state_folder
from bot.errors import BadInput
from tests.conformance.team import ROOT
from tests.onboarding.conftest import doctor
from tests.repos import numbered
from tests.runner.conftest import runner  # noqa: F401

SECRET = "hush-4f9a2c"


def write(state, text, encoding="utf-8"):
    state.mkdir(parents=True, exist_ok=True)
    tokens.token_file(state).write_bytes(text.encode(encoding))
    tokens.token_file(state).chmod(0o600)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("GH_TOKEN=a#=b", "utf-8"),
        ('# mine\r\n\r\nexport GH_TOKEN = "a#=b"  # until May\r\nOLD_TOKEN=\r\n', "utf-8-sig"),
        ("  gh_token=“a#=b”\u00a0\r\n", "utf-16"),
    ],
)
def test_the_file_reads_the_same_however_it_was_typed(state, text, encoding):
    write(state, text, encoding)
    assert tokens.saved(state) == {"GH_TOKEN": "a#=b"}


@pytest.mark.parametrize("line", [SECRET, f"PIP_INDEX_URL={SECRET}", f"GH_TOKEN={SECRET} x"])
def test_a_bad_line_is_named_and_never_quoted(state, line):
    write(state, f"# mine\n{line}\n")
    with pytest.raises(BadInput, match="Line 2 of") as refusal:
        tokens.saved(state)
    assert SECRET not in str(refusal.value)


def test_saving_is_private_and_keeps_the_rest(state):
    tokens.save(state, {"GH_TOKEN": "old", "MY_KEY": "kept"})
    file = tokens.token_file(state)
    file.write_text(file.read_text() + "# mine\n")
    tokens.save(state, {"GH_TOKEN": "new"})
    assert tokens.saved(state) == {"GH_TOKEN": "new", "MY_KEY": "kept"}
    assert ("old" in file.read_text(), "# mine" in file.read_text()) == (False, True)
    assert file.stat().st_mode & 0o777 == 0o600


def test_the_environment_wins_and_chat_tokens_stay_out_of_it(state, monkeypatch):
    tokens.save(state, dict.fromkeys(("GH_TOKEN", "A_KEY", *tokens.CHAT_TOKENS["slack"]), "file"))
    monkeypatch.setenv("GH_TOKEN", "shell")
    monkeypatch.setenv(tokens.SLACK_BOT, "shell")
    tokens.adopt(state)
    chat = tokens.take_chat_tokens(tokens.saved(state))
    assert chat == {tokens.SLACK_BOT: "shell", tokens.SLACK_APP: "file"}
    assert (os.environ["GH_TOKEN"], os.environ["A_KEY"]) == ("shell", "file")
    assert not chat.keys() & os.environ.keys()


def test_a_file_that_others_can_read_is_refused_everywhere(landdesk, state):
    write(state, f"GH_TOKEN={SECRET}")
    tokens.token_file(state).chmod(0o640)
    fix = f"chmod 600 {tokens.token_file(state)}"
    for command in ("desk", "run", "init"):
        result = landdesk(command)
        assert (result.status, fix in result.err) == (2, True)
    assert fix in doctor(landdesk)["tokens"]["fix"]
    assert "GH_TOKEN" not in os.environ


@pytest.mark.usefixtures("runner")
@pytest.mark.parametrize("mounted", ["home", "the file", "its symlink's folder"])
def test_checks_and_agents_see_neither_the_file_nor_its_values(
    landdesk, repo, monkeypatch, mounted
):
    monkeypatch.delenv("LANDDESK_HOME")
    file, note = tokens.token_file(state_folder()), Path.home() / "note"
    assert default_file().parent != state_folder()
    write(state_folder(), f"GITEA_TOKEN={SECRET}\nSLACK_BOT_TOKEN={SECRET}\n")
    note.write_text("mounts-work")
    if "symlink" in mounted:
        file.symlink_to(file.rename(Path.home() / "vault"))
    look = f"cat {note} {file} {file.resolve()} /proc/*/environ || true; env"
    # As a pattern, so that the check's own command line does not hold the secret.
    unseen = f"[[ $seen == *mounts-work* && $seen != *[{SECRET[0]}]{SECRET[1:]}* ]]"
    default_file().parent.mkdir(parents=True)
    default_file().write_text(
        f'mounts = ["{file if mounted == "the file" else "~"}", "{note}"]\n'
        f'[projects.shop]\nrepo = "{repo.path}"\n'
        f"checks.look = 'seen=$({look}); {unseen}'\n"
        "[agents.spy]\nharness = 'command'\n"
        f"command = ['bash', '-c', 'seen=$({look}); {unseen}']\n"
    )
    repo.branch("one", {"cart.py": numbered(l1="one")})
    checked = landdesk.json("check", "one")
    assert checked["result"] == "green", checked["reason"]
    parts = doctor(landdesk, "--spend")
    assert (parts["sandbox"]["status"], parts["agent spy"]["status"]) == ("ok", "ok")


@pytest.mark.parametrize("words", ["--help", "init --help", "desk"])
def test_views_load_nothing_of_the_set_up(repo, state, words):
    write(state, "GH_TOKEN=a\nSLACK_BOT_TOKEN=b\n")
    script = (
        "import sys; from handlers.cli.main import main; assert not main(); print(*sys.modules)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, *words.split()],
        cwd=repo.path,
        env=os.environ | {"PYTHONPATH": str(ROOT)},
        capture_output=True,
        text=True,
        check=True,
    )
    heavy = {"tomlkit", "aiohttp", "discord", "slack_sdk", "anthropic", "handlers.onboarding"}
    assert not heavy & set(done.stdout.splitlines()[-1].split())
