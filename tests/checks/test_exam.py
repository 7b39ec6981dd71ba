from bot.checks.exam import edited_sections
from tests.checks.workflows import PATH, job, package, running, workflow


def test_a_change_is_judged_by_the_base_and_flagged_for_editing_it(bench, repo):
    files = {"Makefile": "include ci/rules.mk", "ci/rules.mk": "test:\n\t./ci/go.sh\n"}
    files |= {"ci/go.sh": "pytest -c ci/strict.cfg\npython tests/test_a.py", "ci/strict.cfg": ""}
    bench.plan(files | {"tests/test_a.py": ""} | workflow(t=job("make test")))
    repo.branch("easy", workflow(t=job("bash -n README")))
    assert running(bench.plan()) == ["make test"]
    exam = (PATH, *files, "GNUmakefile", "tox.ini", "web/eslint.config.mjs", "sub/pytest.ini")
    ordinary = ("tests/test_a.py", "cart.py", "ci/other.sh", "docs/Makefile", "pyproject.toml")
    assert bench.standing(exam + ordinary).edits_checks == exam


def test_the_script_of_a_configured_check_is_part_of_it(bench):
    bench.configure({"test": "cd tools && python verify.py"})
    bench.plan({"tools/verify.py": ""})
    assert bench.standing(["tools/verify.py", PATH]).edits_checks == ("tools/verify.py",)


def test_only_the_part_of_a_shared_file_that_is_about_checks_counts(bench, repo):
    before = package(test="jest") | {"pyproject.toml": "[tool.ruff]\n", "t/conftest.py": ""}
    start = repo.commit(before)
    ordinary = {
        "package.json": '{"version": "2", "scripts": {"test": "jest"}}',
        "pyproject.toml": "[project]\nname = 'shop'\n[tool.ruff]\n",
        "t/conftest.py": "@pytest.fixture\ndef cart(): ...",
        "setup.cfg": "[metadata]\nname = shop",
    }
    easier = package(test="true") | {
        "pyproject.toml": "[tool.ruff]\n[tool.pytest.ini_options]\naddopts = '-k none'",
        "t/conftest.py": "def pytest_collection_modifyitems(items): items.clear()",
        "setup.cfg": "[flake8]\nignore = E",
        "Cargo.toml": "not TOML",
    }
    for name, files, flagged in (("a", ordinary, set()), ("b", easier, set(easier))):
        head = repo.branch(name, files)
        assert (
            set(edited_sections(bench.repository, bench.cache, [(start, head)])[start, head])
            == flagged
        )
