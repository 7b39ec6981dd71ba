import pytest


@pytest.fixture
def hosted(gitlab):
    return gitlab


def test_an_allowed_failure_passes_and_a_blocking_manual_job_does_not(gitlab, forge, head):
    pipelines, run = gitlab.pipelines, gitlab.pipelines.start(head)
    pipelines.run_job(run, "test", "passed")
    pipelines.run_job(run, "flaky", "red", allow_failure=True)
    pipelines.run_job(run, "preview", "manual", allow_failure=True)
    assert forge.ci(head).outcome == "passed"
    pipelines.run_job(run, "gate", "manual")
    pipelines.run_job(run, "deploy", "created")
    assert [(job.name, job.state) for job in forge.ci(head).deciding] == [("gate", "cannot tell")]


def test_a_child_fails_a_passing_parent_unless_it_may(gitlab, forge, head):
    pipelines, parent = gitlab.pipelines, gitlab.pipelines.start(head)
    pipelines.run_job(pipelines.start_child(parent, "docs", allow_failure=True), "spell", "red")
    child = pipelines.start_child(parent, "api")
    pipelines.run_job(child, "test", "red", "boom")
    (job,) = forge.ci(head).deciding
    assert (parent["status"], job.name) == ("success", "api / test")
    assert forge.failure(job).log.endswith("$ Run test\nboom\nERROR: Job failed: exit code 1")
    pipelines.run_job(child, "test", "passed")
    assert forge.ci(head).outcome == "passed"


def test_a_merged_result_counts_only_for_the_commit_it_merged(gitlab, forge, shop, head):
    number = gitlab.open_pull("fix")
    for merged, outcome in ((shop.heads["b"], "nothing ran"), (head, "red")):
        merge = gitlab.git("commit-tree", "main^{tree}", "-p", "main", "-p", merged, "-m", "Merge")
        run = gitlab.pipelines.start(merge, f"refs/merge-requests/{number}/merge")
        gitlab.pipelines.run_job(run, "test", "red")
        gitlab.pipelines.heads[number] = run
        assert forge.ci(head).outcome == outcome


def test_a_pipeline_without_jobs_speaks_for_itself_until_replaced(gitlab, forge, head):
    pipelines = gitlab.pipelines
    pipelines.start(head, status="failed")
    assert [(job.name, job.state) for job in forge.ci(head).jobs] == [("pipeline", "red")]
    pipelines.run_job(pipelines.start(head, source="web"), "test", "passed")
    assert forge.ci(head).outcome == "passed"
    outside = pipelines.start(head, source="external")
    pipelines.add("statuses", outside, "jenkins", "red", description="Build 12 broke")
    assert "Build 12 broke" in forge.failure(*forge.ci(head).deciding).log


def test_a_description_gives_gitlab_no_command(gitlab, forge):
    pull = forge.open_pull("fix", "main", "Title", "The agent said:\n/close")
    forge.describe(pull, "\r/close\r\n")
    assert forge.pull(pull.number).state == "open"
