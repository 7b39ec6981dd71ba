import os
import subprocess

import pytest

from bot.config.settings import ForgeSettings
from bot.forges.locate import NoForge, connect, git_login, locate
from bot.web import WebError

GITHUB = "https://api.github.com ana/shop GITHUB_TOKEN"
GITEA = "https://git.example/code/api/v1 ana/shop GITEA_TOKEN"
UNDER_A_FOLDER = {"kind": "gitea", "url": "https://git.example/code/"}
FOUND = [
    ("https://ana:hunter2@GitHub.com:443/ana/shop.git/\n", {}, GITHUB),
    ("http://www.github.com/ana/shop", {}, GITHUB),
    ("git@github.com:ana/shop.git", {}, GITHUB),
    ("ssh://git@ssh.github.com:443/ana/shop", {"kind": "github"}, GITHUB),
    ("work:ana/shop", {"url": "https://github.com"}, GITHUB),
    ("github.com:ana/shop", {"token_env": "MINE"}, "https://api.github.com ana/shop MINE"),
    ("co@co.ghe.com:a/b", {}, "https://api.co.ghe.com a/b GH_ENTERPRISE_TOKEN"),
    (
        "ssh://h.example:22/a/b",
        {"kind": "github"},
        "https://h.example/api/v3 a/b GH_ENTERPRISE_TOKEN",
    ),
    ("git@gitlab.com:a/b/c.git", {}, "https://gitlab.com/api/v4 a/b/c GITLAB_TOKEN"),
    ("https://codeberg.org/a/b", {}, "https://codeberg.org/api/v1 a/b CODEBERG_TOKEN"),
    ("http://[::1]:3000/a/b", {"kind": "gitea"}, "http://[::1]:3000/api/v1 a/b GITEA_TOKEN"),
    ("https://git.example/code/ana/shop", {"kind": "gitea"}, GITEA),
    ("git@alias:ana/shop", UNDER_A_FOLDER, GITEA),
    ("/srv/a@b/ana/shop.git", UNDER_A_FOLDER, GITEA),
    (
        "https://git.example/code/a/b/c",
        UNDER_A_FOLDER | {"kind": "gitlab"},
        "https://git.example/code/api/v4 a/b/c GITLAB_SELF_HOSTED_TOKEN",
    ),
]
REFUSED = [
    ("", {}, "no remote"),
    ("/srv/ana/shop", {"kind": "gitea"}, "is a folder"),
    ("git@github.com:ana/shop", {"kind": "none"}, "turned off"),
    ("https://ana:hunter2@git.example/a/b", {}, 'kind = "gitea"'),
    ("https://github.com.example/a/b", {}, "not a forge"),
    ("https://github.com@git.example/a/b", {}, "git.example is not a forge"),
    ("git@github.com-work:a/b", {"kind": "github"}, "ssh alias"),
    ("https://hunter2/x@git.example/a/b", {}, "not a valid address"),
    ("https://ana:hunter2/a/b", {}, "not a valid address"),
    ("git@github.com:a/b", {"kind": "gitlab"}, "github.com is github"),
    ("git@github.com:a/..", {}, "owner/name"),
    ("https://github.com/a/b/tree/main", {}, "nothing before"),
    ("work:a/b", {"kind": "gitea", "url": "git.example"}, "https://"),
    ("work:a/b", {"kind": "gitea", "url": "https://ana:hunter2@git.example"}, "no login"),
    ("https://git.example/a/b", {"kind": "gitea", "url": "https://git.example/a/b"}, "leave out"),
]


def test_remotes_are_found():
    for remote, settings, expected in FOUND:
        found = locate(ForgeSettings(**settings), remote)
        assert f"{found.api} {found.path} {found.token_envs[0]}" == expected, remote


def test_no_host_is_guessed_and_no_login_is_echoed():
    for remote, settings, why in REFUSED:
        with pytest.raises(NoForge) as raised:
            locate(ForgeSettings(**settings), remote)
        assert why in str(raised.value) and "hunter2" not in str(raised.value), remote


def test_a_client_needs_its_own_token_and_is_kept(github, journal, monkeypatch):
    location = locate(ForgeSettings(**github.settings), github.clone_url)
    monkeypatch.setenv("GITHUB_TOKEN", github.token)
    monkeypatch.setenv("GH_ENTERPRISE_TOKEN", " ")
    monkeypatch.delenv("GITHUB_ENTERPRISE_TOKEN", raising=False)
    with pytest.raises(WebError, match="GH_ENTERPRISE_TOKEN") as raised:
        connect(location, journal)
    assert raised.value.cause == "no credential" and git_login(location, github.url) == {}
    monkeypatch.setenv("GITHUB_ENTERPRISE_TOKEN", "secret\r\n")
    assert location.token == "secret"
    assert connect(location, journal) is connect(location, journal) and not github.requests


def test_git_gives_the_token_only_to_the_forge(monkeypatch):
    theirs = {"COUNT": "1", "KEY_0": "credential.helper", "VALUE_0": "!echo password=theirs; :"}
    for name, value in theirs.items():
        monkeypatch.setenv(f"GIT_CONFIG_{name}", value)
    monkeypatch.setenv("GITEA_TOKEN", "50%s$ecret")
    location = locate(ForgeSettings(**UNDER_A_FOLDER), "alias:a/b")
    login = git_login(location, "https://git.example:443/code/a/b.git")

    def password(url):
        command, env = ["git", "credential", "fill"], os.environ | login
        return subprocess.check_output(command, input=f"url={url}\n", env=env, text=True).split()[
            -1
        ]

    assert password("https://ana@git.example/code/a/b.git") == "password=50%s$ecret"
    assert password("https://ana@other.example/code/a/b.git") == "password=theirs"
    for url in (
        "git@git.example:a/b",
        "http://git.example/a/b",
        "https://git.example:8/a/b",
        "/a/b",
    ):
        assert git_login(location, url) == {}


def test_gitlabs_token_goes_only_to_the_host_that_it_is_for(monkeypatch):
    monkeypatch.setenv("GITLAB_TOKEN", "ours")
    monkeypatch.setenv("GITLAB_HOST", "https://git.example/")
    assert locate(ForgeSettings("gitlab"), "git@git.example:a/b").token == "ours"
    assert locate(ForgeSettings(), "git@gitlab.com:a/b").token == ""
