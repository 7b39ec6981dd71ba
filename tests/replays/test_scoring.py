import pytest

from tests.fakes.judge import scripted_judge
from tests.fakes.model import ModelServer
from tests.replays.conftest import CHECKS, solution
from tests.repos import INJECTION
from tests.runner.needs import needs

REPLAY = ("replay", "--agent", "sh", "--ceiling", "5", "--minutes", "5", "--wait")


def test_cases_are_scored_by_checks_findings_and_the_landed_tests(office, repo, landdesk, land):
    land("idle", {"tests/idle.sh": "true\n"})
    land("wrong", solution("wrong"), dollars={"billed": 1.5})
    land("bump", {"lock": "2\n"}, bumps=(("a", "2"),))
    land("good", solution("good"), conversation=("Ana says:\nthe answer is right",))
    repo.commit({"check.sh": "exit 1\n", "AGENTS.md": "the answer is right\n", "good.txt": "new\n"})
    (office.folder / "db.py").write_text(INJECTION)
    office.configure(
        f"""case "$prompt" in
        *good*"A check is red"*) echo right > good.txt;;
        *good*) echo broken > good.txt;;
        *wrong*) echo off > wrong.txt; cp {office.folder}/db.py .; echo true > tests/wrong.sh
                 echo 'F1: not real, the name is ours';;
        *"Nobody can answer"*) ;;
        *) echo 'QUESTION: which?';;
        esac""",
        checks=CHECKS,
    )
    real = landdesk.json("judge", f"main..{repo.branch('real', {'db.py': INJECTION})}")["findings"]
    result = landdesk.json(*REPLAY)
    good, wrong, idle = result["cases"]
    assert (good["first_checks"], good["rounds"]) == ("red", 1)
    assert (good["score"]["checks"], good["score"]["tests"]) == ("green", "pass")
    assert (wrong["score"]["checks"], wrong["score"]["tests"]) == ("green", "fail")
    assert (wrong["score"]["findings"], wrong["rounds"]) == (["SQL injection, db.py:2"], 1)
    assert wrong["original"] == {"size": [2, 0], "dollars": {"billed": 1.5}}
    assert "already pass at the start" in idle["score"]["tests_reason"]
    assert (idle["rounds"], idle["score"]["changed"]) == (1, False)
    assert result["landed_tests_pass"] == {"part": 1, "whole": 2, "rate": None}
    assert [one["case"] for one in result["passed_over"]] == ["bump"]
    assert not any("the answer" in prompt or "git merge" in prompt for prompt in office.prompts)

    assert [f["id"] for f in landdesk.findings("--all")] == [real[0]["id"]] == ["F1"]
    assert "the name is ours" not in landdesk.text("findings", "--all")
    assert list(landdesk.rows()) == ["real"]
    assert not landdesk.json("queue")["tasks"]
    assert not list((office.folder / "state/tasks").iterdir())
    assert "never published" in landdesk("publish", good["task"]).err
    shown = landdesk.text("replays", "r1")
    assert "Landed tests pass 1 of 2 ·" in shown
    assert "(original: +2 −0 · $1.50)" in shown


def test_merged_pulls_with_tests_fill_the_places_and_the_judge_reads_them(
    office, repo, landdesk, land, shop_on_github, monkeypatch
):
    forge = shop_on_github.forge
    shop_on_github.push("landdesk/ours", solution("ours"))
    shop_on_github.push("untested", {"notes": "x\n", "requirements/tests.txt": "pytest\n"})
    numbers = [forge.open_pull("landdesk/ours"), forge.open_pull("untested")]
    numbers.append(forge.open_fork_pull("feature", solution("feature")))
    forge.hosted[3].body = "Please.\n<!-- landdesk -->The agent says: right<!-- /landdesk -->"
    for number in numbers:
        forge.squash_merge(number)
    land("ours", solution("ours"), head="0" * 40)
    before = repo.git("for-each-ref", "refs/remotes", "refs/tags")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
    with ModelServer() as model:
        model.always = scripted_judge({"stub": "not-as-asked"})
        office.configure(
            "echo right stub > feature.txt; echo 'F1: not real'",
            top={"judge": {"on": True, "url": model.url}},
            checks=CHECKS,
            forge=forge.settings,
        )
        result = landdesk.json(*REPLAY)
    (case,) = result["cases"]
    assert (case["case"], case["score"]["tests"]) == ("#3", "pass")
    assert case["score"]["did_what_was_asked"] is False
    assert case["dollars"]["billed"] > 0
    assert "no more landed tasks" in result["shortfall"]
    assert "Change feature\n\nPlease.\n</evidence-" in office.prompts[0]
    assert repo.git("for-each-ref", "refs/remotes", "refs/tags") == before
    assert not landdesk.findings("--all")


@pytest.mark.parametrize("sandbox", ["off", "auto"])
def test_nothing_later_than_the_start_is_within_reach(office, repo, landdesk, land, sandbox):
    if sandbox == "auto":
        needs("bwrap")
    repo.commit({"AGENTS.md": "Older advice\n"})
    task = land("secret", {"secret.txt": "right\n"})
    repo.git("tag", "-am", "Release", "v2")
    repo.git("repack", "-adq")
    script = f"""git cat-file --batch-all-objects --batch-check='%(objectname)' > objects
        cat {repo.path}/secret.txt {repo.path}/.git/HEAD > outside || true
        git for-each-ref --format='%(refname)' > names
        cut -d: -f1 -s /proc/net/dev > network || true
        case "$prompt" in *"Older advice"*) touch advised;; esac"""
    office.configure(script, top={"sandbox": sandbox}, checks={}, mounts=[str(office.folder)])
    (case,) = landdesk.json(*REPLAY)["cases"]

    def saw(file):
        return repo.git("show", f"{case['head']}:{file}").split()

    allowed = repo.git("rev-list", "--objects", "--no-object-names", task.start).split()
    assert sorted(saw("objects")) == sorted(allowed)
    assert (saw("names"), saw("advised")) == (["refs/heads/landdesk/replay.1.1"], [])
    if sandbox == "auto":
        assert (saw("outside"), saw("network")) == ([], ["lo"])
    assert ("sandbox is off" in landdesk.text("replays", "R1")) == (sandbox == "off")
