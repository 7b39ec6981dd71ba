"""The machine, the project and its forge."""

import shutil
import sqlite3
import threading
from contextlib import closing

import pytest

from handlers.onboarding.doctor.probe import Probe, side_by_side
from handlers.onboarding.results import Result
from tests.fakes.gitlab import FakeGitLab
from tests.fakes.sentry import FakeSentry
from tests.forges.loopback import Answer
from tests.hosted import Project
from tests.onboarding.conftest import doctor
from tests.runner.needs import slow

pytestmark = slow

AGENT = 'sandbox = "off"\n[agents.mine]\nharness = "command"\ncommand = ["cat"]\n'


def statuses(parts, *names):
    return [parts[name]["status"] for name in names]


def test_a_sound_project_gets_a_line_a_part_and_no_journal(landdesk, state, configure):
    configure('sandbox = "off"', 'checks = { test = "true" }')
    lines = landdesk.text("doctor").splitlines()
    ok = [line.split()[1] for line in lines if line.startswith("ok ")]
    assert ok == ["config", "git", "disk", "journal", "shop", "shop"]
    assert lines[-1] == "6 ok, 5 off."
    assert not (state / "journal.db").exists()


def test_each_broken_part_fails_by_itself(landdesk, state, configure, repo, monkeypatch, tmp_path):
    configure(top=f'[projects.gone]\nrepo = "{tmp_path}/gone"\n', shop='slack_channel = "C1"')
    repo.git("remote", "add", "origin", str(tmp_path / "nowhere"))
    (state / "journal.db").write_text("not a database")
    (tmp_path / "programs/bwrap").unlink(missing_ok=True)
    usage = shutil.disk_usage(tmp_path)._replace(free=2 * 10**8)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    parts = doctor(landdesk)
    fixes = {name: one["fix"] for name, one in parts.items() if one["status"] == "failed"}
    wanted = {
        "disk": "Free at least 1 GB",
        "journal": "restore it",
        "sandbox": "apt install bubblewrap",
        "gone": "`repo`",
        "shop origin": "git fetch origin",
        "SLACK_BOT_TOKEN": "landdesk init --chat slack",
        "SLACK_APP_TOKEN": "landdesk init --chat slack",
    }
    assert fixes.keys() == wanted.keys()
    assert [name for name in wanted if wanted[name] not in fixes[name]] == []
    assert statuses(parts, "shop", "slack") == ["ok", "unknown"]


def test_a_broken_config_and_a_newer_journal_are_both_reported(landdesk, state, configure):
    configure(shop='slack_chanel = "C1"')
    with closing(sqlite3.connect(state / "journal.db")) as journal:
        journal.execute("PRAGMA user_version = 999")
    parts = doctor(landdesk)
    assert parts["config"]["fix"] == "Did you mean slack_channel?"
    assert parts["journal"]["fix"] == "Upgrade Landdesk."
    assert statuses(parts, "git", "the rest") == ["ok", "unknown"]


def test_an_old_git_fails(landdesk, configure, tmp_path):
    from bot.git.repository import git_version

    configure()
    (git := tmp_path / "programs/git").unlink()
    git.write_text("#!/bin/sh\necho git version 2.30.1\n")
    git.chmod(0o700)
    git_version.cache_clear()
    assert doctor(landdesk)["git"]["fix"] == "Install git 2.39 or later."


def test_probes_run_together_and_one_that_hangs_or_breaks_is_unknown():
    met, never = threading.Barrier(2), threading.Event()

    def meets():
        met.wait()
        yield Result("meets", "ok", "")

    def hangs():
        yield Result("early", "ok", "")
        met.wait()
        never.wait()

    probes = [
        Probe("meets", meets, ""),
        Probe("hangs", hangs, "", 0),
        Probe("bug", {}.popitem, ""),
    ]
    found = [(result.part, result.status) for result in side_by_side(probes)]
    never.set()
    assert found == [("meets", "ok"), ("early", "ok"), ("hangs", "unknown"), ("bug", "unknown")]


@pytest.fixture(params=["github", "gitlab"])
def hosted(request, repo, tmp_path, monkeypatch):
    if request.param == "github":
        yield request.getfixturevalue("shop_on_github")
        return
    with FakeGitLab(tmp_path) as forge:
        monkeypatch.setenv(forge.token_env, forge.token)
        yield Project(forge, repo, tmp_path)


def test_the_forges_rights_are_tried_and_nothing_is_left_there(
    landdesk, hosted, configure, monkeypatch
):
    forge, rights = hosted.forge, ("shop forge", "shop publishing")
    table = f'forge = {{ kind = "{forge.kind}", url = "{forge.url}" }}'
    configure(AGENT, table)
    before = hosted.repo.git("ls-remote", "origin")
    assert statuses(doctor(landdesk), *rights) == ["ok", "ok"]
    assert (hosted.repo.git("ls-remote", "origin"), forge.hosted) == (before, {})

    answer = forge.answer
    forge.answer = lambda asked: Answer({}, 403) if asked.method == "POST" else answer(asked)
    assert statuses(doctor(landdesk), *rights) == ["ok", "failed"]
    configure(shop=table)
    assert statuses(doctor(landdesk), *rights) == ["ok", "off"]

    monkeypatch.setenv(forge.token_env, "revoked")
    assert forge.url in doctor(landdesk)["shop forge"]["fix"]
    forge.answer = lambda _: Answer({}, 503)
    assert statuses(doctor(landdesk), "shop forge") == ["unknown"]


def test_a_real_gitea_tells_a_writing_token_from_a_reading_one(
    gitea, landdesk, repo, configure, monkeypatch, tmp_path
):
    forge, rights = gitea.project(), ("shop origin", "shop forge", "shop publishing")
    Project(forge, repo, tmp_path)
    forge.until("", lambda found: not found["empty"])
    configure(AGENT, 'forge.kind = "gitea"')
    monkeypatch.setenv("GITEA_TOKEN", gitea.token)
    assert statuses(doctor(landdesk), *rights) == ["ok", "ok", "ok"]
    assert ("doctor" in repo.git("ls-remote", "origin"), forge.pulls()) == (False, [])

    asked = {"name": forge.name, "scopes": ["read:repository", "read:issue"]}
    reading = gitea.ask("POST", "/users/landdesk/tokens", "landdesk", **asked)
    monkeypatch.setenv("GITEA_TOKEN", reading["sha1"])
    assert "refuse a push" in doctor(landdesk)["shop publishing"]["detail"]
    repo.git("remote", "set-url", "--push", "origin", forge.push_url)
    assert "may not open pull requests" in doctor(landdesk)["shop publishing"]["detail"]


def test_sentry_is_asked(landdesk, configure, monkeypatch):
    with FakeSentry() as sentry:
        names = f'organization = "acme", project = "shop", url = "{sentry.url}"'
        configure(shop=f"watches.sentry = {{ {names} }}")
        for token, status in (("", "failed"), ("stale", "failed"), (sentry.token, "ok")):
            monkeypatch.setenv("SENTRY_AUTH_TOKEN", token)
            assert statuses(doctor(landdesk), "shop sentry") == [status]
