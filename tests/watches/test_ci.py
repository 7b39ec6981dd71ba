def test_git_is_asked_before_the_forge(bot, repo, landdesk):
    def outcome():
        return landdesk.json("watch", "look", "ci")["outcome"]

    running = bot()
    assert outcome() == "no forge"
    repo.git("remote", "add", "origin", "https://github.com/ana/shop")
    assert outcome() == "not pushed"
    repo.git("update-ref", "refs/remotes/origin/main", "main")
    assert outcome() == "no credential"
    assert not running.messages, "it was never on, so nobody is interrupted"


def test_each_outcome(bot, hosted, repo):
    running, forge = bot(forge=hosted.forge.settings), hosted.forge
    head = repo.git("rev-parse", "main")

    def seen():
        found = running.watchman.look("ci").seen
        return found.outcome, found.result

    assert seen() == ("nothing ran", "found nothing")
    for state, expected in {
        "running": ("running", "found nothing"),
        "cancelled": ("cannot tell", "could not look"),
        "red": ("red", "found something"),
        "passed": ("passed", "found nothing"),
    }.items():
        forge.set_ci(head, "test", state)
        assert seen() == expected
    forge.down = True
    assert seen() == ("unreachable", "could not look")
    forge.down = False
    repo.git("checkout", "-qb", "mine")
    unpushed = repo.commit({"a": "1"})
    forge.requests.clear()
    assert seen() == ("not pushed", "found nothing")
    assert not any(unpushed in str(request) for request in forge.requests)
    repo.git("update-ref", "refs/remotes/origin/mine", "mine")
    assert seen() == ("unknown commit", "could not look")


def test_three_red_jobs_and_a_rerun_make_one_agent(bot, hosted, landdesk):
    running, forge = bot(forge=hosted.forge.settings), hosted.forge
    assert running.watchman.look_at_what_is_due() == 1, "it stands itself up"
    landdesk.text("watch", "on", "ci", "--agents")
    head = hosted.push("main", {"tax.py": "broken"})
    running.lookout.fetch()
    for job, state in (("a", "red"), ("b", "red"), ("c", "red"), ("a", "running"), ("a", "red")):
        forge.set_ci(head, job, state, log=f"AssertionError in {job}")
        running.watchman.look("ci")
        running.finish_tasks()
    (task,), (message,) = running.started, running.messages
    assert (task.start, task.watch) == (head, "ci")
    assert "AssertionError in a" in task.conversation[0]
    assert "Never revert somebody else's commit, force-push or merge" in task.conversation[0]
    assert all(job in message.split("\n")[1].rpartition(":")[2] for job in "abc")
    forge.set_ci(hosted.push("main", {"tax.py": "mended"}), "a", "passed")
    running.lookout.fetch()
    running.watchman.look("ci")
    assert "no longer so" in running.messages[0]


def test_a_red_checked_out_branch_is_fixed_on_top_of_it(bot, hosted, repo, landdesk, monkeypatch):
    running = bot(forge=hosted.forge.settings)
    hosted.forge.set_ci(head := hosted.push("feature", {"a": "1"}), "test", "red")
    repo.git("fetch", "-q")
    repo.git("checkout", "-q", "feature")
    (finding,) = landdesk.json("watch", "look", "ci")["findings"]
    landdesk.text("fix", finding["id"])
    assert [(task.start, task.fixes) for task in running.started] == [(head, "feature")]
    running.news()
    monkeypatch.delenv(hosted.forge.token_env)
    running.watchman.look("ci")
    assert hosted.forge.token_env in running.news()[0], "a lost token is not a silent off"
