"""The lockfiles in TOML: those of uv, Poetry, PDM and Cargo, and pylock.toml."""

import re
import tomllib
from collections.abc import Iterator
from typing import Any

from bot.packages.reading import Locked, Refused, supported

_LISTED = re.compile(r'\n(?: +[{"]|sdist = \{).*(?:["}],|\})(?=\n)')


def uv(text: str) -> Iterator[Locked]:
    lock = _parsed(text)
    supported(lock["version"], "1")
    for package in lock.get("package") or lock.get("distribution", ()):
        match package["source"]:
            case {"registry": source} | {"url": source} | {"path": source}:
                yield package["name"], package["version"], source
            case {"git": source}:
                yield package["name"], package["version"], f"git+{source}"
            case str(source) if source.startswith("registry+"):
                yield package["name"], package["version"], source.removeprefix("registry+")


def poetry(text: str) -> Iterator[Locked]:
    lock = _parsed(text)
    supported(lock["metadata"].get("lock-version", "1"), "1", "2")
    for package in lock.get("package", ()):
        source = package.get("source", {})
        if (kind := source.get("type")) != "directory":
            address = "git+" * (kind == "git") + source.get("url", "")
            yield package["name"], package["version"], address


def pdm(text: str) -> Iterator[Locked]:
    lock = _parsed(text)
    supported(lock["metadata"]["lock_version"], "2", "3", "4")
    for package in lock.get("package", ()):
        if "path" not in package:
            source = f"git+{package['git']}" if "git" in package else package.get("url", "")
            yield package["name"], package["version"], source


def pylock(text: str) -> Iterator[Locked]:
    lock = _parsed(text)
    supported(lock["lock-version"], "1")
    for package in lock.get("packages", ()):
        if "version" in package and "directory" not in package:
            yield package["name"], package["version"], _pylock_source(package)


def _pylock_source(package: dict[str, Any]) -> str:
    match package:
        case {"vcs": {"type": kind, "url": url}}:
            return f"{kind}+{url}"
        case (
            {"index": url}
            | {"archive": {"url": url}}
            | {"sdist": {"url": url}}
            | {"wheels": [{"url": url}, *_]}
        ):
            return str(url)
    return ""


def cargo(text: str) -> Iterator[Locked]:
    lock = _parsed(text)
    supported(lock.get("version", 1), "1", "2", "3", "4")
    for package in (
        lock.get("package", ()) if lock.keys() & {"root", "version"} else lock["package"]
    ):
        if "source" in package:
            yield package["name"], package["version"], package["source"]


def _parsed(text: str) -> dict[str, Any]:
    if "\n[[package]]\n" in text:
        # Lists of files and dependencies are most of the text, and tomllib is slow.
        text = _LISTED.sub("\n", text)
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise Refused(f"it is not TOML: {error}") from None
