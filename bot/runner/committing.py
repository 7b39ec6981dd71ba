"""The git settings of a task's room: who commits, and the hooks that add the task's trailer."""

import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from bot.runner.paths import write_whole

TRAILER = "Landdesk-Task"
DEBRIS = ("__pycache__", "node_modules", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".venv")
"""What running a project's tools leaves behind, whether or not the project ignores it."""
IDENTITY = {
    f"GIT_{role}_{key}": value
    for role in ("AUTHOR", "COMMITTER")
    for key, value in (("NAME", "Landdesk"), ("EMAIL", "landdesk@localhost"))
}

_HOOKS = ("prepare-commit-msg", "commit-msg", "applypatch-msg")
"""--no-verify skips only the last two, which see a message after an editor and from a patch."""
_HOOK = """#!/bin/sh
set -e
private="${{0%/*}}/private"
if [ -s "$private" ] && git -c core.quotePath=false diff --cached --name-only --no-renames \\
    --diff-filter=A | grep -Fxf "$private" >&2; then
  echo "Those files were copied here and must stay out of git. Use git rm --cached on them." >&2
  exit 1
fi
# A merge's message has no last newline, and the trailer would join its subject.
[ -z "$(tail -c 1 "$1")" ] || echo >> "$1"
exec git interpret-trailers --in-place --no-divider --where end --if-exists replace \\
  --if-missing add --trailer {trailer} "$1"
"""
_SETTINGS = """[core]
hooksPath = "{hooks}"
excludesFile = "{hooks}/debris"
fsmonitor = false
[commit]
gpgSign = false
[gc]
auto = 0
[maintenance]
auto = false
"""


def install_hooks(hooks: Path, task: str, private: Sequence[str] = ()) -> None:
    """`private` files are refused in every commit."""
    hooks.mkdir(parents=True, exist_ok=True)
    for name in _HOOKS:
        write_whole(hooks / name, _HOOK.format(trailer=shlex.quote(f"{TRAILER}: {task}")), 0o755)
    write_whole(hooks / "debris", "".join(name + "\n" for name in DEBRIS))
    write_whole(hooks / "private", "".join(path + "\n" for path in private))
    write_whole(
        hooks / "settings", _SETTINGS.format(hooks=re.sub(r'["\\]', r"\\\g<0>", str(hooks)))
    )


def git_variables(hooks: Path, *git_dirs: Path) -> dict[str, str]:
    """They outrank the repository's settings, and leave alone the repositories that tests make."""
    patterns = (re.sub(r"[*?[\\]", r"\\\g<0>", str(git_dir)) for git_dir in git_dirs)
    pairs = ((f"includeIf.gitdir:{pattern}.path", str(hooks / "settings")) for pattern in patterns)
    settings = ("=".join("'" + w.replace("'", r"'\''") + "'" for w in pair) for pair in pairs)
    # Not GIT_CONFIG_KEY_0, since harnesses hide variables with KEY in their names.
    return {**IDENTITY, "GIT_CONFIG_PARAMETERS": " ".join(settings)}
