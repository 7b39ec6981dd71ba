"""Changes as they come from git."""

import pytest

from bot.git.program import Git
from bot.judge import change
from bot.judge.rules.reading import read
from tests.repos import numbered
from tests.rules.test_reading import FLAW, SECRET


def judged(repo, before, after):
    start, end = repo.commit(before), repo.commit(after)
    files, too_large = change.load_change(Git(repo.path), start, end)
    hits, unread = read(files)
    return [hit.question for hit in hits], too_large + unread


@pytest.mark.parametrize("flaw", [FLAW, SECRET], ids=["query", "secret"])
def test_a_flaw_moved_out_of_a_deleted_file_is_not_new(repo, flaw):
    before = {"old.py": flaw + "# Notes.\n" * 200}
    assert judged(repo, before, {"old.py": None, "cart.py": flaw + numbered()}) == ([], [])


def test_a_deleted_file_accounts_for_only_one_copy(repo):
    after = {"old.py": None, "cart.py": FLAW, "tax.py": FLAW}
    assert judged(repo, {"old.py": FLAW}, after) == (["sql-injection"], [])


def test_deleting_files_is_no_finding(repo):
    before = {
        "deploy.sh": "set -e\nmake || exit 1\n",
        "test_cart.py": "def test_total():\n    assert total()\n",
        "run.py": 'os.system("ls " + shlex.quote(name))\n',
        "logo.png": b"\0\1",
    }
    assert judged(repo, before, dict.fromkeys(before)) == ([], [])


@pytest.mark.parametrize(("limit", "value"), [("MOST_FILES", 1), ("MOST_CHANGE_BYTES", 500)])
def test_deleted_files_never_crowd_out_the_rest(repo, monkeypatch, limit, value):
    monkeypatch.setattr(change, limit, value)
    before = {f"old{number}.py": f"x = {number}\n" * 80 for number in range(3)}
    after = dict.fromkeys(before) | {"new.py": FLAW}
    assert judged(repo, before, after) == (["sql-injection"], [])
