import json

import pytest

from bot.upgrades.versions import moved, parsed
from bot.web import within
from tests.fakes.registry import Registry
from tests.fakes.registry_kinds import CargoRegistry, GoProxy, NpmRegistry
from tests.upgrades.conftest import names


def test_the_newest_fit_release_of_each_size(upgrader, repo, index):
    pins = "Alpha[x]==1.0.0 ; os_name != 'nt'\r\nzero==0.1.0\r\nloose>=1\r\n"
    pins += "deep==1.0\r\n    # via alpha\r\n"
    repo.commit({"requirements.txt": "\ufeff" + pins, ".python-version": "3.11\n"})
    for version in ("1.0.0", "1.0.1", "1.0.2", "1.0.9rc1", "1.1.0", "1.2.0", "2.0.0"):
        index.release("alpha", version)
    index.release("alpha", "1.0.3", yanked=True)
    index.release("alpha", "1.0.4", age_days=2.9)
    index.release("alpha", "1.0.5", python=">=3.12")
    for version in ("0.1.1", "0.2.0"):
        index.release("zero", version, age_days=3.1)
    patches = ["alpha 1.0.0 → 1.0.2", "zero 0.1.0 → 0.1.1"]
    majors = ["alpha 1.0.0 → 2.0.0", "zero 0.1.0 → 0.2.0"]
    minor, patch = upgrader.look("minor"), upgrader.look("patch")
    assert (names(minor.bumps), names(minor.named)) == ([*patches, "alpha 1.0.0 → 1.2.0"], majors)
    assert (names(patch.bumps), names(patch.named)) == (patches, ["alpha 1.0.0 → 1.2.0", *majors])
    assert (patch.asked, patch.problems, patch.cause) == (2, (), "")


def test_twenty_at_most_after_skipping(upgrader, repo, index):
    repo.commit({"requirements.txt": "".join(f"p{n:02}==1.0\n" for n in range(12))})
    for n in range(12):
        index.release(f"p{n:02}", "1.0.1")
        index.release(f"p{n:02}", "1.1")
    found = upgrader.look(skip=lambda bump: bump.name == "p00")
    assert [bump.size for bump in found.bumps] == ["patch"] * 11 + ["minor"] * 9
    assert found.deferred == 2


def test_what_could_not_be_learned_is_said(upgrader, repo, index):
    repo.commit({"requirements.txt": "alpha==1.0\nbeta==1.0\nlost==1.0\n", "web/uv.lock": "[["})
    index.release("alpha", "1.0.1", age_days=None)
    index.release("beta", "1.0.1")
    found = upgrader.look()
    assert names(found.bumps) == ["beta 1.0 → 1.0.1"]
    undated, lost, unread = found.problems
    assert "alpha" in undated and "no release dates" in undated
    assert "lost" in lost and "404" in lost
    assert unread.startswith("web/uv.lock could not be read")
    with within(0):
        assert "took too long" in upgrader.look().problems[0]
    index.down = True
    found = upgrader.look()
    assert (found.bumps, found.asked, found.cause) == ((), 0, "unreachable")


def test_the_projects_index_is_asked_with_no_login(upgrader, repo, index, monkeypatch):
    monkeypatch.setenv("PIP_INDEX_URL", index.url.replace("//", "//ana:hunter2@"))
    with Registry() as theirs:
        address = theirs.url.replace("//", "//bo:${TOKEN}@")
        repo.commit({"requirements.txt": f"--index-url {address}\nalpha==1.0\n"})
        page = '<a href="/alpha-1.0.1.tar.gz#x" data-upload-time="2020-01-01T00:00:00Z">a</a>'
        page += '<a href="/alpha-1.0.2.tar.gz" data-yanked>a</a>'
        theirs.serve("/simple/alpha/", page, "text/html")
        assert names(upgrader.look().bumps) == ["alpha 1.0 → 1.0.1"]
    assert (theirs.asked, index.asked) == ([("/simple/alpha/", None)], [])


