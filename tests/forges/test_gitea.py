"""Against a real Gitea. The test plays its Actions runner."""

import os
import subprocess

import pytest

from bot.forges.locate import connect, git_login

WORKFLOW = """\
name: CI
on: push
jobs:
  docs: {runs-on: other, steps: [{run: mkdocs}]}
  test: {runs-on: here, steps: [{run: make}, {name: Unit tests, run: pytest}, {run: tidy}]}
"""


@pytest.fixture
def hosted(real_gitea):
    return real_gitea


@pytest.fixture
def clone(shop, tmp_path):
    return shop.clone(tmp_path / "clone")


def test_a_warning_is_not_a_pass(hosted, forge, head):
    hosted.set_ci(head, "lint", "warning")
    assert forge.ci(head).outcome == "cannot tell"


def test_a_pull_without_a_branch_is_treated_as_a_forks(hosted, forge, shop):
    hosted.open_pull("b")
    shop.git("push", hosted.push_url.replace("//ana", "//sam"), "c:refs/for/main/fix")
    assert [pull.from_fork for pull in forge.open_pulls()] == [False, True]


def test_the_token_pushes_and_is_stored_nowhere(hosted, location, clone, tmp_path):
    clone.git("config", "credential.helper", f"store --file {tmp_path / 'stored'}")
    push = ["git", "-C", clone.path, "push", hosted.clone_url, "main:refs/heads/landdesk/new"]
    env = os.environ | {"GIT_TERMINAL_PROMPT": "0"}
    assert subprocess.run(push, env=env, capture_output=True).returncode
    subprocess.run(push, env=env | git_login(location, hosted.clone_url), check=True)
    assert hosted.ask("GET", "/branches/landdesk/new") and not (tmp_path / "stored").exists()


def test_an_actions_log_is_read_with_an_owners_token(hosted, location, journal, clone, monkeypatch):
    def call(method, headers=None, **body):
        url = f"{hosted.server.url}/api/actions/runner.v1.RunnerService/{method}"
        return hosted.server.http.post(url, json=body, headers=headers).raise_for_status().json()

    commit = clone.commit({".gitea/workflows/ci.yml": WORKFLOW})
    clone.git("push", hosted.push_url, "main")
    hosted.until(f"/commits/{commit}/statuses", lambda statuses: len(statuses or []) == 2)
    invitation = hosted.ask("POST", "/actions/runners/registration-token")["token"]
    runner = call("Register", name="test", token=invitation, labels=["here"])["runner"]
    login = {"x-runner-uuid": runner["uuid"], "x-runner-token": runner["token"]}
    task = call("FetchTask", login)["task"]["id"]
    times = [f"2026-06-01T10:00:{second}Z" for second in (10, 20, 30)]
    lines = ("Built", "FAILED test_tax", "Tidied")
    rows = [{"time": at, "content": line} for at, line in zip(times, lines, strict=True)]
    call("UpdateLog", login, taskId=task, index=0, rows=rows, noMore=True)
    steps = [
        {"id": n, "result": f"RESULT_{result}", "startedAt": times[n], "stoppedAt": times[n]}
        for n, result in enumerate(("SUCCESS", "FAILURE", "SUCCESS"))
    ]
    state = {"id": task, "result": "RESULT_FAILURE", "stoppedAt": times[-1], "steps": steps}
    call("UpdateTask", login, state=state)

    forge = connect(location, journal)
    (job,) = forge.ci(commit).deciding
    assert job.name == "CI / test (push)" and job.url.startswith(hosted.server.url)
    assert "should be the owner" in forge.failure(job).log
    owners = hosted.server.ask("POST", "/users/ana/tokens", name="ci", scopes=["read:repository"])
    monkeypatch.setenv(hosted.token_env, owners["sha1"])
    assert connect(location, journal).failure(job).log.startswith("Built\nFAILED test_tax")
