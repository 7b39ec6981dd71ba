import random
import string

import pytest

from tests.repos import INJECTION

TOKEN = "ghp_" + "".join(random.Random(2).choices(string.ascii_letters + string.digits, k=36))
BRANCH = "landdesk/add-it"


@pytest.fixture
def hosted(shop_on_github, office):
    def started(script, *words, **settings):
        office.configure(script, forge=shop_on_github.forge.settings, **settings)
        office.start(*words or ["add it"])
        return shop_on_github

    return started


def test_publishing_opens_one_pull_request_and_only_adds(hosted, repo, landdesk, office):
    words = "add it for @everyone\n/merge\n```\nCloses #7"
    script = f"cat > db.py <<'X'\n{INJECTION}X\necho \"$prompt\" | cksum > sum; echo 'F1: not real'"
    shop = hosted(script, words, checks={"test": "true"})
    (name,) = (row["task"] for row in landdesk.rows().values())
    branch = f"landdesk/{name}"
    repo.git("tag", "-am", "Private", "private", branch)
    repo.git("config", "push.followTags", "true")
    theirs = repo.git("for-each-ref", "refs/remotes", "refs/heads", "refs/tags")
    assert landdesk.json("publish", name)["result"] == "opened"
    assert repo.git("for-each-ref", "refs/remotes", "refs/heads", "refs/tags") == theirs
    assert "private" not in repo.git("ls-remote", "origin")
    (pull,) = shop.forge.pulls()
    assert all(part in pull["body"] for part in ("test: green", "F1 SQL injection", "**Cost**"))
    assert not any(part in str(pull) for part in ("@everyone", "\\n/merge", "#7"))
    assert pull["body"].count("\n```") == 2 * pull["body"].count("```text")
    assert landdesk.rows()[branch]["pull"]["number"] == 1

    shop.forge.hosted[1].body += "\n\nA reviewer's note."
    shop.colleague.git("fetch", "-q", "origin", f"{branch}:{branch}")
    suggestion = shop.push(branch, {"suggested": "1"})
    landdesk.text("tell", name, "more")
    office.carry_on()
    held = landdesk.json("publish", name)
    assert (held["result"], "never forces" in held["reasons"][0]) == ("held", True)
    assert shop.pushed(branch) == suggestion
    landdesk.text("retry", name)
    office.carry_on()
    assert landdesk.json("publish", name)["result"] == "updated"
    assert repo.git("merge-base", suggestion, shop.pushed(branch)) == suggestion
    (pull,) = shop.forge.pulls()
    assert pull["body"].endswith("A reviewer's note.")
    assert pull["body"].count(f"Checks at {shop.pushed(branch)[:9]}") == pull["body"].count(
        "Checks"
    )


def test_a_secret_that_a_later_commit_removed_still_holds_it(hosted, landdesk):
    script = (
        f"echo TOKEN={TOKEN} | iconv -t UTF-16 > deploy.env; git add .;"
        " git commit -qm One; git rm -q deploy.env;"
        " echo 1 > a"
    )
    shop = hosted(script, auto_publish=True)
    assert landdesk.rows()[BRANCH]["reasons"][0] == "a secret is still in its history: F1"
    held = landdesk.text("publish", "add-it", "I am sure")
    assert "F1 is a secret in deploy.env:1" in held
    assert not shop.pushed(BRANCH)
    landdesk.text("verdict", "F1", "not-real")
    assert landdesk.json("publish", "add-it")["result"] == "opened"


def test_red_checks_hold_it_until_a_member_says_why(hosted, landdesk):
    shop = hosted("echo 1 > a", checks={"test": "false"}, auto_publish=True)
    assert "test is red" in landdesk.text("publish", "add-it")
    assert "no option --dry-run" in landdesk("publish", "add-it", "--dry-run").err
    assert not shop.pushed(BRANCH)
    landdesk.text("publish", "add-it", "red on main too")
    assert landdesk.json("publish", "#1")["result"] == "updated"
    assert "Published red by ana: red on main too" in shop.forge.pulls()[0]["body"]


def test_a_check_for_ci_alone_does_not_hold_it_but_unpushed_commits_wait_for_a_person(
    hosted, repo, landdesk
):
    job = {"runs-on": "windows-latest", "steps": [{"run": "pytest"}]}
    repo.commit({".github/workflows/ci.yml": str({"on": "push", "jobs": {"test": job}})})
    shop = hosted("echo 1 > a", auto_publish=True)
    assert not shop.pushed(BRANCH)
    published = landdesk.json("publish", "add-it")
    assert "1 commit that it builds on" in published["reasons"][0]
    assert "left to CI" in shop.forge.pulls()[0]["body"]


def test_a_forge_that_fails_halfway_is_named_and_asked_again(hosted, landdesk):
    shop = hosted("echo 1 > a")
    shop.forge.down = True
    failed = landdesk("publish", "add-it")
    assert (failed.status, "is pushed, but its pull request" in failed.err) == (1, True)
    shop.forge.down = False
    assert landdesk.json("publish", "add-it")["result"] == "opened"
    shop.forge.hosted[1].base = "landed-long-ago"
    landdesk.text("refresh")
    assert "retarget it to main" in landdesk.rows()[BRANCH]["reasons"][0]
    shop.forge.close(1)
    landdesk.text("refresh")
    assert landdesk.rows()[BRANCH]["reasons"][0] == "#1 was closed without merging"
