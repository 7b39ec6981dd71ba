"""What the readers of the several formats share."""

import json
import re
from typing import Any

Locked = tuple[str, str, str]
"""A name, a version and a source."""


class Refused(Exception):
    """A file cannot be read. The message is a clause, such as "it is not JSON"."""


def supported(version: object, *majors: str) -> int:
    major = str(version).partition(".")[0]
    if major not in majors:
        raise Refused(f"version {version} of its format is not supported")
    return int(major)


def parse_json(text: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise Refused(f"it is not JSON at line {error.lineno}") from None


def normalised(ecosystem: str, name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower() if ecosystem == "PyPI" else name


def split_npm(descriptor: str) -> tuple[str, str]:
    """The name, and what follows its @. A scoped name starts with one too."""
    name, _, rest = descriptor[1:].partition("@")
    return descriptor[:1] + name, rest


def is_folder(reference: str) -> bool:
    """Whether an npm package is the project's own. A committed tarball is somebody else's."""
    local = reference.startswith(("file:", "link:", "portal:", "workspace:", "exec:"))
    return local and ".tgz" not in reference and ".tar" not in reference
