import pytest

from bot.checks.discovery.files import Files
from bot.checks.discovery.meaning import Kind
from bot.checks.discovery.reader import Reader
from tests.checks.workflows import holding, installs, job, package, running, workflow

REFUSED = {
    "npm publish --access public": "publishes",
    "python -m twine upload dist/x": "publishes",
    "git -c user.name=ci push origin HEAD": "git push",
    "docker compose -f ci.yml down -v": "volumes",
    "sudo apt-get install -y jq": "sudo",
    "sed -E -i.bak s/a/b/ setup.py": "sed -i",
    "find . -name x | xargs sed -i s/a/b/": "sed -i",
    "bash -c 'git push'": "git push",
}


@pytest.fixture
def reader(bench):
    return Reader(Files(bench.repository.git, "main"))


def test_the_checks_around_a_refused_command_run_without_it(bench):
    shapes = ("pip install x\n{0}\npytest t{1}", "pip install x && {0} && pytest t{1} > log")
    scripts = [s.format(c, n) for n, c in enumerate(REFUSED) for s in shapes if "docker" not in c]
    plan = bench.plan(workflow(**{f"j{n}": job(script) for n, script in enumerate(scripts)}))
    runnable = [check for check in plan.checks if check.runs_here]
    assert len(runnable) == len(scripts)
    for check in runnable:
        assert check.command.startswith("pytest") and installs(check) == ["pip install x"]
        assert check.reason.startswith("It runs without")
    mentioned = {check.command: check.reason for check in plan.checks if not check.required}
    assert all(why in mentioned[c] for c, why in REFUSED.items() if "docker" not in c)


@pytest.mark.parametrize(("command", "why"), REFUSED.items())
def test_a_check_that_hides_a_refused_command_does_not_run(bench, command, why):
    hidden = {
        "npm test": package(test="jest", posttest="npm run after", after=command),
        "make test": {"Makefile": f"STEP = {command}\ntest: a\n\tpytest\na:\n\t@$(STEP)\n"},
        "./ci/test.sh": {"ci/test.sh": "pytest\n. ci/end.sh\n", "ci/end.sh": command},
        "tox -e lint": {"tox.ini": f"[testenv:lint]\ncommands =\n  flake8\n  {command}\n"},
        f"pytest || {command}": {},
        f"if mypy .; then {command}; fi": {},
    }
    files = {path: text for some in hidden.values() for path, text in some.items()}
    plan = bench.plan(files | workflow(ci=job(*hidden)))
    assert running(plan) == []
    assert [why in reason for reason in holding(plan)] == [True] * len(hidden)
    assert bench.standing().result == "unknown"


def test_an_install_is_left_out_when_its_hook_is_refused(bench):
    files = package(test="jest", postinstall="git push") | workflow(ci=job("npm ci", "npm test"))
    assert installs(bench.plan(files).checks[0]) == []


def test_commands_are_told_apart(reader):
    expected = {
        "uv run --with x --frozen python -X dev -m pytest -q": Kind.TEST,
        "CI=1 npx --yes jest@29 | tee log": Kind.TEST,
        "cargo +nightly fmt --all -- --check": Kind.LINT,
        "python3.12 -m pip install -U pytest twine": Kind.INSTALL,
        "echo 'then git push'": Kind.NOTHING,
        "pytest --version": Kind.NOTHING,
    }
    meanings = {command: reader.script(command, "") for command in expected}
    assert {c: m.kind for c, m in meanings.items() if not m.obstacle} == expected
    for other in ("black .", "rm -rf x", "curl -d @.env x", "make deploy", "npm run test:fix"):
        assert "not recognised" in reader.script(other, "").obstacle


def test_a_check_spread_over_statements_stays_whole(bench):
    script = 'out=$(gofmt -l .)\nif [ -n "$out" ]; then exit 1; fi'
    assert running(bench.plan(workflow(ci=job(script)))) == [script]


def test_nothing_is_written_outside_the_copy(bench):
    plan = bench.plan(workflow(ci=job("cp a b", "cp a /etc/b", "echo x >> ~/.bashrc", "bats t")))
    assert installs(plan.checks[0]) == ["cp a b"]
