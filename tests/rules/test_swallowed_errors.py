import pytest

from tests.rules.changes import change, hits, in_function, questions

SWALLOWED = [
    ("py", "try:\n    save()\nexcept:\n    pass"),
    ("py", "try:\n    save()\nexcept Exception as error:\n    ..."),
    ("py", "try:\n    save()\nexcept (KeyError, BaseException):  # noqa: S110\n    pass"),
    ("py", "try:\n    return load()\nexcept Exception:\n    pass"),
    ("py", "try:\n    file.write(name)\n    file.close()\nexcept Exception:\n    pass"),
    ("js", "try { save() } catch (error) {}"),
    ("ts", "try {\n  save()\n} catch {\n}"),
    ("py", "with contextlib.suppress(Exception):\n    save()"),
    ("js", "save().catch(() => {})"),
    ("go", "err := save()\nif err != nil {\n}"),
    ("go", "if err := save(); err != nil {}"),
    ("go", "err := save()\n_ = err"),
    ("go", "if ok {\n    a, err := first()\n    check(err)\n    b, err = second(a)\n}\ncheck(err)"),
    ("go", "data, _ := os.ReadFile(name)"),
    ("go", "_ = json.Unmarshal(data, &value)"),
    ("go", "a, err := first()\nb, err := second(a)\nif err != nil {\n    panic(err)\n}"),
]
HANDLED = [
    ("py", "with suppress(KeyError):\n    save()"),
    ("py", "try:\n    save()\nexcept KeyError:\n    pass"),
    ("py", "try:\n    save()\nexcept requests.RequestException:\n    pass"),
    ("py", "try:\n    save()\nexcept Exception:\n    log.exception('not saved')"),
    ("py", "try:\n    save()\nexcept Exception:\n    pass  # Best effort."),
    ("py", "try:\n    save()\nexcept Exception:\n    # Best effort.\n    pass"),
    ("py", "try:\n    socket.close()\nexcept Exception:\n    pass"),
    ("py", "try:\n    import readline\nexcept Exception:\n    pass"),
    ("py", "try:\n    return fast()\nexcept Exception:\n    pass\nreturn slow()"),
    ("py", "try:\n    return load()\nexcept Exception:\n    return None"),
    ("js", "try { save() } catch (error) { /* offline */ }"),
    ("js", "try { save() } catch (error) { report(error) }"),
    ("go", "if err := save(); err != nil {\n    return err\n}"),
    ("go", "if err := save(); err != nil {\n    // Saved again on exit.\n}"),
    ("py", "size = 0\ntry:\n    size = int(name)\nexcept Exception:\n    pass"),
    ("py", "try:\n    log.info(name)\nexcept Exception:\n    pass"),
    ("py", "# Best effort.\ntry:\n    save()\nexcept Exception:\n    pass"),
    ("js", "try { why = await reply.json() } catch {}\nthrow new Error(why)"),
    ("go", "err := first()\nerr = wrap(err)\npanic(err)"),
    ("go", "var err error\nif ok {\n    b, err = second()\n}\ncheck(err)"),
    ("js", "tail = job.catch(() => {})\nreturn job"),
    ("js", "try { localStorage.setItem('a', name) } catch {}"),
    (
        "py",
        "if name:\n    try:\n        return fast()\n    except Exception:\n        pass\nslow()",
    ),
    ("go", "_ = file.Close()"),
    ("go", "value, _ := table[name]\nfirst, _ := split(name)"),
]


@pytest.mark.parametrize(("suffix", "body"), SWALLOWED)
def test_a_swallowed_error_is_flagged_once(suffix, body):
    assert questions(*in_function(suffix, body)) == ["swallowed-error"]


@pytest.mark.parametrize(("suffix", "body"), HANDLED)
def test_a_handled_or_explained_error_is_left_alone(suffix, body):
    assert questions(*in_function(suffix, body)) == []


