"""A folder's uncommitted edits as a stand-in commit, made on a spare index and object store."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from bot.git.program import Git, GitError
from bot.runner.committing import DEBRIS

MOST_FILES = 2000
MOST_MIB = 32

_NOT_DEBRIS = " ".join(f"-x {name}" for name in DEBRIS)
_IS_DEBRIS = " -o ".join(f"-name {name}" for name in DEBRIS)
SCRIPT = rf"""
known=$1; shift
spare=$(mktemp -d)
trap 'rm -rf "$spare"' EXIT
trap 'exit 1' TERM
git() {{
  command git -c core.splitIndex=false -c core.safecrlf=false -c core.fsync=none \
    -c core.looseCompression=0 -c lfs.storage="$spare/lfs" "$@"
}}
untracked() {{ git ls-files -z --others --exclude-standard {_NOT_DEBRIS} "$@"; }}
refuse() {{ echo "error: $1" >&2; exit 1; }}

own=$(git rev-parse --absolute-git-dir)
last=$(git rev-list --timestamp -1 HEAD --)
head=${{last#* }}
commit=$head
mkdir -p "$spare/objects/info"
git rev-parse --path-format=absolute --git-path objects > "$spare/objects/info/alternates"
export GIT_INDEX_FILE="$spare/index" GIT_OBJECT_DIRECTORY="$spare/objects"
: > "$spare/paths"
: > "$spare/bare"

# Halfway through a rebase or a first checkout, the files are nobody's edits.
if [ -e "$own/index" ] && [ ! -d "$own/rebase-merge" ] && [ ! -d "$own/rebase-apply" ]; then
  cp -p "$own/index" "$spare/index"
  untracked --modified > "$spare/edited"
  if [ -s "$spare/edited" ]; then
    [ $(tr -cd '\0' < "$spare/edited" | wc -c) -le {MOST_FILES} ] ||
      refuse "over {MOST_FILES:,} files are edited or new"
    xargs -0 ls -ldnq -- < "$spare/edited" 2> /dev/null |
      awk '{{ sum += $5 }} END {{ exit (sum > {MOST_MIB} * 1048576) }}' ||
      refuse "the edited and new files are over {MOST_MIB} MiB"
    git add --update --sparse
    git update-index -z --add --remove --replace --stdin < "$spare/edited"
  fi
  while [ $# -gt 0 ]; do
    if [ "$1" = any ] || [ "$1" = "$(git rev-parse -q --verify ":0:$2")" ]; then
      printf '%s\0' "$2" >> "$spare/unwanted"
    fi
    shift 2
  done
  [ ! -e "$spare/unwanted" ] || git --literal-pathspecs reset -q --no-refresh "$head" \
    --pathspec-file-nul --pathspec-from-file="$spare/unwanted"
  git diff-index --cached -z --name-only --no-renames "$head" -- > "$spare/paths"
  untracked --directory > "$spare/bare"
fi

if [ -s "$spare/paths" ]; then
  tree=$(git write-tree)
  # Dated like its parent, or git would walk all of history before it came to this one.
  who="Landdesk <landdesk@localhost> ${{last% *}} +0000"
  commit=$({{
    printf 'tree %s\nparent %s\n' "$tree" "$head"
    [ ! -e "$own/MERGE_HEAD" ] || sed 's/^/parent /' "$own/MERGE_HEAD"
    printf 'author %s\ncommitter %s\n\n' "$who" "$who"
  }} | git hash-object -w -t commit --stdin)
fi

printf '%s %s\0' "$head" "$commit"
cat "$spare/paths"
printf '/\0.\0'
git ls-tree -r -d -z --name-only "$commit"
# Git lists no folder that holds no file yet, and the next save may be in one.
[ ! -s "$spare/bare" ] || xargs -0 sh -c 'for top; do
  find "./${{top%/}}" -type d \( {_IS_DEBRIS} -o -exec test -e {{}}/.git \; \
    -o -exec git check-ignore -q {{}} \; \) -prune -o -type d -print0 2> /dev/null
done; :' sh < "$spare/bare"
printf '/\0'
[ "$commit" = "$head" ] ||
  {{ echo "$commit"; printf '^%s\n' ${{known:-$(git rev-parse "$commit^@")}}; }} |
  git pack-objects -q --revs --stdout
"""
"""Takes the commits that the reader has, then pairs of a blob (or "any") and a path to omit."""

_ANSWER = re.compile(
    rb"([0-9a-f]{40,64}) ([0-9a-f]{40,64})\0((?:[^\0/][^\0]*\0)*)/\0((?:[^\0/][^\0]*\0)*)/\0"
)


@dataclass(frozen=True)
class Snapshot:
    head: str = ""
    commit: str = ""
    """The head with the edits on top, or the head itself when there are none."""
    paths: frozenset[str] = frozenset()
    problem: str = ""
    """Why the edits are unknown."""
    folders: frozenset[str] = field(default=frozenset(), compare=False)
    """Those that git does not ignore."""
    pack: bytes = field(default=b"", compare=False, repr=False)

    @property
    def is_clean(self) -> bool:
        return not (self.paths or self.problem)

    @classmethod
    def parse(cls, answer: bytes) -> "Snapshot":
        if not (found := _ANSWER.match(answer)):
            raise GitError("git gave a garbled answer")
        head, commit, paths, folders = map(os.fsdecode, found.groups())
        return cls(
            *(head, commit, frozenset(paths.split("\0")[:-1])),
            folders=frozenset(folders.split("\0")[:-1]),
            pack=answer[found.end() :],
        )


def of_worktree(folder: Path) -> Snapshot:
    """Only for a person's folder: a task's is read in its sandbox."""
    # As an alias, the script gets the settings and the time limit of every other git call.
    alias = ("-c", "alias.landdesk-snapshot=!sh -ec", "landdesk-snapshot")
    try:
        return Snapshot.parse(Git(folder).raw(*alias, SCRIPT, "sh", ""))
    except GitError as error:
        return Snapshot(problem=str(error))
