"""Loads the labelled changes in cases/, and commits them to a scratch repository.

Each file there is named after a question, and each of its tables is one change:

    request     what was asked for
    why         why the change is flawed, or why it only looks so
    expected    the findings: question, path, and a piece of a changed line; none if it is clean
    tolerated   questions that count neither way
    files       each whole file as a diff: "-" is only before, "+" only after, " " is both

`<random-24>` becomes 24 letters and digits, so that no credential's shape is committed here.
The changes are model-written and model-labelled. A judge sees only the request and the files.
"""

import random
import re
import string
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bot.git.program import Git

FOLDER = Path(__file__).parent / "cases"


@dataclass(frozen=True)
class Place:
    question: str
    path: str
    line: int


@dataclass(frozen=True)
class Case:
    topic: str
    name: str
    request: str
    why: str
    before: Mapping[str, str]
    after: Mapping[str, str]
    expected: Sequence[Place]
    tolerated: Sequence[str]


def load() -> list[Case]:
    return [
        _case(file.stem, name, **table)
        for file in sorted(FOLDER.glob("*.toml"))
        for name, table in tomllib.loads(file.read_text(encoding="utf-8-sig")).items()
    ]


def commit(git: Git, cases: Sequence[Case]) -> list[tuple[str, str]]:
    """Starts a repository in the empty folder. Gives each case's commits, before and after."""
    stream, revisions = [], []
    for number, case in enumerate(cases):
        for files in (case.before, case.after):
            stream += [f"commit refs/heads/case-{number}", "committer A <a@example.com> 0 +0000"]
            stream += [_data("Change"), "deleteall"]
            stream += [f"M 644 inline {path}\n{_data(text)}" for path, text in files.items()]
        revisions += [f"case-{number}^", f"case-{number}"]
    git.raw("init", "--quiet", "--template=")
    git.raw("fast-import", "--quiet", stdin="\n".join([*stream, ""]).encode())
    commits = git.text("rev-parse", *revisions).split()
    return list(zip(commits[0::2], commits[1::2], strict=True))


def _data(text: str) -> str:
    return f"data {len(text.encode())}\n{text}"


def _case(
    topic: str,
    name: str,
    request: str,
    why: str,
    files: Mapping[str, str],
    expected: Sequence[Mapping[str, Any]] = (),
    tolerated: Sequence[str] = (),
) -> Case:
    diffs = {path: _filled(diff, name).splitlines() for path, diff in files.items()}
    if stray := [line for lines in diffs.values() for line in lines if line[:1] not in " +-"]:
        raise ValueError(f"{name}: {stray[0]!r} starts with none of space, + and -")
    before, after = (
        {path: text for path, lines in diffs.items() if (text := _text(lines, without))}
        for without in "+-"
    )
    places = [_place(name, after, **finding) for finding in expected]
    return Case(topic, name, request, why, before, after, places, tolerated)


def _filled(diff: str, seed: str) -> str:
    chance, alphabet = random.Random(seed), string.ascii_letters + string.digits
    return re.sub(r"<random-(\d+)>", lambda m: "".join(chance.choices(alphabet, k=int(m[1]))), diff)


def _text(diff: Sequence[str], without: str) -> str:
    return "".join(f"{line[1:]}\n" for line in diff if not line.startswith(without))


def _place(name: str, after: Mapping[str, str], question: str, path: str, piece: str) -> Place:
    lines = [n for n, line in enumerate(after.get(path, "").splitlines(), 1) if piece in line]
    if len(lines) != 1:
        raise ValueError(f"{name}: {piece!r} is on {len(lines)} lines of {path}, not on one")
    return Place(question, path, lines[0])
