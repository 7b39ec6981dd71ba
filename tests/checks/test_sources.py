import json
import subprocess
import sys
import time

import pytest

from bot.checks.check import Plan
from tests.checks.workflows import PATH, holding, installs, job, package, running, workflow

GITLAB = """
include: [{local: /ci/shared.yml}]
variables: {MODE: ci}
default:
  before_script: [pip install -e .]
.strict: &strict
  variables: {MODE: strict}
unit:
  <<: *strict
  script: [!reference [.parts, enter], pytest]
  rules: [{changes: ["api/**/*.{py,txt}"]}]
database: {extends: .with-db, script: pytest db}
live: {script: pytest --key $API_TOKEN}
flaky: {script: mypy ., allow_failure: true}
ship: {script: pytest smoke, only: [tags]}
"""
SHARED = ".parts: {enter: [cd api]}\n.with-db: {services: [{name: 'postgres:16'}]}\n"
PRE_COMMIT = """
repos:
  - repo: local
    hooks:
      - {id: names, language: script, entry: ci/names.sh}
      - {id: stamp, language: system, entry: sed -i s/a/b/}
"""


def test_gitlab(bench):
    plan = bench.plan({".gitlab-ci.yml": GITLAB, "ci/shared.yml": SHARED, "api/a.py": ""})
    unit, flaky = plan.checks[:2]
    assert running(plan) == ["pytest", "mypy ."] and not flaky.required
    assert (unit.folder, unit.env, installs(unit)) == (
        "api",
        {"MODE": "strict"},
        ["pip install -e ."],
    )
    assert holding(plan) == ["It needs a service (postgres:16).", "It needs the secret API_TOKEN."]
    assert [len(bench.standing([path]).outcomes) for path in ("api/a.py", "api/a.md")] == [2, 1]
    assert "ci/shared.yml" in plan.files


def test_hooks_add_to_ci_and_conventions_do_not(bench):
    hooks = {".pre-commit-config.yaml": PRE_COMMIT, "ci/names.sh": "grep x y"}
    hooks[".husky/pre-push"] = "npx lint-staged\nnpm run lint\n"
    plan = bench.plan(hooks | package(lint="eslint .", test="jest") | workflow(t=job("pytest")))
    assert running(plan) == ["pytest", "pre-commit run --all-files", "npm run lint"]
    assert "stamp" in plan.checks[1].env["SKIP"] and "ci/names.sh" in plan.files


@pytest.mark.parametrize(
    ("files", "commands", "before"),
    [
        (package(test='echo "Error: no test specified" && exit 1'), [], []),
        (
            {"package.json": '{"scripts": {"test": "jest", "dev": "x"}, "devDependencies": {}}'}
            | {"package-lock.json": "{}"},
            ["npm test"],
            ["npm ci"],
        ),
        (
            {"Makefile": "lint:\n\truff check\ntest:\n\tpytest\nclean:\n\trm x\n"}
            | {"requirements-dev.txt": "", "pytest.ini": ""},
            ["make test", "make lint"],
            ["pip install pytest -r requirements-dev.txt"],
        ),
        (
            {"tox.ini": "[testenv]\ncommands = pytest {posargs}"},
            ["tox -e py"],
            ["tox -e py --notest"],
        ),
        ({"Cargo.toml": "[workspace]"}, ["cargo test --workspace"], ["cargo fetch"]),
        ({"go.mod": "module shop"}, ["go vet ./...", "go test ./..."], ["go mod download"]),
    ],
)
def test_conventions(bench, files, commands, before):
    plan = bench.plan(files)
    assert running(plan) == commands
    assert [install for check in plan.checks[:1] for install in installs(check)[-1:]] == before


def test_the_config_replaces_discovery_and_an_empty_table_means_none(bench):
    bench.plan(package(test="jest"))
    bench.configure({"mine": "./mine"})
    assert running(bench.plan()) == ["./mine"]
    bench.configure({})
    assert (bench.plan(), bench.standing().result) == (Plan(), "none")


def doubling(line, first, levels=40):
    return "\n".join([first, *(line.format(n=n + 1, m=n) for n in range(levels))])


@pytest.mark.parametrize(
    ("files", "problem"),
    [
        ({PATH: doubling("a{n}: &a{n} [*a{m}, *a{m}]", "a0: &a0 x")}, "50,000 values"),
        ({PATH: "[" * 100_000}, "40 levels"),
        ({PATH: "# padding\n" * 100_000}, "256 kB"),
        ({PATH: "on: push\njobs: [\n"}, "not YAML at line"),
        ({"package.json": "[" * 100_000}, "package.json could not be read"),
        (package(test="jest \ud800"), "malformed script"),
        (workflow(t=job("pytest " + "$(a " * 30_000 + ")" * 30_000)), "100 nested brackets"),
        ({"Makefile": "a b c d e f g h i j test:\n" + "\tx\n" * 6000}, "50,000 steps"),
    ],
)
def test_a_file_that_cannot_be_read_is_named_quickly_and_is_never_clean(bench, files, problem):
    began = time.process_time()
    [stated] = bench.plan(files).problems
    assert problem in stated and time.process_time() - began < 3
    assert (bench.standing().result, bench.standing().reason) == ("unknown", stated)


def test_scripts_that_call_each_other_end(bench):
    rules = doubling("A{n} = $(A{m}) $(A{m})", "A0 = x") + "\ntest: test\n\tmake test $(A40)\n"
    files = package(test="npm run again", again="npm test && jest") | {"Makefile": rules}
    assert running(bench.plan(files)) == ["npm test", "make test"]


def test_values_of_the_wrong_shape_are_passed_over(bench):
    keys = "steps env strategy services if uses runs-on defaults script rules extends parallel only"
    shapes = ["x", ["x", ["y"], {"z": []}], {"matrix": {"include": "x", "a": {}}, "run": []}]
    jobs = {f"j{n}": dict.fromkeys(keys.split(), shape) for n, shape in enumerate(shapes)}
    steps = [dict.fromkeys(("run", "with", "env", "uses", "name", "shell"), s) for s in shapes]
    files = workflow(
        **jobs, odd=job(*steps, "cd", "A=1", "'' x", "> x"), t=job("pytest"), none=None
    )
    plan = bench.plan(files | {".gitlab-ci.yml": json.dumps(jobs | {"include": shapes})})
    assert (running(plan), plan.problems) == (["pytest"], ())


def test_a_cached_plan_is_the_same_and_needs_no_yaml_library(bench, repo):
    first = bench.plan(workflow({"push": {"paths": ["a"]}}, t=job("pip install x", "pytest")))
    assert bench.plan() == first
    program = f"""
import sys, pathlib
from bot.checks.plan import Cache, Project, plan_for
plan = plan_for(Project(""), None, Cache(pathlib.Path({str(bench.state)!r})), sys.argv[1])
print(plan.checks[0].command, "ruamel.yaml" in sys.modules)
"""
    argv = [sys.executable, "-c", program, repo.git("rev-parse", "main")]
    assert subprocess.check_output(argv, text=True) == "pytest False\n"
