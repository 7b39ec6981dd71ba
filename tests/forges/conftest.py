import shutil

import pytest

from bot.config.settings import ForgeSettings
from bot.forges.locate import connect, locate
from bot.journal.database import Journal
from tests.fakes.github import FakeGitHub
from tests.fakes.gitlab import FakeGitLab
from tests.forges import github_spec
from tests.repos import Repo


@pytest.fixture(scope="session")
def shop(tmp_path_factory):
    """Three branches, and a journal. Tests copy them and change neither."""
    folder = tmp_path_factory.mktemp("forges")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GIT_CONFIG_GLOBAL", "/dev/null")
        patch.setenv("GIT_CONFIG_NOSYSTEM", "1")
        repo = Repo.create(folder / "shop")
        repo.heads = {name: repo.branch(name, {f"{name}.py": "1\n"}) for name in ("fix", "b", "c")}
        repo.git("repack", "-adq")
    repo.journal = Journal(folder)
    return repo


@pytest.fixture
def head(shop):
    return shop.heads["fix"]


@pytest.fixture
def journal(shop, tmp_path):
    shop.journal.run("VACUUM INTO ?", str(tmp_path / "journal.db"))
    return Journal(tmp_path)


def _serving(fake, shop):
    for name in ("objects", "refs"):
        shutil.copytree(shop.path / ".git" / name, fake.bare / name, dirs_exist_ok=True)
    fake.page_size = 2
    return fake


@pytest.fixture
def github(tmp_path, shop):
    fake, departures = _serving(FakeGitHub(tmp_path), shop), []
    answer = fake.answer

    def checked(request):
        answered = answer(request)
        if github_spec.SPEC.exists():
            departures.extend(github_spec.departures(request, answered) or [])
        return answered

    fake.answer = checked
    with fake:
        yield fake
    assert not departures


@pytest.fixture
def gitlab(tmp_path, shop):
    with _serving(FakeGitLab(tmp_path), shop) as fake:
        yield fake


@pytest.fixture
def real_gitea(gitea, shop):
    project = gitea.project()
    shop.git("push", project.push_url, "main", *shop.heads)
    project.until("", lambda found: not found["empty"])
    return project


@pytest.fixture(params=["github", "gitlab", "real_gitea"])
def hosted(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def location(hosted, monkeypatch):
    for name, token in hosted.env.items():
        monkeypatch.setenv(name, token)
    return locate(ForgeSettings(**hosted.settings), hosted.clone_url)


@pytest.fixture
def forge(location, journal):
    return connect(location, journal)
