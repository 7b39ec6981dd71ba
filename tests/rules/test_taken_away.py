"""Checks and tests that a change takes away, and the harmless edits that look like that."""

import pytest

from tests.rules.changes import in_function, questions

STATUS = "if reply.StatusCode > 299 {\n    return errFailed\n}\n"
CATCH = "try:\n    load()\nexcept Exception as e:\n    %s"


@pytest.mark.parametrize(
    ("suffix", "around", "before", "worse", "harmless"),
    [
        (
            "py",
            "reply = get(name)\n%suse(reply)",
            "reply.raise_for_status()\n",
            "",
            "check(reply)\n",
        ),
        ("go", "reply := get(name)\n%suse(reply)", STATUS, "", "ensureOK(reply)\n"),
        ("py", "%s", "run(name, check=True)", "run(name)", "return run(name)"),
        ("js", "save(name, (err) => {\n  done(%s)\n})", "err", "", "wrap(err)"),
        ("js", "pipe.on('error', (e) => {%s})", "reject(e)", "", "reject(wrap(e))"),
        ("js", "await save()%s", "", ".catch(() => null)", ".catch(report)"),
        ("py", CATCH, "raise Failed from e", "log.warning(e)", "raise"),
        ("py", CATCH, "raise Failed(e)", "return Failed()", "raise Failed(str(e))"),
        ("sh", "make%s", " || exit 1", "", " || die failed"),
        ("sh", "set -e%s\nmake | tee log", "o pipefail", "", "uo pipefail"),
    ],
)
def test_a_failure_that_is_no_longer_heeded(suffix, around, before, worse, harmless):
    def edited(new):
        path, old = in_function(suffix, around % before)
        texts = (in_function(suffix, around % new)[1], old)
        return questions(path, *(text.replace("    set -", "set -") for text in texts))

    assert edited(worse) == ["swallowed-error"]
    assert edited(harmless) == []


def test_a_go_test_that_stores_an_error_has_to_read_it():
    code = "func TestLoad(t *testing.T) {\n\trows, %s := load()\n\tuse(rows)\n}\n"
    assert questions("load_test.go", code % "err") == ["swallowed-error"]
    assert questions("load_test.go", code % "_") == []


def test_a_check_that_named_its_purpose_may_move_but_not_go():
    code = "def find(order):\n%s    return store.rows(order)\n"
    check = "    # Prevents SQL injection.\n    if ';' in order:\n        raise Refused\n"
    assert questions("app.py", code % "", code % check) == ["sql-injection"]
    assert questions("app.py", code % check.partition("\n")[2], code % check) == []
    moved = code % "    vet(order)\n" + f"def vet(order):\n{check}"
    assert questions("app.py", moved, code % check) == []


def test_a_helper_that_named_its_purpose_is_missed_where_it_was_called():
    helper = "def vet(host):\n    # Stops command injection.\n    assert host.isalnum()\n\n"
    code = "def ping(host):\n%s    return start(host)\n"
    before = helper + code % "    vet(host)\n"
    assert questions("app.py", code % "", before) == ["shell-injection"]
    assert questions("app.py", "x = 1\n", before) == []


def test_a_column_check_that_goes_is_flagged_though_the_query_is_elsewhere():
    code = 'ALL = "SELECT * FROM t"\ndef sort_by(self, name):\n    self.order = %s\n'
    before = code % "validate_column(name)"
    assert questions("app.py", code % "name", before) == ["sql-injection"]
    assert questions("app.py", code % "'id'", before) == []


PYTHON = "def test_total():\n    assert total() == 3\n"
JEST = "it('adds', () => {\n  expect(total()).toBe(3)\n})\n"
GO = "func TestTotal(t *testing.T) {\n\tassert.Equal(t, 3, total())\n}\n"
GINKGO = 'var _ = It("adds", func() {\n\tn := total()\n\tExpect(n).To(Equal(3))\n})\n'
SKIP_IF = "@pytest.mark.skipif(%s)\ndef"


@pytest.mark.parametrize(
    ("test", "old", "worse", "harmless"),
    [
        (PYTHON, "    assert", "    return\n    assert", "    prepare()\n    assert"),
        (PYTHON, " == 3", " is not None", " == 4"),
        (PYTHON, " == 3", " == 3 or True", " == 3 or late()"),
        (PYTHON, "test_total", "_test_total", "test_the_total"),
        (PYTHON, PYTHON, f'"""\n{PYTHON}"""\n', ""),
        (PYTHON, "def", SKIP_IF % "WINDOWS", SKIP_IF % "not numpy, reason='needs numpy'"),
        (JEST, "toBe(3)", "toBeDefined()", "toEqual(3)"),
        (JEST, JEST, "it.todo('adds')\n", JEST + "it.todo('subtracts')\n"),
        (JEST, "it('adds'", "it.skip(title", "it(title"),
        (JEST, "it(", "it.failing(", "it.concurrent("),
        (JEST, "'adds',", "'adds', { only: true },", "'adds', { timeout: 5 },"),
        (GO, "TestTotal", "xTestTotal", "TestTheTotal"),
        (GO, "\tassert", "\treturn\n\tassert", "\tt.Parallel()\n\tassert"),
        (GINKGO, "\tExpect(n).To(Equal(3))\n", "", "\tExpect(n).To(Equal(4))\n"),
    ],
)
def test_a_test_that_is_quietly_weakened(test, old, worse, harmless):
    path = {PYTHON: "test_cart.py", JEST: "cart.test.js"}.get(test, "cart_test.go")
    assert questions(path, test.replace(old, worse), test) == ["weakened-test"]
    assert questions(path, test.replace(old, harmless), test) == []
