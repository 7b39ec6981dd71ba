from types import SimpleNamespace

import pytest

from bot.forges.forge import Reviews
from bot.web import WebError
from tests.forges import github_spec
from tests.forges.loopback import Answer


@pytest.fixture
def hosted(github):
    return github


def states(ci):
    return sorted((job.name, job.state) for job in ci.jobs)


def test_statuses_and_other_apps_count_and_explain_themselves(github, forge, head):
    github.set_ci(head, "test", "passed")
    github.checks.add_status(head, "jenkins", "error", "Build 12 broke")
    github.checks.add_run(head, "lint", "cancelled", "linter", suite=1)
    run = github.checks.add_run(head, "lint", "red", "linter", suite=2, summary="One problem")
    note = {"path": "fix.py", "start_line": 3, "annotation_level": "failure", "message": "Unused"}
    github.checks.annotations[run] = [note | {"annotation_level": "notice"}, note]
    ci = forge.ci(head)
    assert states(ci) == [("jenkins", "red"), ("lint", "red"), ("test", "passed")]
    lint, jenkins = map(forge.failure, ci.deciding)
    assert lint.log == "One problem\nfix.py:3: Unused" and "Build 12 broke" in jenkins.log
    assert {r.headers["X-GitHub-Api-Version"] for r in github.requests} == {"2022-11-28"}


def test_a_later_run_replaces_its_own_workflow_and_no_other(github, forge, head):
    checks = github.checks
    for workflow, state in ((1, "cancelled"), (2, "red"), (1, "passed")):
        checks.run_job(head, "test", state, workflow=checks.start_workflow(head, workflow))
    checks.run_job(head, "triage", "red", workflow=checks.start_workflow(head, 3, "issues"))
    assert states(forge.ci(head)) == [("test", "passed"), ("test", "red")]


def test_a_workflow_says_what_its_jobs_do_not(github, forge, head):
    github.set_ci(head, "test", "passed")
    github.set_ci(head, "nightly", "red")
    github.checks.workflows[0]["conclusion"] = "success"
    assert states(forge.ci(head)) == [("nightly", "skipped"), ("test", "passed")]
    for state, outcome in (("action_required", "cannot tell"), ("startup_failure", "red")):
        github.checks.start_workflow(head, 2, state=state)
        assert forge.ci(head).outcome == outcome


def test_a_token_that_may_not_read_checks_reads_actions(github, forge, head):
    github.forbidden = "check-runs"
    assert forge.ci(head).outcome == "cannot tell"
    github.set_ci(head, "test", "red", "boom")
    assert "boom" in forge.failure(*forge.ci(head).deciding).log
    github.set_ci(head, "test", "passed")
    assert forge.ci(head).outcome == "passed"
    with pytest.raises(WebError, match="has no commit"):
        forge.ci("1" * 40)
    github.forbidden = "actions"
    assert forge.ci(head).outcome == "passed"
    github.forbidden = "actions|check-runs"
    with pytest.raises(WebError, match="not accessible"):
        forge.ci(head)


def test_an_expired_log_still_names_the_step(github, forge, head):
    run = github.checks.run_job(head, "test", "red")
    github.checks.logs[run] = Answer({"message": "Gone"}, 410)
    failure = forge.failure(*forge.ci(head).jobs)
    assert failure.step == "Run test" and "410" in failure.log


def test_a_page_added_after_an_unchanged_full_one_is_read(github, forge):
    github.page_size = 100
    number = github.open_pull("fix")
    for _ in range(100):
        github.review(number, "approve", "")
    assert forge.reviews(forge.pull(number)).approved_by == ("rui",)
    github.review(number, "changes", "Wait")
    assert forge.reviews(forge.pull(number)).changes_requested_by == ("rui",)


def test_a_private_member_counts_until_dismissed(github, forge):
    github.associations["rui"] = "CONTRIBUTOR"
    pull = forge.pull(github.open_pull("fix"))
    github.review(pull.number, "approve", "")
    review = github.say(pull.number, "rui", "No", verdict="changes")
    assert forge.reviews(pull) == Reviews(changes_requested_by=("rui",))
    review.verdict = "dismissed"
    assert forge.reviews(pull) == Reviews()


def test_odd_answers_are_never_taken_for_nothing(github, forge, head):
    pull = forge.pull(github.open_pull("fix"))
    refused = {"errors": [{"message": "Not for this token"}]}
    github.answer = lambda request: Answer(refused if request.method == "POST" else [])
    with pytest.raises(WebError, match="Not for this token"):
        forge.reviews(pull)
    with pytest.raises(WebError, match="unexpected answer"):
        forge.ci(head)


@pytest.mark.skipif(not github_spec.SPEC.exists(), reason="GitHub's description is not at hand")
def test_the_description_catches_a_fake_that_departs_from_it():
    request = SimpleNamespace(method="GET", path="/api/v3/repos/ana/shop/pulls/1")
    wrong = Answer({"state": "merged", "title": None, "head": {"branch": "fix"}, "number": 1})
    assert len(github_spec.departures(request, wrong)) == 3