def test_npm_by_the_address_in_the_lock(upgrader, repo):
    with NpmRegistry() as registry:
        locked = {"@our/a": "1.0.0", "held": "1.0.0", "deep": "1.0.0", "deep/node_modules/held": ""}
        packages = {
            f"node_modules/{path}": {
                "version": version or "1.0.5",
                "resolved": f"{registry.url}/{path.rpartition('_modules/')[2]}/-/a.tgz",
            }
            for path, version in locked.items()
        }
        wanted = {"@our/a": "^1.0.0", "held": ">=1 <1.2", "deep": "github:our/deep"}
        manifest, lock = {"dependencies": wanted}, {"lockfileVersion": 3, "packages": packages}
        repo.commit({"package.json": json.dumps(manifest), "package-lock.json": json.dumps(lock)})
        for name, version in (("@our/a", "1.0.1"), ("held", "1.1.0"), ("held", "1.2.0")):
            registry.release(name, version)
        registry.release("@our/a", "1.0.2", yanked=True)
        registry.release("@our/a", "1.1.0", latest=False)
        found = upgrader.look()
    assert names(found.bumps) == ["@our/a 1.0.0 → 1.0.1", "held 1.0.0 → 1.1.0"]
    assert (names(found.named), found.problems) == (["held 1.0.0 → 1.2.0"], ())


def test_cargo_with_dates_from_its_api(upgrader, repo):
    with CargoRegistry(dated=False) as registry:
        lock = 'version = 4\n[[package]]\nname = "alpha"\nversion = "1.0.0"\n'
        lock += f'source = "sparse+{registry.url}/"\n'
        repo.commit({"Cargo.lock": lock, "Cargo.toml": '[workspace.dependencies]\nalpha = "1"\n'})
        registry.release("alpha", "1.0.1")
        registry.release("alpha", "1.0.2", yanked=True)
        registry.release("alpha", "1.0.3", age_days=1)
        assert names(upgrader.look().bumps) == ["alpha 1.0.0 → 1.0.1"]


def test_go_retractions_majors_and_private_modules(upgrader, repo, monkeypatch):
    required = "a.example/A v1.0.0\nb.example/b v1.0.0 // indirect\nours.example/c/d v1.0.0\n"
    repo.commit({"go.mod": f"module shop\nrequire (\n{required})\n"})
    with GoProxy() as proxy:
        monkeypatch.setenv("GOPROXY", f"{proxy.url},direct")
        monkeypatch.setenv("GOPRIVATE", "ours.example")
        for version in ("1.0.1", "1.0.2", "1.0.3"):
            proxy.release("a.example/A", version)
        proxy.release("a.example/A", "1.1.0", directives="retract (\n[v1.0.2, v1.0.3]\nv1.1.0\n)")
        proxy.release("a.example/A/v2", "2.0.0")
        found = upgrader.look()
    assert names(found.bumps) == ["a.example/A 1.0.0 → 1.0.1"]
    assert names(found.named) == ["a.example/A 1.0.0 → 2.0.0"]
    assert all(path.startswith("/a.example/!a/") for path, _ in proxy.asked)


@pytest.mark.parametrize(
    ("ecosystem", "ranges"),
    [
        ("npm", {"^1.0.0": "^1.2.3", "1.0.0": "1.2.3", "~1.0": "~1.2", "^1": "^1", "*": "*"}),
        ("npm", {"1.x": "1.x", "1.0.x": None, "^0.9 || ^1": "^0.9 || ^1", "1.0 - 1.1": None}),
        ("crates.io", {"1.0.0": "1.0.0", "=1.0.0": "=1.2.3", "1.0.*": None, "<=1.2": "<=1.2"}),
        ("PyPI", {"==1.0": "==1.2.3", "~=1.0": "~=1.0", "~=1.0.0": "~=1.2.3", "": ""}),
        ("PyPI", {">=1,<1.2": None, "<=1.2": None, "!=1.2.3": None, "==1.*": "==1.*"}),
    ],
)
def test_a_range_keeps_its_style_and_its_ceiling(ecosystem, ranges):
    wanted = parsed(ecosystem, "1.2.3")
    assert {allowed: moved(ecosystem, allowed, wanted) for allowed in ranges} == ranges
