"""The lockfiles in JSON: those of npm, Bun and Pipenv."""

import re
from collections.abc import Iterator
from typing import Any

from bot.packages.reading import Locked, is_folder, parse_json, split_npm, supported


def npm(text: str) -> Iterator[Locked]:
    lock = parse_json(text)
    # A shrinkwrap from before npm 5 states no version.
    version = lock.get("lockfileVersion", 1) if "dependencies" in lock else lock["lockfileVersion"]
    if supported(version, "1", "2", "3") == 1 or "packages" not in lock:
        yield from _nested(lock)
        return
    for path, package in lock["packages"].items():
        _, installed, name = path.rpartition("node_modules/")
        if installed and "version" in package and not package.get("link"):
            source = package.get("resolved") or ""
            if not is_folder(source):
                yield package.get("name", name), package["version"], source


def _nested(parent: dict[str, Any]) -> Iterator[Locked]:
    for name, package in parent.get("dependencies", {}).items():
        version = package.get("version", "")
        if version.startswith("npm:"):
            name, version = split_npm(version.removeprefix("npm:"))
        if version[:1].isdigit():
            yield name, version, package.get("resolved") or ""
        yield from _nested(package)


def bun(text: str) -> Iterator[Locked]:
    lock = parse_json(re.sub(r",(?=\s*[}\]])", "", text))
    supported(lock["lockfileVersion"], "0", "1")
    for resolution, *details in lock.get("packages", {}).values():
        name, version = split_npm(resolution)
        if version[:1].isdigit():
            yield name, version, details[0]


def pipenv(text: str) -> Iterator[Locked]:
    lock = parse_json(text)
    indexes = {index.get("name"): index["url"] for index in lock.pop("_meta").get("sources", ())}
    for group in lock.values():
        for name, package in group.items():
            if package.get("version", "").startswith("==") and "path" not in package:
                yield name, package["version"].lstrip("="), indexes.get(package.get("index"), "")
