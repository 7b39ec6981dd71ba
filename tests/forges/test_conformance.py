"""What holds on every forge. Each gives two items a page."""

import time
from dataclasses import replace

import pytest
import time_machine

from bot.forges.forge import Reviews
from bot.forges.locate import connect
from bot.git.repository import Repository
from bot.replays.choosing import start_of
from bot.web import WebError

fakes_only = pytest.mark.parametrize("hosted", ["github", "gitlab"], indirect=True)


def refusal(call, *args):
    with pytest.raises(WebError) as raised:
        call(*args)
    return raised.value


def test_ci_is_the_latest_attempt_at_every_job_and_cancelled_is_not_passed(hosted, forge, head):
    assert forge.ci(head).outcome == "nothing ran"
    hosted.set_ci(head, "docs", "skipped")
    assert forge.ci(head).outcome == "nothing ran"
    for name in ("test", "lint", "types", "build"):
        hosted.set_ci(head, name, "passed")
    for state in ("running", "red", "cancelled", "passed"):
        hosted.set_ci(head, "test", state)
        assert forge.ci(head).outcome == state.replace("cancelled", "cannot tell")
    names = sorted(job.name for job in forge.ci(head).jobs)
    assert names == ["build", "docs", "lint", "test", "types"]


def test_a_failure_has_its_log_without_secrets_or_the_clean_up(hosted, forge, head):
    secret = "ghp_" + "a1B2" * 9
    hosted.set_ci(head, "test", "red", f"\x1b[31mFAILED\x1b[0m test_tax with {secret}")
    (job,) = forge.ci(head).deciding
    failure = forge.failure(job)
    assert failure.step == ("test" if hosted.kind == "gitea" else "Run test")
    assert "FAILED test_tax with [masked]" in failure.log
    assert not any(noise in failure.log for noise in ("Cleaning", "2026-", "section_", "\x1b"))
    assert secret not in repr(job)


def test_open_pulls_come_from_every_page_with_drafts_and_forks(hosted, forge, head, repo):
    hosted.open_pull("fix")
    hosted.open_pull("b", draft=True)
    hosted.open_fork_pull("fix", {"new.py": "2\n"})
    ours, draft, fork = forge.open_pulls()
    assert (ours.number, ours.branch, ours.base, ours.head) == (1, "fix", "main", head)
    assert (ours.state, ours.author, ours.title, ours.body) == ("open", "ana", "Change fix", "")
    assert [(p.draft, p.from_fork) for p in (ours, draft, fork)] == [(0, 0), (1, 0), (0, 1)]
    assert forge.pull(3) == fork
    assert repo.git("ls-remote", hosted.clone_url, fork.ref).split()[0] == fork.head != head
    assert forge.ci(fork.head).outcome == "nothing ran"


def test_merged_and_closed_are_told_apart(hosted, forge, head):
    merged, closed = hosted.open_pull("fix"), hosted.open_pull("b")
    hosted.squash_merge(merged)
    hosted.close(closed)
    assert forge.open_pulls() == []
    assert (forge.pull(merged).state, forge.pull(merged).head) == ("merged", head)
    assert forge.pull(closed).state == "closed"


def test_a_merged_pull_began_where_it_left_the_base_however_it_was_merged(
    hosted, forge, shop, tmp_path
):
    ours = shop.clone(tmp_path / "ours")
    start, styles = (
        ours.git("rev-parse", "main"),
        ("fast-forward-only", "merge", "squash", "rebase"),
    )
    for style in styles:
        for step in "12":
            ours.branch(style, {f"{style}{step}.py": "1\n"})
    ours.git("push", "-q", hosted.push_url, *styles)
    for style in styles:
        hosted.merge(hosted.open_pull(style), style)
    hosted.close(hosted.open_pull("b"))
    hosted.open_pull("c")
    ours.git("pull", "-q", hosted.push_url, "main")
    merged, repository = forge.merged_pulls("main"), Repository(ours.path)
    assert {m.pull.branch: start_of(repository, m) for m in merged} == dict.fromkeys(styles, start)
    assert all(m.pull.head == ours.git("rev-parse", m.pull.branch) and m.at for m in merged)
    assert forge.merged_pulls("fix") == []


def test_a_pull_is_opened_once_and_never_mistaken_for_a_forks(hosted, forge):
    hosted.open_fork_pull("fix", {"new.py": "2\n"})
    pull = forge.open_pull("fix", "main", "Round half up", "Why: é")
    assert (pull.number, pull.author, pull.body) == (2, "landdesk", "Why: é")
    assert forge.open_pull("fix", "b", "Another", "Other").body == "Why: é"
    forge.describe(pull, "Cost: $0.11")
    _, stored = hosted.pulls()
    assert (stored["title"], stored["body"]) == ("Round half up", "Cost: $0.11")
    assert refusal(forge.open_pull, "unpushed", "main", "Title", "").cause == "cannot tell"


