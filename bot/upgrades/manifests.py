"""Which locked packages are direct dependencies, and where each is named."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator

from bot.packages.formats import REQUIREMENTS, kind_of
from bot.packages.package import Inventory
from bot.upgrades import node_manifests, python_manifests
from bot.upgrades.need import Mention, Need, toml_key
from bot.upgrades.tree import Tree, beside
from bot.upgrades.versions import allows, parsed

_CARGO_GROUPS = ("dependencies", "dev-dependencies", "build-dependencies")
_GO_COMMIT = re.compile(r"\d{14}-[0-9a-f]{12}")


def kind(lock: str) -> str:
    """The usual name of its kind of lockfile. Empty for the kinds that are not bumped."""
    found = kind_of(lock) or REQUIREMENTS  # Any file that a requirements file includes.
    return found if found in _READERS and not lock.endswith(".py.lock") else ""


def needs(tree: Tree, inventory: Inventory, lock: str) -> list[Need]:
    """Raises one of tree.MALFORMED for a damaged manifest."""
    locked = defaultdict(list)
    for package in inventory.packages:
        listed = package.file == lock and not package.source.startswith("git+")
        if listed and (version := parsed(package.ecosystem, package.version)):
            locked[package.name].append((version, package))
    found = []
    read = _READERS[kind(lock)]
    for mention in dict.fromkeys(read(tree, lock)):
        # A version outside its range was overridden, or was locked for another mention.
        choices = [
            (v, p) for v, p in locked[mention.name] if allows(p.ecosystem, mention.allowed, v)
        ]
        if len(choices) > 1 and read is node_manifests.in_package_json:
            exact = node_manifests.resolved(tree, lock, mention)
            choices = [(v, p) for v, p in choices if p.version == exact] or choices
        if choices:
            version, package = max(choices)
            found.append(Need(mention, package, version))
    return found


def _in_cargo_toml(tree: Tree, lock: str) -> Iterator[Mention]:
    # Path dependencies are members without being listed, so the lockfile is asked instead.
    own = {p["name"] for p in tree.toml(lock).get("package", []) if "source" not in p}
    root = beside(lock, "Cargo.toml")
    for manifest in tree.members(root, ["**"]):
        if tree.upwards(manifest, "Cargo.lock")[0] != lock:
            continue
        if manifest != root and not any(name in tree.text(manifest) for name in own):
            continue
        found = tree.toml(manifest)
        if manifest != root and found.get("package", {}).get("name") not in own:
            continue
        tables = (found, found.get("workspace", {}), *found.get("target", {}).values())
        for group in (table.get(name, {}) for table in tables for name in _CARGO_GROUPS):
            for key, given in group.items():
                entry = {"version": given} if isinstance(given, str) else given
                if "version" in entry and not {"git", "path"}.intersection(entry):
                    name = entry.get("package", key)
                    yield Mention(manifest, name, entry["version"], toml_key(key))


def _in_go_mod(tree: Tree, lock: str) -> Iterator[Mention]:
    required, replaced = [], set()
    for verb, block, line in re.findall(
        r"^(require|replace)\s*(?:\(([\s\S]*?)^\)|(.*))", tree.text(lock), re.MULTILINE
    ):
        for entry in (block or line).splitlines():
            name = re.match(r'\s*"?([\w.~/-]*)', entry)
            if name and verb == "replace":
                replaced.add(name[1])
            elif name and not re.search(r"//\s*indirect", entry) and not _GO_COMMIT.search(entry):
                required.append(name[1])
    return (Mention(lock, name) for name in required if name not in replaced)


_READERS: dict[str, Callable[[Tree, str], Iterator[Mention]]] = {
    REQUIREMENTS: python_manifests.in_requirements,
    "uv.lock": python_manifests.in_pyproject,
    "poetry.lock": python_manifests.in_pyproject,
    "package-lock.json": node_manifests.in_package_json,
    "npm-shrinkwrap.json": node_manifests.in_package_json,
    "pnpm-lock.yaml": node_manifests.in_package_json,
    "yarn.lock": node_manifests.in_package_json,
    "Cargo.lock": _in_cargo_toml,
    "go.mod": _in_go_mod,
}
