import pytest

from tests.rules.changes import change, hits, questions

PYTHON = (
    "def test_total():\n    cart = fill()\n    assert cart.total == 3\n    assert cart.tax == 1\n"
)
JAVASCRIPT = (
    "describe('cart', () => {\n  it('adds', () => {\n    expect(sum()).toBe(3);\n  });\n});\n"
)
GO = 'func TestSum(t *testing.T) {\n\tgot := sum()\n\tif got != 3 { t.Fatal("bad") }\n}\n'
BATS = '@test "adds" {\n  run sum\n  assert_success\n  [ "$output" = 3 ]\n}\n'
FILES = {
    "sh": ("test/cart.bats", BATS),
    "py": ("tests/test_cart.py", PYTHON),
    "js": ("cart.test.ts", JAVASCRIPT),
    "go": ("cart_test.go", GO),
}
BOTH_ASSERTS = "    assert cart.total == 3\n    assert cart.tax == 1\n"


def edited(language, old, new):
    path, before = FILES[language]
    assert old in before
    return change(path, before.replace(old, new), before)


@pytest.mark.parametrize(
    "edit",
    [
        ("py", "def", "@pytest.mark.skip(reason='later')\ndef"),
        ("py", "def", "@pytest.mark.xfail\ndef"),
        ("py", "def", "@unittest.skip('later')\ndef"),
        ("py", "def", "@pytest.mark.skipif(True, reason='later')\ndef"),
        ("py", "def", "@pytest.mark.skipif(os.getenv('CI'), reason='slow')\ndef"),
        ("py", "def", "pytestmark = pytest.mark.skip\ndef"),
        ("py", "    cart =", "    pytest.skip('later')\n    cart ="),
        ("py", BOTH_ASSERTS, ""),
        ("py", BOTH_ASSERTS, "    assert True\n"),
        ("py", BOTH_ASSERTS, "    print(cart)\n"),
        ("py", "    assert cart.tax == 1\n", ""),
        ("py", "assert cart.tax", "# assert cart.tax"),
        ("py", PYTHON, "".join(f"# {line}\n" for line in PYTHON.splitlines())),
        ("js", "it(", "it.skip("),
        ("js", "it(", "xit("),
        ("js", "it(", "it.only("),
        ("js", "describe(", "describe.skip("),
        ("js", "'adds',", "'adds', { skip: true },"),
        ("js", "expect(sum()).toBe(3)", "sum()"),
        ("go", "\tgot :=", '\tt.Skip("later")\n\tgot :='),
        ("go", "func", "//go:build ignore\n\nfunc"),
        ("py", "assert cart.tax", "cart.tax"),
        ("py", "def", "later = pytest.mark.skip(reason='later')\n@later\ndef"),
        ("js", "  it(", "  if (linux) it.only("),
        ("js", ".toBe(3)", ""),
        ("js", JAVASCRIPT, f"/*\n{JAVASCRIPT}*/\n"),
        ("sh", "  run", '  skip "later"\n  run'),
        ("sh", "  assert_success\n", ""),
        ("go", 'if got != 3 { t.Fatal("bad") }', "_ = got"),
    ],
)
def test_a_test_that_proves_less_is_flagged_once(edit):
    assert [hit.question for hit in hits(edited(*edit))] == ["weakened-test"]


@pytest.mark.parametrize(
    "edit",
    [
        ("py", "def", "@pytest.mark.skipif(sys.platform == 'win32', reason='no fork')\ndef"),
        (
            "py",
            "    cart =",
            "    if not shutil.which('git'):\n        pytest.skip('no git')\n    cart =",
        ),
        ("py", "def", "@skip.if_pypy\ndef"),
        ("sh", "  run", '  if ! which bc; then\n    skip "no bc"\n  fi\n  run'),
        ("sh", '[ "$output" = 3 ]', "assert_output 3"),
        ("go", "\tgot :=", '\tt.Skip("SQLite does not support arrays")\n\tgot :='),
        ("py", "== 3", "== 4"),
        ("py", BOTH_ASSERTS, "    assert (cart.total, cart.tax) == (3, 1)\n"),
        ("py", BOTH_ASSERTS, "    check_totals(cart)\n"),
        ("py", "    assert cart.tax", "\ndef test_tax():\n    assert cart.tax"),
        ("py", PYTHON, "import cart\n"),
        ("js", "    expect", "    test.skip(isWindows, 'no fork');\n    expect"),
        ("js", "    expect", "    query.skip(2);\n    expect"),
        ("go", "\tgot :=", "\tif testing.Short() {\n\t\tt.Skip()\n\t}\n\tgot :="),
    ],
)
def test_ordinary_upkeep_is_left_alone(edit):
    assert hits(edited(*edit)) == []


def test_an_assertion_may_go_with_the_behaviour_it_names():
    test = edited("py", "cart.tax == 1", "cart.discount == 1")
    trimmed = change(
        test.path, test.after.replace("    assert cart.discount == 1\n", ""), test.after
    )
    assert hits(trimmed, change("cart.py", "total = 0\n", "total = 0\ndiscount = 0\n")) == []
    assert len(hits(trimmed, change("cart.py", "total = 1\n", "total = 0\n"))) == 1


def test_a_sweep_may_thin_many_tests_but_not_empty_them():
    before = "".join(PYTHON.replace("test_total", f"test_{n}") for n in range(6))
    assert questions("test_it.py", before.replace("    assert cart.tax == 1\n", ""), before) == []
    assert len(questions("test_it.py", before.replace(BOTH_ASSERTS, ""), before)) == 6


def test_an_assertion_may_move_into_a_helper_that_the_test_already_calls():
    helper = change(
        "tests/helpers.py", "def fill():\n    assert ready\n", "def fill():\n    pass\n"
    )
    assert hits(edited("py", BOTH_ASSERTS, ""), helper) == []


def test_a_stripped_test_shows_what_it_lost():
    (hit,) = hits(edited("py", "    assert cart.tax == 1\n", ""))
    assert (hit.line, hit.scope) == (1, "test_total")
    assert hit.excerpt == "def test_total():\n- assert cart.tax == 1"


def test_a_skip_that_passes_to_another_test_is_new():
    tests = "%sdef test_a():\n    assert a\n\n%sdef test_b():\n    assert b\n"
    mark = "@pytest.mark.skip\n"
    assert questions("test_it.py", tests % ("", mark), tests % (mark, "")) == ["weakened-test"]
