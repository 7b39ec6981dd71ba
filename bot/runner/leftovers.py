"""What is uncommitted in a private clone, told apart from what set-up left there."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from pathlib import PurePosixPath

from bot.runner.copies import ignore_rules
from bot.runner.room_git import RoomGit, as_paths, fields

MOST_LISTED = 100
"""A new folder with more files than this is ignored as a whole, which keeps git fast."""

_GITLINK = "160000"
_UNTRACKED = "git ls-files -z --others --exclude-standard"
_STAGED = "git diff --cached -z --raw --no-abbrev --no-renames --ignore-submodules=none HEAD --"
_ON_A_SPARE_INDEX = """
cp -p .git/index "$TMPDIR/index"
export GIT_INDEX_FILE="$TMPDIR/index"
"""
"""With -p, since git goes by the index's own time to notice an edit made in the same second."""
_STAGE = f"""
git add --update
{_UNTRACKED} | git update-index -z --add --replace --stdin
{_STAGED}
"""
"""Unlike `git add --all`, update-index passes over a nested repository."""
_COMMIT = """
cat > "$TMPDIR/unwanted"
if [ -s "$TMPDIR/unwanted" ]; then
  git --literal-pathspecs reset -q HEAD --pathspec-file-nul --pathspec-from-file="$TMPDIR/unwanted"
fi
if [ -e .git/MERGE_HEAD ] || ! git diff --cached --quiet; then git commit -q -m "$1"; fi
"""
_REFUSE_HALF_DONE = """
if [ -d .git/rebase-merge ] || [ -d .git/rebase-apply ]; then
  echo "error: a rebase was left unfinished" >&2
  exit 1
fi
if ! git diff --quiet --diff-filter=U && git diff --check | grep -q 'leftover conflict marker'; then
  echo "error: a merge was left with unresolved conflicts" >&2
  exit 1
fi
"""


async def set_aside(git: RoomGit) -> dict[str, str]:
    """Call it after set-up. Ignores the new files, and gives the content of the changed ones."""
    files = fields(await git.script(_UNTRACKED))
    tops = fields(await git.script(f"{_UNTRACKED} --directory")) if files else []
    ignore = "mkdir -p .git/info; cat >> .git/info/exclude"
    rules = ignore_rules(_collapsed(files, {top for top in tops if top.endswith("/")}))
    return _changes(await git.script(ignore + _ON_A_SPARE_INDEX + _STAGE, stdin=rules))


async def commit(
    git: RoomGit, message: str, set_up: Mapping[str, str], copied: Collection[str]
) -> None:
    changes = _changes(await git.script(_REFUSE_HALF_DONE + _STAGE))
    unwanted = [
        path
        for path, content in changes.items()
        if path in copied or set_up.get(path) == content or content.startswith(f"A {_GITLINK}")
    ]
    await git.script(_COMMIT, message, stdin=as_paths(unwanted))


async def exist(git: RoomGit, set_up: Mapping[str, str], copied: Collection[str]) -> bool:
    if set(fields(await git.script(_UNTRACKED))).difference(copied):
        return True
    # The index may hold a version that is neither committed nor in the files.
    changes = await git.script(_STAGED + _ON_A_SPARE_INDEX + "git add --update\n" + _STAGED)
    return any(set_up.get(path) != content for path, content in _entries(changes))


def _entries(raw: bytes) -> list[tuple[str, str]]:
    """Each path, with its kind of change, its new mode and its new blob."""
    words = fields(raw)
    facts = (entry.split() for entry in words[::2])
    return [(p, " ".join(f[4:5] + f[1:4:2])) for p, f in zip(words[1::2], facts, strict=False)]


def _changes(raw: bytes) -> dict[str, str]:
    return dict(_entries(raw))


def _collapsed(files: list[str], new_folders: set[str]) -> list[str]:
    inside = defaultdict(list)
    for file in files:
        folders = (f"{folder}/" for folder in PurePosixPath(file).parents)
        inside[next((folder for folder in folders if folder in new_folders), file)].append(file)
    return [
        path
        for top, held in inside.items()
        for path in (held if len(held) <= MOST_LISTED else [top])
    ]