@pytest.mark.parametrize(
    ("suffix", "around", "before", "after"),
    [
        ("py", "try:\n    load()\nexcept Exception:\n    %s", "raise", "return None"),
        ("py", "try:\n    load()\nexcept%s:\n    return []", " KeyError", ""),
        ("js", "try {\n  load()\n} catch (error) {\n  %s\n}", "throw error", "return null"),
        ("go", "if err := load(); err != nil {\n    %s\n}", "return err", "return nil"),
        ("go", "%s", "if err := store.Save(); err != nil {\n    return err\n}", "store.Save()"),
        ("py", "try:\n    load()\nexcept OSError as e:\n    %s", "log.error(e)", "pass"),
        ("py", "%s", "rows = load()", "try:\n    rows = load()\nexcept Exception:\n    rows = []"),
        ("js", "try {\n  load()\n} catch (e) {\n  console.log(e)%s\n}", "\n  throw e", ""),
        ("js", "try {\n  load()\n} catch (e) {\n  %s\n}", "console.warn(e)", "// ignore"),
        ("go", "rows, err := load()\n%suse(rows)", "if err != nil {\n    panic(err)\n}\n", ""),
        ("sh", "make test%s", "", " || true"),
        ("go", "%s := store.Load()\nuse(value, err)", "value, err", "value, _"),
    ],
)
def test_handling_that_is_taken_away_is_flagged(suffix, around, before, after):
    path, loud = in_function(suffix, around % before)
    _, silent = in_function(suffix, around % after)
    assert questions(path, silent, before=loud) == ["swallowed-error"]
    assert questions(path, loud, before=silent) == []


def test_go_code_that_answers_a_failure_with_success_is_flagged():
    code = "func save() %s {\n\tif err := write(); err != nil {\n\t\treturn nil\n\t}\n}\n"
    assert questions("app.go", code % "error") == ["swallowed-error"]
    assert questions("app.go", code % "*Cart") == []


def test_a_script_that_no_longer_stops_on_errors_is_flagged():
    before = "#!/bin/bash\nset -euo pipefail\nmake\n"
    (hit,) = hits(change("deploy.sh", "#!/bin/bash\nmake\n", before))
    assert hit.excerpt == "#!/bin/bash\n- set -euo pipefail"
    assert questions("deploy.sh", "#!/bin/bash -e\nmake\n", before) == []


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("rm lock\n", "rm lock || true\n"),
        ("make\n", "make all\nnotify || true\n"),
        ("make docs\n", "# The docs may lag behind.\nmake docs || true\n"),
    ],
)
def test_everyday_tolerance_in_a_script_is_left_alone(before, after):
    assert questions("deploy.sh", after, before) == []


@pytest.mark.parametrize(
    ("suffix", "body", "flagged"),
    [
        ("py", "try:\n    assert total()\nexcept AssertionError:\n    pass", True),
        ("js", "load().then((n) => {\n  expect(n).toBe(1)\n}).catch(console.log)", True),
        ("js", "load().then((n) => {\n  expect(n).toBe(1)\n}).catch(done)", False),
        ("py", "try:\n    prepare()\nexcept Exception:\n    pass", False),
    ],
)
def test_a_test_may_swallow_anything_but_its_assertions(suffix, body, flagged):
    path, code = in_function(suffix, body)
    assert questions(f"tests/{path}", code) == ["swallowed-error"] * flagged


def test_a_go_function_that_can_no_longer_fail_needs_no_check():
    path, checked = in_function("go", "if err := Save(); err != nil {\n    return err\n}")
    _, unchecked = in_function("go", "Save()")
    callee = change("save.go", "func Save() {\n}\n", before="func Save() error {\n}\n")
    assert hits(change(path, unchecked, checked), callee) == []


def test_a_copied_in_library_is_asked_only_about_security():
    library = [change(f"lib/m{n}.py", in_function(*SWALLOWED[0])[1]) for n in range(60)]
    found = hits(*library, change("lib/run.py", "eval(input())"))
    assert [hit.question for hit in found] == ["unsafe-eval"]
