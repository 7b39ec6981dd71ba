"""The real package managers, in the sandbox, against registries on loopback."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from bot.packages.package import Package
from bot.upgrades.addresses import Addresses
from bot.upgrades.tree import Tree
from tests.fakes.registry_kinds import CargoRegistry, GoProxy, NpmRegistry
from tests.runner.conftest import runner, state  # noqa: F401
from tests.runner.needs import lacking, needs
from tests.upgrades.conftest import names

RUSTUP = os.environ.get("RUSTUP_HOME") or str(Path.home() / ".rustup")
PROGRAMS = ("py/bin", "node/node_modules/.bin", "go/bin")


@pytest.fixture
def managers(monkeypatch):
    folder = os.environ.get("LANDDESK_TEST_MANAGERS") or lacking("LANDDESK_TEST_MANAGERS is unset")

    def use(*places):
        for place in places:
            monkeypatch.setenv("PATH", f"{Path(folder, place).resolve()}:{os.environ['PATH']}")

    use(*PROGRAMS)
    monkeypatch.setenv("RUSTUP_HOME", RUSTUP)
    return use


@pytest.fixture
def shop(managers, runner, upgrader):  # noqa: F811
    upgrader.runner = runner
    return upgrader


def run(repo, command):
    done = subprocess.run(command, shell=True, cwd=repo.path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def lock(repo, files, command):
    repo.commit({".gitignore": "node_modules\n.yarn\ntarget\n.venv\n", **files})
    run(repo, command)
    repo.commit({}, "Lock")


def release_more(registry, name, **fields):
    """The youngest are there to tempt a manager that takes the newest in a range."""
    for version, age in (("1.0.1", 9), ("1.0.2", 1), ("1.1.0", 9), ("1.1.1", 1)):
        registry.release(name, version, age, **fields)


async def bump_all(shop, frozen, level="minor"):
    """`frozen` is the manager's own test that the lock agrees with the manifest."""
    found = shop.look(level)
    assert not found.problems
    applied = await shop.apply(found.bumps)
    assert not applied.dropped, applied.dropped[0].output
    shop.repo.git("merge", "-q", "--ff-only", "landdesk/bump")
    run(shop.repo, frozen)
    assert shop.repo.git("status", "--porcelain") == ""
    assert shop.look(level).bumps == ()
    return names(applied.kept)


async def test_uv(shop, repo, index):
    for name in ("alpha", "beta", "gamma"):
        index.release(name, "1.0.0", requires=["gamma"] * (name == "alpha"))
    manifest = (
        '[project]\nname = "shop"\nversion = "1"\nrequires-python = ">=3.11"\n'
        'dependencies = ["alpha>=1"]  # Why\n[dependency-groups]\ndev = ["Beta ~= 1.0.0"]\n'
    )
    lock(repo, {"pyproject.toml": manifest}, f"uv lock --default-index {index.url}")
    for name in ("alpha", "beta", "gamma"):
        release_more(index, name, requires=["gamma"] * (name == "alpha"))
    assert await bump_all(shop, f"uv lock --check --default-index {index.url}") == [
        *("alpha 1.0.0 → 1.0.1", "beta 1.0.0 → 1.0.1", "alpha 1.0.0 → 1.1.0", "beta 1.0.0 → 1.1.0")
    ]
    assert shop.show("pyproject.toml") == manifest.replace("~= 1.0.0", "~= 1.1.0").strip()
    assert "gamma-1.0.0" in shop.show("uv.lock")


