"""Input far past a limit is named as such, and nothing else is lost to it."""

import subprocess
import time

import pytest

from bot.git.program import Git
from bot.judge import change
from bot.upgrades.tree import Tree
from tests.repos import HOUR, INJECTION
from tests.runner.needs import slow
from tests.tasks.conftest import office  # noqa: F401

BOMB = "l0: &l0 [x, x]\n" + "".join(
    f"l{n}: &l{n} [{', '.join([f'*l{n - 1}'] * 9)}]\n" for n in range(1, 30)
)
LONG_LINE = "head -c {} /dev/zero | tr '\\0' a"


def commit_a_gigabyte(repo):
    """As 1,100 copies of one file, which git stores once."""
    text = "x = 'aaaaaaaaaaaaaaaaaaaaaaaaa'\n" * 30_000
    stream = (
        f"blob\nmark :1\ndata {len(text)}\n{text}\n"
        f"commit refs/heads/huge\ncommitter A <a@example.com> {int(time.time() - HOUR)} +0000\n"
        "data 1\nx\nfrom refs/heads/main^0\n"
        f"M 100644 inline db.py\ndata {len(INJECTION)}\n{INJECTION}\n"
    ) + "".join(f"M 100644 :1 data/{number}.py\n" for number in range(1100))
    subprocess.run(
        ["git", "-C", repo.path, "fast-import", "--quiet"], input=stream.encode(), check=True
    )


@slow
def test_a_gigabyte_diff_is_sampled_and_never_ready(repo, landdesk):
    commit_a_gigabyte(repo)
    repo.branch("small", {"a.py": "1\n"})
    rows = landdesk.rows()
    assert (rows["huge"]["tier"], rows["small"]["tier"]) == ("author", "ready")
    assert "the change is over 100 MB" in str(rows["huge"]["reasons"])
    assert [finding["path"] for finding in landdesk.findings()] == ["db.py"]
    assert "over the limit of 5 MB" in landdesk("diff", "huge").err
    files, _ = change.load_change(Git(repo.path), *repo.git("rev-parse", "main", "huge").split())
    assert sum(len(file.after) for file in files) <= change.SAMPLE_BYTES


@slow
@pytest.mark.parametrize("size", [10_000_000, 40_000_000])
def test_a_huge_line_from_an_agent_or_a_check_is_cut(office, landdesk, tmp_path, size):  # noqa: F811
    line = LONG_LINE.format(size)
    office.configure(f"{line}; {line} >&2; echo; echo 1 > a; echo Bye", checks={"test": line})
    task = office.task(office.start("talk")["task"])
    assert (task["state"], task["log"][-1]["text"][-3:]) == ("done", "Bye")
    assert "green" in landdesk.text("desk")
    assert sum(f.stat().st_size for f in tmp_path.glob("state/journal.db*")) < 5_000_000


@pytest.mark.parametrize(
    "path", [".github/workflows/ci.yml", ".gitlab-ci.yml", ".pre-commit-config.yaml"]
)
def test_a_yaml_bomb_among_the_checks_is_named(repo, landdesk, path):
    repo.commit({path: BOMB})
    said = landdesk.text("checks")
    assert path in said and "past the limit of 50,000 values" in said


def test_a_yaml_bomb_among_a_package_managers_settings_is_named(repo):
    head = repo.commit({".yarnrc.yml": BOMB + "npmRegistryServer: *l29\n"})
    with pytest.raises(ValueError, match=r"\.yarnrc\.yml: it expands past the limit"):
        Tree(Git(repo.path), head).yaml(".yarnrc.yml")
