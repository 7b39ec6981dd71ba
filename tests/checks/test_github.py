import json

import pytest

from bot.checks.discovery.expressions import Complete, filled, holds
from bot.checks.filters import applies
from tests.checks.workflows import PATH, holding, installs, job, package, running, workflow


def test_a_matrix_runs_once_but_each_of_its_suites_runs(bench):
    axes = {"os": ["windows-latest", "ubuntu-latest"], "py": ["3.9", "3.10"], "suite": ["a", "b"]}
    steps = (
        "pytest ${{ matrix.suite }} --junitxml=${{ matrix.py }}.xml",
        {"run": "ruff check", "if": "matrix.lint"},
        {"run": "pytest win", "if": "runner.os == 'Windows'"},
    )
    matrix = axes | {"include": [{"py": "3.10", "lint": True}]}
    plan = bench.plan(
        workflow(test=job(*steps, runs_on="${{ matrix.os }}", strategy={"matrix": matrix}))
    )
    assert running(plan) == [f"pytest {s} --junitxml=3.9.xml" for s in "ab"] + ["ruff check"]
    assert len(plan.checks) == 3


@pytest.mark.parametrize(
    ("test", "why"),
    [
        (job("pytest", services={"postgres": {"image": "postgres"}}), "service (postgres)"),
        (job("docker compose up -d", "pytest"), "service (docker)"),
        (job("pytest", env={"KEY": "${{ secrets.STRIPE }}"}), "secret STRIPE"),
        (job("pip install -i ${{ secrets.INDEX }} x", "pytest"), "secret INDEX"),
        (job("pytest ${{ needs.plan.outputs.files }}"), "${{ needs.plan.outputs.files }}"),
        (job({"uses": "actions/download-artifact@v4"}, "pytest"), "artifact"),
        (job("frobnicate --all"), "`frobnicate` is not recognised"),
        ({"uses": "org/shared/.github/workflows/ci.yml@v1"}, "not in this repository"),
    ],
)
def test_a_test_that_cannot_run_here_is_not_passed_over(bench, test, why):
    plan = bench.plan(workflow(test=test, lint=job("ruff check")))
    [reason] = holding(plan)
    assert why in reason and running(plan) == ["ruff check"]


async def test_other_systems_and_deployments_do_not_hold_work_back_but_a_service_does(bench):
    jobs = {
        "lint": job("bash -n README"),
        "windows": job("pytest", runs_on="windows-latest"),
        "ship": job("npm test", "npm publish", environment="live"),
        "nightly": job("pytest slow", **{"if": "github.event_name == 'schedule'"}),
    }
    bench.plan(workflow(**jobs))
    standing = await bench.run()
    assert (standing.result, len(standing.elsewhere)) == ("green", 3)
    bench.plan(workflow(**jobs, db=job("pytest", services={"redis": {}})))
    standing = await bench.run()
    assert (standing.result, standing.reason) == (
        "unknown",
        "db: pytest: It needs a service (redis).",
    )
    bench.plan(workflow(windows=jobs["windows"]))
    assert bench.standing().result == "unknown"


def test_a_token_for_reporting_is_dropped(bench):
    env = {"CODECOV_TOKEN": "${{ secrets.COV }}", "SHA": "${{ github.sha }}", "TZ": "UTC"}
    [check] = bench.plan(workflow(test=job("pytest", env=env))).checks
    assert (check.runs_here, check.env) == (True, {"TZ": "UTC"})


async def test_folders_and_variables_reach_a_python_check_in_its_own_virtualenv(bench):
    test = """
import os, sys, unittest
class Surroundings(unittest.TestCase):
    def test(self):
        self.assertEqual([os.environ[n] for n in "ABCD"], ["job", "job's step", "saved", "set"])
        self.assertEqual(sys.prefix, os.environ["HOME"] + "/venv")
"""
    check = {"run": "export D=set\ncd t\npython -m unittest", "env": {"B": "${{ env.A }}'s step"}}
    settings = {"env": {"A": "job"}, "defaults": {"run": {"working-directory": "api"}}}
    steps = 'echo C=saved >> "$GITHUB_ENV"', check
    bench.plan(workflow(test=job(*steps, **settings)) | {"api/t/test_it.py": test})
    standing = await bench.run()
    assert standing.result == "green" and "Ran 1 test" in standing.outcomes[0].output


