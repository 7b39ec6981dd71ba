"""What a program in a room can and cannot get at."""

import asyncio
import sys
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from bot.runner.patrol import Unprotected
from bot.runner.proxy import allows
from bot.runner.room import Room
from bot.runner.runner import CannotStart
from tests.runner.needs import needs
from tests.runner.scripts import put, refused, under

LOGINS = (".ssh/id_ed25519", ".config/gh/hosts.yml", ".claude/settings.json", ".codex/config.toml")


@under("bwrap", "srt")
async def test_state_logins_and_other_tasks_are_out_of_reach(runner, room, state, tmp_path, act):
    """Even when `mounts` names a folder that holds them all."""
    private = [put(Path.home() / name) for name in LOGINS]
    private += [put(state / "journal.db"), put(state / "two/work/file"), put(room.folder / "x/key")]
    notes, rules = put(tmp_path / "notes", "notes"), put(room.folder / "a/b/rules")
    room = replace(room, readable=(tmp_path, rules), hidden=(room.folder / "x",))
    script = refused(
        *(f"grep secret {file}" for file in private),
        *(f"echo x >> {file}" for file in (notes, rules)),
        *("grep secret x/key", "echo x >> a/b/rules"),
        *("mv a moved", "mv a/b a/moved", "touch /usr/planted"),
    )
    script += "".join(f"(echo x >> {file}) 2>/dev/null || true\n" for file in private)
    script += f"touch a/b/mine ~/mine $TMPDIR/mine; cat {notes}"
    assert await act(room, script) == "notes"
    assert {file.read_text() for file in private} == {"secret"}
    assert (room.home / "mine").exists()


async def test_no_dot_folder_is_above_the_work(runner, tmp_path, act):
    """Express's `sendFile`, for one, refuses such a path, and so its tests would be red."""
    runner.state = tmp_path / ".local/state"
    room = Room(put(runner.state / "one/work/file").parent, runner.state / "one/home")
    script = refused("touch ../planted") + "touch made; pwd -P"
    assert await act(room, script) == "/landdesk/one/work"
    assert (room.folder / "made").exists()


async def test_only_what_is_listed_is_there(room, repo, state, act):
    journal = put(state / "journal.db")
    there = (repo.path, Path.home(), journal, "/etc/shadow", "/etc/ssl/private", "/run/user")
    script = refused(*(f"test -e {path}" for path in there), f"touch {state}/verdict")
    assert await act(room, script + "cat /proc/*/cmdline | grep -ac 'py[t]est '|| true") == "0"


@under("bwrap", "off")
async def test_nothing_is_inherited(runner, room, act, monkeypatch):
    for name in ("SLACK_BOT_TOKEN", "GH_TOKEN", "ANTHROPIC_API_KEY", "VIRTUAL_ENV", "PYTHONPATH"):
        monkeypatch.setenv(name, "the-bots-own")
    monkeypatch.setenv("PATH", f"{sys.prefix}/bin", prepend=":")
    env = await act(replace(room, env={"GIVEN": "yes"}), "env")
    assert "GIVEN=yes" in env and "the-bots-own" not in env
    assert sys.prefix == sys.base_prefix or f"{sys.prefix}/bin" not in env


async def test_a_rooms_variables_act_on_nothing_outside_it(runner, room):
    room = replace(room, env={"MODEL_KEY": "only-inside"})
    async with runner.start(["cat"], room):
        keeper = next(p for p in psutil.Process().children() if "keeper.py" in str(p.cmdline()))
        assert "only-inside" not in str([p.cmdline() for p in keeper.children(recursive=True)])
        assert "MODEL_KEY" not in keeper.children()[0].environ()


async def test_a_planted_symlink_chooses_no_mount(runner, room, tmp_path, act):
    tool = put(tmp_path / "private/bin/tool", "#!/bin/sh\necho ran", executable=True)
    await act(room, f"ln -s {tool.parent} settings; ln -s {tool} tool")
    for kind in ("readable", "writable", "hidden"):
        with pytest.raises(CannotStart, match="settings is a symlink"):
            await runner.shell("true", replace(room, **{kind: (room.folder / "settings",)}), 30)
    with pytest.raises(CannotStart, match="No such file"):
        async with runner.start(["./tool"], room):
            pass


async def test_it_is_stopped_when_a_protected_file_is_replaced(runner, room):
    config = put(room.folder / "config")
    with pytest.raises(Unprotected, match="config was replaced"):
        async with runner.start(["sleep", "80"], replace(room, readable=(config,))) as running:
            put(room.folder / "config.lock").replace(config)
            await asyncio.wait_for(running.wait(), 20)


