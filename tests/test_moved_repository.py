from tests.runner.needs import slow


@slow
def test_fetched_branches_are_still_there_before_the_next_fetch(
    shop_on_github, landdesk, repo, monkeypatch
):
    shop_on_github.push("theirs", {"a.py": "a = 1\n"})
    landdesk.text("refresh")
    assert list(landdesk.rows()) == ["theirs"]
    (repo.path.parent / "elsewhere").mkdir()
    monkeypatch.chdir(repo.path.rename(repo.path.parent / "elsewhere/shop"))
    assert list(landdesk.rows()) == ["theirs"]
