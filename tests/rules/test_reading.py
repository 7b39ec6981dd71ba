"""What holds for every rule: which lines count, identity, positions and limits."""

import subprocess
import sys
import time
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.judge.rules.reading import read
from tests.rules.changes import change, hits
from tests.rules.test_injection import EVAL, SHELL, SQL
from tests.rules.test_swallowed_errors import SWALLOWED
from tests.test_secrets import TOKENS

FLAW = 'def find(name):\n    db.execute(f"SELECT * FROM t WHERE a = {name}")\n'
SECRET = f"token = '{TOKENS['github']}'\n"


def test_a_flaw_on_untouched_lines_is_not_flagged():
    assert hits(change("app.py", FLAW + "x = 1\n", before=FLAW)) == []


@pytest.mark.parametrize(
    "after",
    [
        FLAW.replace("    db", "    if name:\n        db"),
        FLAW.replace('(f"', "(\n        f'").replace('")', "',\n    )"),
        FLAW.replace("find", "look_up").replace("    db", "  db"),
        FLAW.replace("SELECT *", "SELECT a, b"),
    ],
    ids=["indented", "formatted", "renamed", "edited"],
)
def test_a_flaw_that_was_only_touched_is_not_flagged(after):
    assert hits(change("app.py", after, before=FLAW)) == []


def test_a_flaw_that_moved_to_another_file_is_not_flagged():
    assert hits(change("old.py", "x = 1\n", before=FLAW), change("new.py", FLAW)) == []


def test_a_second_copy_is_flagged():
    (hit,) = hits(change("app.py", FLAW + FLAW.replace("find", "search"), before=FLAW))
    assert (hit.line, hit.scope) == (4, "search")


def test_a_new_hole_in_an_old_query_is_flagged_on_the_added_line():
    code = 'def find(name):\n    q = "SELECT * FROM t"\n%s    db.execute(q)\n'
    (hit,) = hits(change("app.py", code % '    q += " LIMIT " + name\n', before=code % ""))
    assert hit.line == 3
    assert hit.excerpt == 'q += " LIMIT " + name\ndb.execute(q)'


def test_identity_survives_moves_and_layout():
    moved = "import db\n\n" + FLAW.replace("    db.execute(", "    if name:\n        db.execute(\n")
    (first,), (second,) = hits(change("app.py", FLAW)), hits(change("app.py", moved))
    assert (first.code, first.scope) == (second.code, second.scope)
    assert hits(change("app.py", FLAW.replace("a =", "b =")))[0].code != first.code


@pytest.mark.parametrize(
    ("path", "code", "scope"),
    [
        ("a.py", "class Cart:\n    def total(self, x):\n        eval(x)", "Cart.total"),
        ("a.ts", "class Cart { total = (x) => eval(x) }", "Cart.total"),
        ("a.go", "func (c *Cart) Total() { _ = err }", "Cart.Total"),
        ("a.sh", 'total() { eval "$1"; }', "total"),
    ],
)
def test_scope_names_what_encloses_the_code(path, code, scope):
    assert [hit.scope for hit in hits(change(path, code))] == [scope]


@pytest.mark.parametrize("opening", ["", "\ufeff"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_lines_are_counted_as_git_counts_them(opening, newline):
    text = opening + ("# żółw 🐢\u2028\x0c\n" + FLAW + SECRET).replace("\n", newline)
    found = hits(change("app.py", text))
    assert [(hit.question, hit.line) for hit in found] == [
        ("committed-secret", 4),
        ("sql-injection", 3),
    ]
    assert not any("\r" in hit.excerpt for hit in found)


def test_generated_files_are_read_only_for_secrets():
    found = hits(change("app.py", FLAW + SECRET, generated=True))
    assert [hit.question for hit in found] == ["committed-secret"]


def test_a_bundle_is_generated_whatever_its_name():
    assert hits(change("server.cjs", "try{a()}catch{};" * 100)) == []


def test_a_huge_code_file_is_unread_but_scanned_for_secrets():
    text = FLAW + SECRET + "#" * 1_000_000
    found, unread = read([change("app.py", text), change("data.csv", "a" * 1_000_001)])
    assert [hit.question for hit in found] == ["committed-secret"]
    assert [(file.path, "over 1 MB" in file.reason) for file in unread] == [("app.py", True)]


@pytest.mark.parametrize(
    "code",
    [
        "q = x\n" + "q = q + q\n" * 500 + "os.system(q)",
        "os.system(" + "x + " * 1500 + "x)",
        "def a():\n    return b()\ndef b():\n    return a()\nos.system(a())",
    ],
    ids=["doubling", "deep", "circular"],
)
def test_tangled_code_is_read_quickly(code):
    started = time.process_time()
    assert [hit.question for hit in hits(change("app.py", code))] == ["shell-injection"]
    assert time.process_time() - started < 5


SNIPPETS = [body for _, body in SQL + SHELL + EVAL + SWALLOWED]
SNIPPETS += ["it.skip(", "def test_a():", "func a() error {", "f(shlex.quote(x))", "set -e"]
BROKEN_CODE = st.lists(
    st.tuples(st.sampled_from(SNIPPETS), st.integers(5, 90)).map(lambda cut: cut[0][: cut[1]]),
    max_size=4,
).map("\n".join)


@settings(max_examples=150, deadline=None)
@given(st.sampled_from(["a", "a_test"]), st.sampled_from(["py", "ts", "go", "sh"]), st.data())
def test_code_that_does_not_parse_still_gets_an_answer(name, suffix, data):
    after, before = data.draw(BROKEN_CODE), data.draw(BROKEN_CODE)
    for hit in hits(change(f"{name}.{suffix}", after, before)):
        assert 1 <= hit.line <= after.count("\n") + 1


def test_nothing_is_parsed_when_no_rule_could_match():
    program = (
        "import sys; from tests.rules.changes import questions;"
        "questions('app.py', 'total = 1'); sys.exit('ast_grep_py' in sys.modules)"
    )
    root = Path(__file__).parents[2]
    assert subprocess.run([sys.executable, "-c", program], cwd=root).returncode == 0