async def test_a_managers_complaint_and_a_major_on_the_way(shop, repo, index):
    for name in ("alpha", "beta", "gamma", "delta"):
        index.release(name, "1.0.0")
    manifest = '[project]\nname = "shop"\nversion = "1"\nrequires-python = ">=3.11"\n'
    manifest += 'dependencies = ["alpha", "beta", "gamma", "delta"]\n'
    lock(repo, {"pyproject.toml": manifest}, f"uv lock --default-index {index.url}")
    index.release("alpha", "1.0.1", requires=["gamma>=2"])
    index.release("beta", "1.0.1", requires=["gamma>=9"])
    index.release("delta", "1.0.1")
    index.release("gamma", "2.0.0")
    applied = await shop.apply(shop.look().bumps)
    assert names(applied.kept) == ["delta 1.0.0 → 1.0.1"]
    alpha, beta = applied.dropped
    assert alpha.why == "It would take gamma from 1.0.0 to 2.0.0."
    assert beta.why.startswith("uv refused: ") and "gamma>=9" in beta.why


async def test_poetry(shop, repo, index):
    for name in ("alpha", "beta"):
        index.release(name, "1.0.0")
    manifest = (
        '[project]\nname = "shop"\nrequires-python = ">=3.11"\ndependencies = ["alpha (>=1,<2)"]\n'
        "[tool.poetry]\npackage-mode = false\n"
        '[tool.poetry.group.dev.dependencies]\nbeta = { version = "^1.0" }\n'
        f'[[tool.poetry.source]]\nname = "ours"\nurl = "{index.url}"\n'
    )
    lock(repo, {"pyproject.toml": manifest}, "poetry lock")
    for name in ("alpha", "beta"):
        release_more(index, name)
    kept = await bump_all(shop, "poetry check --lock", "patch")
    assert kept == ["alpha 1.0.0 → 1.0.1", "beta 1.0.0 → 1.0.1"]
    assert shop.show("pyproject.toml") == manifest.strip()


@pytest.mark.parametrize("compiler", ["pip-compile --no-emit-find-links", "uv pip compile"])
async def test_compiled_requirements(shop, repo, index, compiler, monkeypatch):
    monkeypatch.setenv("UV_DEFAULT_INDEX", index.url)
    for name in ("alpha", "beta", "gamma"):
        index.release(name, "1.0.0", requires=["gamma"] * (name == "alpha"))
    command = f"{compiler} --generate-hashes -o api/requirements.txt api/requirements.in"
    lock(repo, {"api/requirements.in": "alpha\nbeta==1.0.0\n"}, command)
    for name in ("alpha", "beta", "gamma"):
        release_more(index, name, requires=["gamma"] * (name == "alpha"))
    assert await bump_all(shop, command, "patch") == ["alpha 1.0.0 → 1.0.1", "beta 1.0.0 → 1.0.1"]
    assert shop.show("api/requirements.in") == "alpha\nbeta==1.0.1"
    assert "gamma==1.0.0" in shop.show("api/requirements.txt")


@pytest.mark.parametrize(
    ("manager", "install", "frozen"),
    [
        ("npm", "npm install --no-audit", "npm ci --no-audit"),
        ("pnpm", "pnpm install", "pnpm install --frozen-lockfile"),
        ("yarn", "yarn --non-interactive", "yarn --non-interactive --frozen-lockfile"),
        ("berry", "yarn --no-immutable", "yarn --immutable"),
    ],
)
async def test_node(shop, repo, managers, manager, install, frozen, monkeypatch):
    needs("npm")
    managers(*["berry/node_modules/.bin"] * (manager == "berry"))
    monkeypatch.setenv("YARN_ENABLE_TELEMETRY", "0")
    root = {
        "name": "shop",
        "private": True,
        "workspaces": ["parts/*"],
        "scripts": {"postinstall": 'test "$LANDDESK_TEST_OUTSIDE"'},
        "dependencies": {"alpha": "^1.0.0", "other": "npm:gamma@1.0.0"},
    }
    part = {"name": "part", "version": "1.0.0", "devDependencies": {"@our/beta": "~1.0"}}
    monkeypatch.setenv("LANDDESK_TEST_OUTSIDE", "1")
    with NpmRegistry() as registry:
        files = {
            "package.json": json.dumps(root, indent=2) + "\n",
            "parts/one/package.json": json.dumps(part, indent=2) + "\n",
            ".npmrc": f"registry={registry.url}\nupdate-notifier=false\n",
        }
        files |= {
            "pnpm": {"pnpm-workspace.yaml": "packages:\n  - parts/*\n"},
            "yarn": {".yarnrc": f'registry "{registry.url}"\n'},
            "berry": {
                ".yarnrc.yml": f"npmRegistryServer: {registry.url}\nnodeLinker: node-modules\n"
                "unsafeHttpWhitelist: [127.0.0.1]\n"
            },
        }.get(manager, {})
        for name in ("alpha", "@our/beta", "gamma"):
            registry.release(name, "1.0.0")
        lock(repo, files, install)
        for name in ("alpha", "@our/beta", "gamma"):
            release_more(registry, name)
        assert len(await bump_all(shop, frozen, "patch")) == 3
    root["dependencies"] = {"alpha": "^1.0.1", "other": "npm:gamma@1.0.1"}
    assert shop.show("package.json") == json.dumps(root, indent=2)
    assert json.loads(shop.show("parts/one/package.json")) == part


