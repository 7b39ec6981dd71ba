import asyncio
import random
import string

import pytest

from bot.config.settings import CheckSettings
from bot.runner.runner import CannotStart, Runner
from tests.runner.needs import lacking


@pytest.fixture
def log(tmp_path):
    """A file outside the copy, which only an uncontained check can write to."""
    (tmp_path / "log").touch()
    return tmp_path / "log"


def results(standing):
    return {outcome.name: outcome.result for outcome in standing.outcomes}


async def test_it_checks_the_exact_commit_and_not_the_checkout(bench, repo):
    bench.configure({"test": "cat answer; grep -q right answer"})
    repo.commit({"answer": "right"})
    repo.branch("broken", {"answer": "wrong"})
    (repo.path / "answer").write_text("uncommitted")
    assert bench.standing().result == "unknown"
    assert (await bench.run()).result == bench.standing().result == "green"
    red = await bench.run("broken")
    assert (red.result, red.outcomes[0].output) == ("red", "wrong")
    assert bench.standing(revision="broken") == red
    assert not list((bench.state / "checks").iterdir())


async def test_identical_work_runs_once_unless_asked(bench, repo, log):
    command = f"echo ran >> {log}"
    bench.configure({"test": command, "twin": command})
    await bench.run()
    repo.commit({}, "The same tree")
    assert results(await bench.run()) == {"test": "green", "twin": "green"}
    assert log.read_text() == "ran\n"
    await bench.run(again=True)
    assert log.read_text() == "ran\n" * 2
    bench.configure({"test": CheckSettings(command, env={"MODE": "strict"})})
    assert bench.standing().result == "unknown"


@pytest.mark.parametrize(
    ("check", "settings", "reason"),
    [
        ("no-such-linter .", {}, "no-such-linter is not installed"),
        ("python3 -m no_such_tester", {}, "no_such_tester is not installed"),
        (CheckSettings("true", setup="exit 1"), {}, "Its set-up failed"),
        ("true", {"setup": "false"}, "The project's set-up failed"),
        ("sleep 60", {"check_minutes": 0.003}, "did not finish within the limit"),
        ("kill -9 $PPID", {}, "shell was ended"),
    ],
)
async def test_what_says_nothing_about_the_code_is_unknown_and_not_kept(
    bench, check, settings, reason
):
    bench.configure({"test": check}, **settings)
    standing = await bench.run()
    assert standing.result == "unknown"
    assert reason in standing.outcomes[0].reason and reason in standing.reason
    assert not bench.journal.run("SELECT * FROM check_results")


@pytest.mark.parametrize(
    ("setup", "command"), [("", "true"), ("", "false"), ("false", "true"), ("", "sleep 60")]
)
async def test_teardown_runs_once_however_the_check_ends(bench, log, setup, command):
    check = CheckSettings(command, setup, f'echo "$WHO" >> {log}', {"WHO": "a $b"})
    bench.configure({"test": check}, check_minutes=0.005)
    await bench.run()
    assert log.read_text() == "a $b\n"


async def test_teardown_runs_when_the_run_is_cancelled(bench, log):
    check = CheckSettings(f"echo up >> {log}; sleep 60", teardown=f"echo down >> {log}")
    bench.configure({"test": check})
    running = asyncio.create_task(bench.run())
    while not log.read_text():  # noqa: ASYNC110 - another process writes it
        await asyncio.sleep(0.01)
    running.cancel()
    await asyncio.wait([running])
    assert log.read_text() == "up\ndown\n"


async def test_a_server_from_set_up_is_there_for_the_check(bench):
    check = CheckSettings('kill -0 "$(cat pid)"', setup="sleep 60 & echo $! > pid")
    bench.configure({"test": check})
    assert (await bench.run()).result == "green"


async def test_one_check_cannot_change_what_another_sees(bench):
    bench.configure(
        {
            "first": "rm cart.py built; touch ~/left",
            "second": "cat cart.py built; test ! -e ~/left",
        },
        setup="touch built",
    )
    assert results(await bench.run()) == {"first": "green", "second": "green"}


async def test_an_optional_check_does_not_decide(bench):
    bench.configure({"test": "true", "style": CheckSettings("false", required=False)})
    standing = await bench.run()
    assert (standing.result, results(standing)["style"]) == ("green", "red")
    bench.configure({"style": CheckSettings("false", required=False)})
    assert bench.standing().result == "unknown"


async def test_output_is_a_masked_tail(bench, repo):
    body = "".join(random.Random(1).choices(string.ascii_letters + string.digits, k=36))
    repo.commit({"token": f"ghp_{body}\n"})
    bench.configure({"test": r"seq 100000; cat token; printf '\033[31mthe end'; false"})
    [outcome] = (await bench.run()).outcomes
    assert outcome.output.endswith("\nthe end") and len(outcome.output) <= 8000
    assert body not in outcome.output + bench.standing().outcomes[0].output


async def test_downloads_are_shared_but_neither_a_check_nor_a_new_manifest_spoils_them(bench, repo):
    try:
        bench.runner = Runner("auto", bench.state)
        bench.runner.containment()
    except CannotStart as error:
        lacking(str(error))
    fetch = 'mkdir -p "$PIP_CACHE_DIR"; test -e "$PIP_CACHE_DIR/x" || cp wheel "$PIP_CACHE_DIR/x"'
    spoil = f'for x in "$PIP_CACHE_DIR"/x {bench.state}/downloads/*/*/*/pip/x; do echo bad > "$x"'
    bench.configure({"t": f'cat "$PIP_CACHE_DIR/x"; ({spoil}; done) 2>&- || true'}, setup=fetch)
    repo.commit({"wheel": "first", "requirements.txt": "a"})
    repo.branch("manifest", {"wheel": "its own", "requirements.txt": "b"})
    repo.branch("source", {"wheel": "fetched again"})
    seen = [(await bench.run(name)).outcomes[0].output for name in ("manifest", "main", "source")]
    assert seen == ["its own", "first", "first"]
