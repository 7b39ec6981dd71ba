"""init from flags with no chat, and what it does to a config that is already there."""

import os
from pathlib import Path

import pytest

from bot.config import tokens
from bot.config.editing import Edit
from bot.config.file import load
from tests.agents.test_logins import log_in
from tests.fakes.sentry import FakeSentry
from tests.repos import Repo
from tests.runner.needs import slow

pytestmark = slow

INIT = ("init", "--chat", "terminal")


def modes(landdesk):
    return {watch["name"]: watch["mode"] for watch in landdesk.json("watches")["watches"]}


@pytest.fixture
def claude(no_agents_of_this_machine):
    """init only looks for the program."""
    (no_agents_of_this_machine / "claude").touch(mode=0o700)


def test_by_default_watches_tell_and_nothing_can_spend(landdesk, repo, state, claude, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "a-stray-key")
    repo.commit({"Makefile": "test:\n\tpytest\n"})
    said = landdesk.text(*INIT)
    config = load(state / "config.toml")
    assert config.projects["shop"].repo == str(repo.path)
    assert (config.agents, config.judge.on, tokens.saved(state)) == ({}, False, {})
    on = {name: mode for name, mode in modes(landdesk).items() if mode != "off"}
    assert on == dict.fromkeys(("dependencies", "vulnerabilities", "circles"), "tell")
    assert "Checks: Found “make test”." in said
    assert "Desk · shop" in said


def test_it_says_whose_login_and_what_acting_costs(landdesk, state, claude):
    assert "no login yet. Run `claude auth login`" in landdesk.text(*INIT)
    log_in("claude-code")
    (Path.home() / ".claude.json").write_text('{"oauthAccount": {"emailAddress": "ana@acme.io"}}')
    said = landdesk.text(*INIT, "--agents", "Claude", "--watch-agents", "vulnerabilities")
    assert "your Claude subscription (ana@acme.io)" in said
    assert "[ ] vulnerabilities  starts an agent" in said
    assert "Up to $10 a task" in said
    assert load(state / "config.toml").agents["claude"].harness == "claude-code"
    assert modes(landdesk)["vulnerabilities"] == "agents"


@pytest.mark.parametrize(("logged_in", "key_env"), [(False, "ANTHROPIC_API_KEY"), (True, "")])
def test_a_key_stands_in_only_for_a_missing_login(
    landdesk, state, claude, monkeypatch, logged_in, key_env
):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
    if logged_in:
        log_in("claude-code")
    said = landdesk.text(*INIT, "--agents", "claude")
    assert ("claude     the key in ANTHROPIC_API_KEY" in said) != logged_in
    assert load(state / "config.toml").agents["claude"].key_env == key_env


def test_a_second_run_keeps_what_people_switched(landdesk):
    landdesk.text(*INIT)
    landdesk.text("watch", "off", "circles")
    landdesk.text("watch", "on", "dependencies", "--agents")
    before = modes(landdesk)
    landdesk.text(*INIT)
    assert modes(landdesk) == before


