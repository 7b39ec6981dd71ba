"""Lists commits whose subject says that they fix one of the flaws, to be read and labelled.

    python -m benchmarks.rules.candidates CLONES held-out

It never runs the rules, so the choice of fixes cannot lean toward what they catch.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from benchmarks.rules.sets import HERE, arguments, table
from bot.git.program import Git

MOST_LINES = 200
MOST_PER_PROJECT = 3

_UNDO = r"\b(?:remov|delet|drop|replac|avoid|rid of|don.?t|do not|stop|no more|fix)"
SUBJECTS = {
    "committed-secret": (
        rf"{_UNDO}.*(?:hard.?coded|leaked|exposed|committed).*(?:key|secret|token|passw|credential)"
        r"|(?:remov|delet|hid)\w* (?:\w+ ){0,2}(?:api.?key|key|secret|credential|token|password)s?"
        r"(?:\W*$| from)"
    ),
    "shell-injection": r"(?:command|shell|cmd).?injection|shell ?= ?true|\brce\b|execFile",
    "sql-injection": r"sql.?inject|\bsqli\b",
    "unsafe-eval": (
        rf"(?:{_UNDO}\w*|unsafe|instead of)\W+(?:\w+\W+){{0,2}}(?<!-)eval\b"
        r"|code injection|literal_eval"
    ),
    "weakened-test": (
        r"\bun-?skip|re-?enable.*\b(?:test|spec)|(?:missing|restore) assert|remove.*\.only\b"
    ),
    "swallowed-error": (
        r"swallow\w*.*(?:err|exception)|(?:err|exception).*swallow|empty catch"
        r"|(?:ignored|unchecked|dropped) err|silent\w* (?:ignor\w* )?(?:err|exception)"
    ),
}


def candidates(git: Git, head: str) -> Iterator[tuple[str, str, str]]:
    """For each question, the latest few that are small enough to be about one thing."""
    log = git.text("log", "--min-parents=1", "--max-parents=1", "--format=%H %s", head)
    commits = [line.partition(" ")[::2] for line in log.split("\n")]
    for question, pattern in SUBJECTS.items():
        subjects: set[str] = set()
        for commit, subject in commits:
            if len(subjects) == MOST_PER_PROJECT:
                break
            is_match = subject not in subjects and re.search(pattern, subject, re.IGNORECASE)
            if is_match and _is_small(git, commit):
                subjects.add(subject)
                yield commit[:12], question, subject


def _is_small(git: Git, commit: str) -> bool:
    summary = git.run("diff", "--shortstat", f"{commit}^", commit).out
    return 0 < sum(map(int, re.findall(rb"(\d+) (?:insertion|deletion)", summary))) <= MOST_LINES


def main() -> None:
    options = arguments("List commits that may be fixes.").parse_args()
    clones: Path = options.clones
    for project in table(HERE / options.set / "projects.csv"):
        for found in candidates(Git(clones / project["repository"]), project["head"]):
            print(project["repository"], *found, sep=",")


if __name__ == "__main__":
    main()