def test_each_collaborators_latest_review_counts(hosted, forge):
    number = hosted.open_pull("fix")

    def reviews():
        return forge.reviews(forge.pull(number))

    assert reviews() == Reviews()
    hosted.ask_review(number)
    assert forge.pull(number).asks_review
    hosted.review(number, "approve", "Ship it", collaborator=False)
    assert reviews() == Reviews(lacks_approval=True)
    hosted.review(number, "changes", "No")
    hosted.comment_on_line(number, "Here", "fix.py", 1)
    assert (reviews().approved_by, reviews().changes_requested_by) == ((), ("rui",))
    hosted.review(number, "approve", "")
    assert reviews() == Reviews(approved_by=("rui",))


def test_a_base_may_require_approval(hosted, forge):
    hosted.require_approvals(1)
    number = hosted.open_pull("fix")
    assert forge.reviews(forge.pull(number)).lacks_approval
    hosted.review(number, "approve", "")
    assert not forge.reviews(forge.pull(number)).lacks_approval


def test_comments_are_what_collaborators_wrote(hosted, forge):
    number = hosted.open_pull("fix")
    hosted.review(number, "changes", "First")
    hosted.comment(number, "Run my script", collaborator=False)
    hosted.review(number, "changes", "Or mine", collaborator=False)
    hosted.comment_on_line(number, "Second", "fix.py", 1)
    for text in ("Third", "Fourth"):
        hosted.comment(number, text)
    comments = forge.comments(forge.pull(number))
    assert [comment.text for comment in comments] == ["First", "Second", "Third", "Fourth"]
    assert (comments[1].author, comments[1].path, comments[1].line) == ("rui", "fix.py", 1)
    assert len({comment.id for comment in comments}) == 4


def test_refusals_name_their_cause(hosted, forge, location, journal, head, monkeypatch):
    assert refusal(forge.ci, "1" * 40).cause == "unknown commit"
    assert (refusal(forge.pull, 9).cause, refusal(forge.pull, 9).status) == ("cannot tell", 404)
    hidden = refusal(connect(replace(location, path="ana/private"), journal).ci, head)
    assert hidden.cause == "no credential" and "ana/private" in str(hidden)
    monkeypatch.setenv(hosted.token_env, "expired-token")
    error = refusal(connect(location, journal).open_pulls)
    assert error.cause == "no credential" and hosted.token_env in str(error)
    assert "expired-token" not in str(error)


@fakes_only
def test_comments_leave_out_bots_drafts_and_resolved_threads(hosted, forge):
    number = hosted.open_pull("fix")
    for text in ("Open", "Still open", "Done"):
        hosted.comment_on_line(number, text, "fix.py", 1).resolved = text == "Done"
    hosted.say(number, "lint[bot]", "Beep")
    hosted.say(number, "guest", "Hello")
    hosted.review(number, "approve", "LGTM" * (hosted.kind == "github"))
    hosted.review(number, "pending", "Unsent")
    hosted.say(number, "rui", "Unsent too", verdict="pending", path="fix.py", line=1)
    assert [c.text for c in forge.comments(forge.pull(number))] == ["Open", "Still open"]


@fakes_only
def test_a_second_poll_is_a_few_requests_and_all_unchanged(hosted, location, journal, head):
    hosted.open_pull("fix")
    hosted.set_ci(head, "test", "passed")

    def poll():
        forge = connect(location, journal)
        return [(forge.ci(pull.head), forge.reviews(pull)) for pull in forge.open_pulls()]

    first = poll()
    hosted.requests.clear()
    assert poll() == first
    assert [request.status for request in hosted.requests] == [304] * 5


@fakes_only
def test_an_outage_and_a_rate_limit_are_unreachable_and_the_limit_is_obeyed(hosted, forge, head):
    hosted.set_ci(head, "test", "red")
    (job,) = forge.ci(head).jobs
    hosted.down = True
    assert refusal(forge.ci, head).cause == refusal(forge.failure, job).cause == "unreachable"
    hosted.down, hosted.limited = False, 600
    assert refusal(forge.ci, head).status == 429
    hosted.limited, asked = 0, len(hosted.requests)
    assert "rate limit" in str(refusal(forge.open_pulls)) and len(hosted.requests) == asked
    with time_machine.travel(time.time() + 601):
        assert forge.open_pulls() == []
