"""The ignored files, such as .env, that a project wants in every clone."""

import re
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

from bot.git.program import Git
from bot.git.repository import Repository
from bot.runner.room_git import fields


def copy_ignored(repository: Repository, globs: Sequence[str], clone: Path) -> list[str]:
    """Call it before the checkout: a symlink in the commit could send a copy anywhere."""
    if not globs:
        return []
    listing = Git(repository.folder).raw(
        *("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--"),
        *(f":(glob){glob}" for glob in globs),
    )
    # A name that ends in a slash is a nested repository.
    paths = [path for path in fields(listing) if not path.endswith("/") and "\n" not in path]
    for path in paths:
        (clone / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(repository.folder / path, clone / path, follow_symlinks=False)
    if paths:
        (clone / ".git/info").mkdir(exist_ok=True)
        (clone / ".git/info/exclude").write_bytes(ignore_rules(paths))
    return paths


def ignore_rules(paths: Iterable[str]) -> bytes:
    escaped = (re.sub(r"[*?[\\ ]", r"\\\g<0>", path).replace("\n", "?") for path in paths)
    return "".join(f"/{path}\n" for path in escaped).encode(errors="surrogateescape")
