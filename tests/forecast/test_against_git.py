"""On seeded histories, every verdict and every conflicting path is git's own."""

import os
import shutil
from collections import Counter
from itertools import product
from pathlib import Path

import pytest

from bot.forecast import conflicts
from bot.git.repository import git_version
from bot.journal.cache import Cache
from tests.forecast.engine import UNKNOWN, engine_and_pairs, gits_verdicts, verdicts
from tests.forecast.histories import EVERYTHING, MOVES, TEXT, History
from tests.repos import Repo, numbered
from tests.runner.needs import IN_FULL, lacking

SEEDS = range(int(os.environ.get("LANDDESK_TEST_SEEDS", 6 if IN_FULL else 1)))
FEW_SEEDS = SEEDS[: len(SEEDS) // 6 + 1]
MIXES = {
    "text": {"changes": TEXT, "files": 2, "branches": 20},
    "moves": {"changes": MOVES, "files": 5, "branches": 20},
    "everything": {"changes": EVERYTHING, "files": 7, "branches": 20},
    "criss-cross": {"changes": TEXT + MOVES, "files": 3, "branches": 14, "merges": 0.5},
}
SETTINGS = {
    "union": ("*.py merge=union\n", {}),
    "binary": ("*.py binary\n*.txt -merge\n", {}),
    "forced text": ("* diff\n*.py merge\n", {}),
    "diff driver": ("* diff=own\n", {"diff.own.algorithm": "myers", "diff.own.binary": "false"}),
    "drivers": (
        "*.py merge=yes\n*.txt merge=no\nt merge=undefined\n",
        {"merge.yes.driver": "true", "merge.no.driver": "false"},
    ),
    "redefined": ("*.py merge=union\n", {"merge.union.driver": "false"}),
    "default": ("", {"merge.default": "union"}),
    "renormalize": ("* text=auto\n", {"merge.renormalize": "true"}),
    "no renames": ("", {"merge.renames": "false", "merge.directoryRenames": "false"}),
    "folder renames": ("", {"merge.directoryRenames": "true", "diff.renames": "copies"}),
    "diff3": ("", {"merge.conflictStyle": "diff3", "diff.suppressBlankEmpty": "true"}),
    "myers": ("", {"diff.algorithm": "myers", "diff.renameLimit": "1"}),
}
KINDS = ("sha256", "bare", "shallow", "sparse", "replaced")
GITS = ("installed", "new")


@pytest.fixture(params=GITS)
def git(request, monkeypatch):
    if request.param == "new":
        program = os.environ.get("LANDDESK_TEST_NEW_GIT") or lacking(
            "LANDDESK_TEST_NEW_GIT is unset"
        )
        monkeypatch.setenv("PATH", str(Path(program).parent), prepend=os.pathsep)
        assert shutil.which("git") == program
    git_version.cache_clear()
    yield
    git_version.cache_clear()


@pytest.fixture
def compare(git, monkeypatch, tmp_path):
    """Asserts agreement, and counts the outcomes by whether git was asked to merge."""
    merged, merge_all = set(), conflicts.merge_all
    monkeypatch.setattr(
        conflicts, "merge_all", lambda git, pairs: merged.update(pairs) or merge_all(git, pairs)
    )

    def compare(folder):
        engine, pairs = engine_and_pairs(folder, Cache(tmp_path))
        found = verdicts(engine, pairs)
        assert found == gits_verdicts(folder, pairs), folder.name
        return Counter(
            UNKNOWN if paths == UNKNOWN else "merged" if pair in merged else paths is None
            for pair, paths in found.items()
        )

    return compare


@pytest.mark.parametrize("mix", MIXES)
def test_changes_of_every_kind(compare, tmp_path, mix):
    histories = (History(f"{mix} {n}", **MIXES[mix]).write(tmp_path / f"seed-{n}") for n in SEEDS)
    outcomes = sum(map(compare, histories), Counter())
    assert outcomes[True] and outcomes[False], "git was left to decide everything"


@pytest.mark.parametrize("name", SETTINGS)
def test_attributes_and_settings(compare, tmp_path, name):
    attributes, settings = SETTINGS[name]
    changes = (*TEXT, *MOVES, "binary", "binary", "line_ends", "move_folder")
    for seed in FEW_SEEDS:
        history = History(f"{name} {seed}", changes, files=4, branches=16 if IN_FULL else 7)
        repo = Repo(history.write(tmp_path / f"seed-{seed}"))
        (repo.path / ".gitattributes").write_text(attributes)
        for setting in settings.items():
            repo.git("config", *setting)
        compare(repo.path)


@pytest.mark.parametrize(
    ("git", "kind"), [*product(GITS, KINDS), ("new", "reftable")], indirect=["git"]
)
def test_kinds_of_repository(compare, tmp_path, kind):
    options = {
        "sha256": ["--object-format=sha256"],
        "bare": ["--bare"],
        "reftable": ["--ref-format=reftable"],
    }
    for seed in FEW_SEEDS:
        history = History(f"{kind} {seed}", MOVES, files=6, branches=16 if IN_FULL else 6)
        repo = Repo(history.write(tmp_path / f"seed-{seed}", *options.get(kind, ())))
        if kind == "shallow":
            (repo.path / ".git/shallow").write_text(repo.git("rev-parse", "b0", "main~") + "\n")
        if kind == "replaced":
            repo.git("replace", "--graft", "main", "main~2")
        if kind == "sparse":
            repo.git("reset", "-q", "--hard")
            repo.git("sparse-checkout", "set", "--sparse-index", "a")
        assert bool(compare(repo.path)[UNKNOWN]) == (kind == "shallow")


def test_a_rename_among_names_that_decode_alike(compare, repo):
    old, new = os.fsdecode(b"caf\xe9"), os.fsdecode(b"caf\xe8")
    repo.commit({old: "old\n", "menu": numbered(l1="menu")})
    repo.branch("moved", {old: None, "menu": None, new: numbered(l1="menu")})
    repo.branch("edited", {"menu": numbered(l1="menu", l9="soup")})
    compare(repo.path)


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "outcome"),
    [("a b ", "a c ", "a c", "merged"), ("b a b b ", "b a b ", "b b a a a a b ", "merged")],
    ids=["only a final newline differs", "different hunks come to the same text"],
)
def test_nearly_identical_hunks(compare, repo, base, ours, theirs, outcome):
    repo.commit({"f": base.replace(" ", "\n")})
    for name, text in (("ours", ours), ("theirs", theirs)):
        repo.branch(name, {"f": text.replace(" ", "\n")})
    assert compare(repo.path)[outcome] == 1


def test_attributes_that_only_the_index_holds(compare, repo):
    repo.commit({"out/.gitattributes": "* merge=union\n", "out/news": "first\n"})
    for name in "ab":
        repo.branch(name, {"out/news": name})
    (repo.path / "out/.gitattributes").unlink()
    assert compare(repo.path)[False] == 1
