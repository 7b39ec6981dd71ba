"""A dependency as a manifest names it."""

import re
from dataclasses import dataclass

from bot.packages.package import Package
from bot.upgrades.tree import encoding
from bot.upgrades.versions import Version


@dataclass(frozen=True)
class Mention:
    manifest: str
    name: str
    allowed: str = ""
    """Its range, as written."""
    before: str = ""
    """A pattern for the text that leads up to the range."""
    alias: str = ""
    """The name that the manifest uses, where that may differ."""

    def rewritten(self, content: bytes, allowed: str) -> bytes:
        """The manifest with another range, and every other byte as it was."""
        codec = encoding(content)
        place = rf"({self.before}){re.escape(self.allowed)}(?=[ \t]*(?:[\"';)#\\\r\n]|--|\Z))"
        text = content.decode(codec, "surrogateescape")
        text = re.sub(place, lambda found: found[1] + allowed, text, flags=re.MULTILINE)
        return text.encode(codec, "surrogateescape")


@dataclass(frozen=True)
class Need:
    mention: Mention
    package: Package
    version: Version
    """The locked one."""


def toml_key(key: str) -> str:
    """What leads up to a version in the three ways that TOML can spell a dependency."""
    name = rf"[\"']?{re.escape(key)}[\"']?"
    inline = rf"^[ \t]*{name}(?:\.version)?\s*=\s*(?:\[?\s*\{{[^}}]*?\bversion\s*=\s*)?"
    table = rf"^\[[^\n]*dependencies\.{name}\](?:(?!\n\[)[\s\S])*?^[ \t]*version\s*=\s*"
    return rf"(?:{inline}|{table})[\"']"