def test_path_filters_decide_what_applies(bench):
    bench.plan(workflow({"pull_request": {"paths-ignore": ["**.md"]}}, test=job("pytest")))
    assert bench.standing(["docs/a.md"]).result == "none"
    assert bench.standing(["docs/a.md", "cart.py"]).result == "unknown"
    patterns = [["src/**", "!src/**/*.txt", "*.toml"]]
    paths = ["src/a/b.py", "a.toml", "src/a.txt", "sub/a.toml"]
    assert [applies(patterns, [path]) for path in paths] == [True, True, False, False]


def test_lint_actions_own_actions_and_called_workflows_are_followed(bench):
    action = {"runs": {"using": "composite", "steps": [{"run": "pip install ${{ inputs.what }}"}]}}
    called = {
        "on": {"workflow_call": {"inputs": {"folder": {"default": "tests"}}}},
        "jobs": {
            "t": job({"uses": "./.github/up", "with": {"what": "x"}}, "pytest ${{ inputs.folder }}")
        },
    }
    lint = job({"uses": "astral-sh/ruff-action@v3", "with": {"args": "format --check"}})
    plan = bench.plan(
        workflow(lint=lint, call={"uses": "./.github/workflows/t.yml"})
        | {
            ".github/up/action.yml": json.dumps(action),
            ".github/workflows/t.yml": json.dumps(called),
        }
    )
    assert running(plan) == ["ruff format --check .", "pytest tests"]
    assert list(map(installs, plan.checks)) == [["pip install ruff"], ["pip install x"]]
    assert bench.standing([".github/up/action.yml"]).edits_checks == (".github/up/action.yml",)


def test_a_matrix_of_calls_and_a_program_in_a_variable(bench):
    called = {"jobs": {"t": job("$RUN ${{ inputs.part }}", env={"RUN": "node --run"})}}
    call = {"uses": "./.github/workflows/t.yml", "with": {"part": "${{ matrix.part }}"}}
    call["strategy"] = {"matrix": {"part": ["lint", "test"], "node": [20, 22]}}
    files = {".github/workflows/t.yml": json.dumps(called)} | package(lint="xo", test="ava")
    assert running(bench.plan(files | workflow(call=call))) == [
        "node --run lint",
        "node --run test",
    ]


def test_toxenv_chooses_what_is_read_and_versions_run_once(bench):
    matrix = {"env": ["py39", "py310", "upload"]}
    steps = "pip install tox", {"run": "tox -- -x", "env": {"TOXENV": "${{ matrix.env }}"}}
    settings = "[testenv]\ncommands = pytest\n[testenv:upload]\ncommands = twine upload x"
    plan = bench.plan(workflow(t=job(*steps, strategy={"matrix": matrix})) | {"tox.ini": settings})
    assert running(plan) == ["tox -e py -- -x"]
    assert installs(plan.checks[0]) == ["pip install tox", "tox -e py --notest"]


def test_workflows_for_tags_and_schedules_hold_no_checks(bench):
    assert not bench.plan(
        workflow({"push": {"tags": ["v*"]}, "schedule": []}, t=job("pytest"))
    ).checks
    written = "on:\n  push:\n    branches: [main]\njobs:\n  t:\n    steps:\n      - run: pytest\n"
    assert running(bench.plan({PATH: written})) == ["pytest"]


def test_expressions():
    contexts = {"matrix": Complete(os="Linux", n="2"), "github": {"event_name": "push"}}
    conditions = {
        "${{ matrix.os == 'linux' && !matrix.absent }}": True,
        'contains(fromJSON(\'["1", "3"]\'), matrix.n) || failure()': False,
        "steps.a.outputs.b == 'x' && github.event_name != 'push'": False,
        "steps.a.outputs.b || startsWith(matrix['os'], 'win')": None,
        "((((": None,
    }
    assert {c: holds(c, contexts) for c in conditions} == conditions
    assert filled("${{ matrix.x || format('py{0}', matrix.n) }}", contexts) == "py2"
