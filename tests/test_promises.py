"""The design's promises that a shell can show. The conformance suite holds the others."""

import hashlib
import random
import string

from bot.config.settings import Project
from bot.desk.lookout import Lookout
from bot.journal.cache import Cache
from bot.journal.database import Journal
from tests.repos import INJECTION, numbered

VIEWS = ("desk", "forecast", "findings --all", "show one", "diff one", "judge one")


def busy(repo):
    repo.branch("one", {"cart.py": numbered(l3="a"), "db.py": INJECTION})
    repo.branch("two", {"cart.py": numbered(l3="b")})
    repo.commit({"cart.py": numbered(l4="base")})
    repo.branch("three", {"cart.py": numbered(l4="base", l20="c")})


def contents(folder):
    files = (file for file in folder.rglob("*") if file.is_file())
    return {str(f.relative_to(folder)): hashlib.sha256(f.read_bytes()).digest() for f in files}


def test_looking_writes_nothing_to_the_repository(repo, landdesk):
    busy(repo)
    before = contents(repo.path)
    for view in VIEWS:
        landdesk.text(*view.split())
    assert contents(repo.path) == before


def test_a_fetch_writes_only_objects_and_its_own_refs(repo, tmp_path):
    clone = repo.clone(tmp_path / "clone")
    clone.git("config", "fetch.pruneTags", "true")
    clone.git("tag", "mine")
    busy(repo)
    repo.git("tag", "v1")
    before = contents(clone.path)
    state = tmp_path / "state"
    Lookout(Project(str(clone.path), "shop"), Journal(state), Cache(state), False).fetch()
    changed = {name for name, _ in before.items() ^ contents(clone.path).items()}
    assert ".git/refs/landdesk/remotes/origin/one" in changed
    ours = (".git/objects/", ".git/refs/landdesk/", ".git/logs/refs/landdesk/")
    assert [name for name in changed if not name.startswith(ours)] == []


def test_the_cache_may_be_deleted_or_damaged(repo, landdesk, tmp_path):
    busy(repo)
    answers = [landdesk.json(*view.split()) for view in VIEWS]
    for spoil in (lambda file: file.unlink(), lambda file: file.write_text("junk" * 100)):
        spoil(tmp_path / "state/cache.db")
        assert [landdesk.json(*view.split()) for view in VIEWS] == answers


def test_a_secret_reaches_no_answer_and_no_stored_file(repo, landdesk, tmp_path):
    body = "".join(random.Random(1).choices(string.ascii_letters + string.digits, k=36))
    token = "ghp_" + body
    repo.branch("one", {"deploy.env": f"TOKEN={token}\n"}, f"Use {token}")
    landdesk.text("desk")
    said = landdesk.text("verdict", "F1", "real", f"rotate {token}")
    for view in (*VIEWS, "show F1"):
        said += landdesk.text(*view.split()) + landdesk.text(*view.split(), "--json")
    assert "committed secret" in said
    assert body not in said
    assert not any(body.encode() in file.read_bytes() for file in (tmp_path / "state").iterdir())


def test_a_branch_name_reaches_no_shell_and_is_no_option(repo, landdesk):
    for name in ("$(touch${IFS}pwned);'\"", "a/--output=pwned", "größe"):
        repo.branch(name, {"cart.py": numbered(l1=name)})
        assert name in landdesk.text("show", name)
    assert landdesk("judge", "--", "--output=pwned..main").status == 2
    assert not list(repo.path.glob("pwned*"))