def test_forge_and_sentry_tokens_are_verified_saved_and_then_found(
    landdesk, state, shop_on_github, configure, monkeypatch
):
    forge = shop_on_github.forge
    with FakeSentry() as sentry:
        configure(shop=f'watches.sentry.url = "{sentry.url}"\n')
        flags = (*INIT, "--forge", "github", "--forge-url", forge.url, "--sentry", "acme/shop")
        monkeypatch.setenv("SENTRY_AUTH_TOKEN", "stale")
        assert "401" in landdesk(*flags, "--save-tokens").err
        assert tokens.saved(state) == {}
        monkeypatch.setenv("SENTRY_AUTH_TOKEN", sentry.token)
        said = landdesk.text(*flags, "--save-tokens")
        wanted = {forge.token_env: forge.token, "SENTRY_AUTH_TOKEN": sentry.token}
        assert tokens.saved(state) == wanted
        for name, token in wanted.items():
            assert token not in said + (state / "config.toml").read_text()
            del os.environ[name]
        assert landdesk.json("watch", "look", "sentry")["outcome"] == "found nothing"
    assert {modes(landdesk)[name] for name in ("ci", "sentry", "reviews")} == {"tell"}


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ((), "give --chat"),
        ((*INIT[1:], "--agents", "codex"), "codex was not found"),
        ((*INIT[1:], "--watches", "circels"), "Did you mean circles?"),
        ((*INIT[1:], "--watches", "ci"), "has no remote"),
        ((*INIT[1:], "--watch-agents", "circles"), "only ever tells"),
        ((*INIT[1:], "--watch-agents", "vulnerabilities"), "No agent is set up"),
        ((*INIT[1:], "--channel", "dev"), "goes with --chat slack"),
        (("--slack-bot-token", "hush"), "never an option"),
        (("--token=hush",), "never an option"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(landdesk, state, flags, said):
    result = landdesk("init", *flags)
    assert (result.status, state.exists()) == (2, False)
    assert said in result.err
    assert "hush" not in result.err


def test_a_place_that_cannot_be_written_is_found_before_any_question(landdesk, repo):
    result = landdesk("init", "--config", repo.path / "README/team.toml")
    assert (result.out, result.err) == (
        "",
        f"Cannot write to {repo.path}/README: Not a directory.\n",
    )


def test_a_config_that_cannot_be_read_is_left_alone(landdesk, state, configure):
    configure(top="digest = ")
    before = (state / "config.toml").read_bytes()
    assert "not valid TOML" in landdesk(*INIT).err
    assert (state / "config.toml").read_bytes() == before


def test_a_server_that_is_not_known_gets_no_token_until_it_is_named(
    landdesk, repo, state, configure
):
    configure("fetch_seconds = 0")
    repo.git("remote", "add", "origin", "work:acme/shop.git")
    assert "Forge: none" in landdesk.text(*INIT)
    assert load(state / "config.toml").projects["shop"].forge.kind == ""
    assert "give --forge-url" in landdesk(*INIT, "--forge", "gitea").err


def test_a_second_repository_of_the_same_name_needs_another(landdesk, state, tmp_path, configure):
    configure()
    other = Repo.create(tmp_path / "elsewhere/shop")
    assert "give --name" in landdesk(*INIT, "--repo", other.path).err
    landdesk.text(*INIT, "--repo", other.path, "--name", "shop.v2")
    assert list(load(state / "config.toml").projects) == ["shop", "shop.v2"]


@pytest.mark.parametrize(
    "written",
    [
        '# mine\n[projects.a]  # first\nrepo = "a"\nadmins = [5]  # me\n\n[judge]\non = false',
        '# mine\r\n[projects.a]\r\nrepo = "a"\r\nadmins = [\r\n  5,  # me\r\n]\r\n',
        '# mine\nprojects = { a = { repo = "a", admins = [5] } }  # me\n',
        '# mine\nprojects.a.repo = "a"\nprojects.a.admins = [5]  # me\nsandbox = "off"\n',
        '# mine\n[projects]\na = { repo = "a", admins = [5] }  # me\n',
        '# mine\n[projects.a]\nrepo = "a"\nadmins = [5]  # me\n[judge]\n[projects.a.watches.ci]\n',
    ],
)
def test_an_edit_keeps_the_file_however_it_is_laid_out(tmp_path, written):
    real, file = tmp_path / "dotfiles.toml", tmp_path / "config.toml"
    real.write_bytes(written.encode())
    real.chmod(0o640)
    file.symlink_to(real)
    before, edit = load(file), Edit(file)
    edit.set(("projects", "b", "repo"), "b")
    edit.set(("agents", "codex", "harness"), "codex")
    for name in "ab":
        edit.set(("projects", name, "watches", "sentry", "project"), name)
        edit.set(("projects", name, "public"), True)
        edit.extend(("projects", name, "admins"), {"5": "Ana", "U7": 'Ben\n"]'})
    edit.save()
    after, text = load(file), real.read_bytes().decode()
    for name, project in after.projects.items():
        assert (project.admins, project.public) == (("5", "U7"), True)
        assert project.watches.sentry.project == name
    assert (list(after.projects), list(after.agents)) == (["a", "b"], ["codex"])
    assert after.sandbox == before.sandbox
    assert ("# mine" in text, "# me" in text, "\r\n" in text) == (True, True, "\r" in written)
    assert real.stat().st_mode & 0o777 == 0o640


def test_a_repository_that_moved_stays_one_project(landdesk, repo, state, tmp_path, monkeypatch):
    landdesk.text(*INIT)
    moved = repo.path.rename(tmp_path / "store")
    monkeypatch.chdir(moved)
    assert "If so, pass --name shop" in landdesk(*INIT).err
    landdesk.text(*INIT, "--name", "shop")
    projects = load(state / "config.toml").projects
    assert {name: project.repo for name, project in projects.items()} == {"shop": str(moved)}