async def test_cargo(shop, repo):
    needs("cargo")
    manifest = (
        '[package]\nname = "shop"\nversion = "0.1.0"\n[dependencies]\nalpha = "1"\n'
        'other = { package = "gamma", version = "=1.0.0" }\n'
        '[dev-dependencies.beta]\ndefault-features = false\nversion = "~1.0"\n'
    )
    with CargoRegistry() as registry:
        settings = '[source.crates-io]\nreplace-with = "ours"\n'
        settings += f'[source.ours]\nregistry = "sparse+{registry.url}/"\n'
        files = {"Cargo.toml": manifest, "src/lib.rs": "", ".cargo/config.toml": settings}
        for name in ("alpha", "beta", "gamma"):
            registry.release(name, "1.0.0")
        lock(repo, files, "cargo generate-lockfile")
        for name in ("alpha", "beta", "gamma"):
            release_more(registry, name)
        assert len(await bump_all(shop, "cargo fetch --locked")) == 6
    moved = manifest.replace("=1.0.0", "=1.1.0").replace("~1.0", "~1.1")
    assert shop.show("Cargo.toml") == moved.strip()


async def test_go(shop, repo, monkeypatch):
    files = {
        "go.mod": "module shop\n\ngo 1.21\n",
        "main.go": 'package main\n\nimport _ "registry.example/Alpha"\n\nfunc main() {}\n',
    }
    with GoProxy() as proxy:
        for name, value in (("GOPROXY", proxy.url), ("GOSUMDB", "off"), ("GOFLAGS", "-modcacherw")):
            monkeypatch.setenv(name, value)
        proxy.release("registry.example/Alpha", "1.0.0")
        lock(repo, files, "go mod tidy && go mod vendor")
        release_more(proxy, "registry.example/Alpha")
        assert len(await bump_all(shop, "go mod tidy && go mod vendor")) == 2
        assert shop.show("vendor/registry.example/Alpha/lib.go") == "package lib // 1.1.0"
        proxy.release("registry.example/Alpha", "1.2.0", directives="go 1.23")
        repo.git("branch", "-D", "landdesk/bump")
        (shop.state / "upgrades/bump/applied.json").unlink()
        (dropped,) = (await shop.apply(shop.look().bumps)).dropped
    assert dropped.why == "It would change go.mod from go 1.21 to go 1.23."


def test_each_manager_tells_its_own_default_address(managers, upgrader):
    needs("cargo")
    addresses = Addresses(Tree(upgrader.repository.git, "main"))
    for package in (
        Package("requirements.txt", "PyPI", "alpha", "1.0.0"),
        Package("pnpm-lock.yaml", "npm", "alpha", "1.0.0"),
        Package("Cargo.lock", "crates.io", "alpha", "1.0.0", "registry+x/crates.io-index"),
        Package("go.mod", "Go", "alpha", "1.0.0"),
    ):
        (address,) = addresses.of(package)
        assert address.startswith("https://")