async def test_the_users_toolchains_work_without_their_logins(room, act, monkeypatch):
    home = Path.home()

    def tool(path, script):
        return put(home / path, f"#!/bin/sh\n{script}\n", executable=True)

    put(home / ".pyenv/versions/3/name", "pyenv ")
    rehash = put(home / ".pyenv/pyenv.d/exec/pip-rehash.bash", "exit 1")
    tool(".pyenv/shims/snake", f'. {rehash}; cat "$PYENV_ROOT/versions/3/name"')
    put(home / ".rustup/toolchains/name", "rustup ")
    tool(".cargo/bin/crab", 'cat "$RUSTUP_HOME/toolchains/name"')
    put(home / "sdk/go/pkg/tool/name", "go ")
    tool("sdk/go/bin/gopher", 'cat "${0%/bin/*}/pkg/tool/name"')
    venv = put(home / ".local/share/uv/tools/lint/pyvenv.cfg", "uv").parent
    (home / ".local/bin").mkdir()
    (home / ".local/bin/lint").symlink_to(tool(venv / "bin/lint", f"cat {venv}/pyvenv.cfg"))
    beside = (".cargo/credentials.toml", ".fly/config.yml", ".local/share/opencode/auth.json")
    logins = [put(home / name) for name in beside]
    for folder in (".pyenv/shims", ".cargo/bin", "sdk/go/bin", tool(".fly/bin/fly", "").parent, ""):
        monkeypatch.setenv("PATH", str(home / folder), prepend=":")
    for name in ("PYENV_ROOT", "RUSTUP_HOME"):
        monkeypatch.delenv(name, raising=False)
    script = refused(*(f"cat {file}" for file in logins), f"touch {home}/.cargo/bin/git")
    assert await act(room, script + "snake; crab; gopher; fly; lint") == "pyenv rustup go uv"


async def test_the_program_brings_its_install_along(runner, room, tmp_path):
    packages = tmp_path / "prefix/node_modules"
    name = put(packages / "library/name", "found")
    script = put(packages / "agent/cli", f"#!/bin/sh\ncat {name} {tmp_path}/prefix/.env", True)
    put(tmp_path / "prefix/.env")
    (tmp_path / "agent").symlink_to(script)
    async with runner.start([str(tmp_path / "agent")], room) as running:
        assert await running.stdout.read() == b"found"


async def test_mirrors_and_certificates_come_without_logins(room, act, tmp_path, monkeypatch):
    home = Path.home()
    put(home / ".config/pip/pip.conf", "[global]\nindex-url = https://me:hunter2@py.test/simple")
    put(home / ".npmrc", "@shop:registry=https://js.test/\n//js.test/:_authToken=hunter2")
    put(home / ".config/uv/uv.toml", '[[index]]\nurl = "https://hunter2@uv.test/"\ndefault = true')
    put(home / ".config/go/env", "GOPROXY=https://me:hunter2@go.test,direct")
    cargo = '[source.near]\nregistry = "sparse+https://rs.test/"\n[registry]\ntoken = "hunter2"'
    put(home / ".cargo/config.toml", cargo)
    for name in ("PIP_INDEX_URL", "UV_DEFAULT_INDEX", "GOPROXY", "CARGO_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HTTPS_PROXY", "http://me:hunter2@proxy.test:3128")
    monkeypatch.setenv("SSL_CERT_FILE", str(put(tmp_path / "company.pem", "our authority")))
    wheel = put(tmp_path / "wheels/a.whl", "our wheel")
    monkeypatch.setenv("PIP_FIND_LINKS", str(wheel.parent))
    seen = await act(room, f'env; cat ~/.cargo/config.toml "$SSL_CERT_FILE" {wheel}')
    assert "hunter2" not in seen
    for setting in (
        "PIP_INDEX_URL=https://py.test/simple",
        "npm_config_@shop:registry=https://js.test/",
        "UV_DEFAULT_INDEX=https://uv.test/",
        "GOPROXY=https://go.test,direct",
        "HTTPS_PROXY=http://proxy.test:3128",
        '"sparse+https://rs.test/"',
        "our authority",
        "our wheel",
    ):
        assert setting in seen


@under("bwrap", "srt")
async def test_only_listed_hosts_can_be_reached(runner, room, act, site):
    needs("curl")
    listed, other = site(), site()
    ways = ("", "--noproxy ''", "--noproxy '' --proxytunnel")
    script = refused(*(f"curl -sf {way} http://{other.address}/" for way in ways))
    script += "".join(f"curl -sSf {way} http://{listed.address}/a?b\n" for way in ways)
    assert await act(replace(room, hosts=(listed.address,)), script) == "welcome" * 3
    assert (listed.asked, other.asked) == ([("/a?b", None)] * 3, [])


async def test_the_network_is_open_unless_hosts_are_listed(room, act, site):
    needs("curl")
    fetch = f"curl -sf http://{site().address}/"
    assert await act(room, fetch) == "welcome"
    await act(replace(room, hosts=()), refused(fetch))


async def test_a_listed_host_goes_through_the_users_proxy(room, act, site, monkeypatch):
    needs("curl")
    proxy = site()
    monkeypatch.setenv("http_proxy", f"http://me:pw@{proxy.address}")
    script = refused("env | grep me:pw") + "curl -sSf http://model.test/v1"
    assert await act(replace(room, hosts=("model.test",)), script) == "welcome"
    assert proxy.asked == [("model.test:80", "Basic bWU6cHc="), ("/v1", None)]


def test_hosts_match_whole_names():
    hosts = ("Model.test", "db.test:5432", "*.cdn.test")
    assert all(allows(hosts, host, 5432) for host in ("model.test", "db.test", "a.cdn.test"))
    others = ("db.test", "a.model.test", "model.test.x", "xcdn.test", "")
    assert not any(allows(hosts, host, 443) for host in others)
    with pytest.raises(CannotStart, match="not a HOST"):
        allows(("https://model.test",), "model.test", 443)
