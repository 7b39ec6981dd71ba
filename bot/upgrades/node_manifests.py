"""What package.json names, across a workspace."""

import posixpath
import re
from collections.abc import Iterator

from bot.upgrades.need import Mention
from bot.upgrades.tree import Tree, beside
from bot.upgrades.versions import is_range

_GROUPS = ("dependencies", "devDependencies", "optionalDependencies")


def in_package_json(tree: Tree, lock: str) -> Iterator[Mention]:
    root, settings = beside(lock, "package.json"), beside(lock, "pnpm-workspace.yaml")
    pnpm = tree.yaml(settings) if lock.endswith(".yaml") else {}
    globs = pnpm.get("packages") or tree.json(root).get("workspaces") or []
    globs = globs.get("packages", []) if isinstance(globs, dict) else globs
    manifests = {path: tree.json(path) for path in tree.members(root, globs)}
    own = {found.get("name") for path, found in manifests.items() if path != root}
    for manifest, found in manifests.items():
        for group in _GROUPS:
            for key, given in (found.get(group) or {}).items():
                if key not in own:
                    before = rf'"{group}"\s*:\s*\{{[^}}]*?"{re.escape(key)}"\s*:\s*"'
                    yield from _mention(manifest, key, given, before)
    for catalog in (pnpm.get("catalog") or {}, *(pnpm.get("catalogs") or {}).values()):
        for key, given in catalog.items():
            before = rf"^ +[\"']?{re.escape(key)}[\"']?: +[\"']?"
            yield from _mention(settings, key, given, before)


def descriptors(mention: Mention, allowed: str) -> list[str]:
    """How yarn.lock may spell a dependency with that range."""
    if mention.alias != mention.name:
        return [f"{mention.alias}@npm:{mention.name}@{allowed}"]
    return [f"{mention.name}@{allowed}", f"{mention.name}@npm:{allowed}"]


def resolved(tree: Tree, lock: str, mention: Mention) -> str:
    """Which of several locked versions this mention got. Empty when the lockfile does not say."""
    key, allowed = re.escape(mention.alias), re.escape(mention.allowed)
    if lock.endswith(".json"):
        found = tree.json(lock)
        folder = posixpath.relpath(beside(mention.manifest, "."), beside(lock, "."))
        places = [posixpath.normpath(f"{f}/node_modules/{mention.alias}") for f in (folder, ".")]
        entries = [found.get("packages", {}).get(place) for place in places]
        entries.append(found.get("dependencies", {}).get(mention.alias))
        return next((str(entry.get("version", "")) for entry in entries if entry), "")
    if lock.endswith(".yaml"):
        pattern = rf"^ +'?{key}'?:\n +specifier: '?{allowed}'?\n +version: ([\w.+-]+)"
    else:
        spelled = "|".join(map(re.escape, descriptors(mention, mention.allowed)))
        pattern = rf'(?:^|, )"?(?:{spelled})"?(?:,.*)?:\n +version:? "?([\w.+-]+)'
    stated = re.search(pattern, tree.text(lock), re.MULTILINE)
    return stated[1] if stated else ""


def _mention(manifest: str, key: str, given: str, before: str) -> Iterator[Mention]:
    name = key
    if alias := re.fullmatch(r"(npm:(@?[^@]+)@)(.*)", given):
        name, given, before = alias[2], alias[3], before + re.escape(alias[1])
    if is_range(given):
        yield Mention(manifest, name, given, before, key)
