"""Changes that leave a query or a command in place and take away what made it safe."""

import pytest

from tests.rules.changes import change, hits, in_function, questions

GUARDED = [
    ("shell-injection", "py", '%sos.system("ls " + name)', "name = shlex.quote(name)\n", ""),
    ("shell-injection", "py", 'return f"tar xf {%s}"', "shlex.quote(name)", "name"),
    ("shell-injection", "js", "return `tar xf ${%s}`", "shellEscape([name])", "name"),
    (
        "sql-injection",
        "py",
        '%scur.execute(f"SELECT * FROM t ORDER BY {name}")',
        "if name not in COLUMNS:\n    raise Bad\n",
        "",
    ),
    ("sql-injection", "py", 'sql = f"DROP INDEX {self.index}"%s', "\nvalidate(self.index)", ""),
    ("sql-injection", "js", "db.query(`LISTEN '${name%s}'`)", """.replace(/'/g, "''")""", ""),
    ("sql-injection", "go", 'sorts = append(sorts, %s+" ASC")', "pq.QuoteIdentifier(name)", "name"),
]


@pytest.mark.parametrize(("question", "suffix", "around", "guarded", "bare"), GUARDED)
def test_a_lost_guard_is_flagged_and_a_gained_one_is_not(question, suffix, around, guarded, bare):
    path, safe = in_function(suffix, around % guarded)
    _, unsafe = in_function(suffix, around % bare)
    assert questions(path, unsafe, before=safe) == [question]
    assert questions(path, safe, before=unsafe) == []


@pytest.mark.parametrize(
    ("guarded", "bare"),
    [
        ('return f"<b>{html.escape(name)}</b>"', 'return f"<b>{name}</b>"'),
        ('return f"/users/{quote(name)}"', 'return f"/users/{name}"'),
        ('run(f"ls {shlex.quote(name)}")', 'run(["ls", name])'),
        ('return f"ls {pipes.quote(name)}"', 'return f"ls {shlex.quote(name)}"'),
        (
            'cur.execute(f"SELECT * FROM t WHERE a = {escape_string(name)}")',
            'cur.execute("SELECT * FROM t WHERE a = ?", [name])',
        ),
    ],
)
def test_a_guard_that_is_replaced_or_is_for_other_text_may_go(guarded, bare):
    path, before = in_function("py", guarded)
    assert questions(path, in_function("py", bare)[1], before) == []


def test_the_finding_shows_the_guard_that_went():
    path, before = in_function("py", 'name = shlex.quote(name)\nreturn f"ls {name}"')
    (hit,) = hits(change(path, in_function("py", 'return f"ls {name}"')[1], before))
    assert (hit.line, hit.excerpt) == (2, 'return f"ls {name}"\n- name = shlex.quote(name)')


def test_an_old_flaw_stays_quiet_when_an_unrelated_check_goes():
    flaw = 'os.system("ls " + name)'
    path, before = in_function("py", f"validate(count)\n{flaw}")
    assert questions(path, in_function("py", flaw)[1], before) == []
