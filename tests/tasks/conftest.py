import pytest

from tests.conformance.team import toml


def scripted(script):
    """An agent that is a shell script, with its prompt in $prompt."""
    return {"harness": "command", "command": ["sh", "-c", f"prompt=$(cat)\n{script}"]}


class Office:
    """A shell with a config. The sandbox is off, so that these tests need only Python and git."""

    def __init__(self, landdesk, repo, folder):
        self.landdesk, self.repo, self.folder = landdesk, repo, folder

    def configure(self, script="", top=None, others=None, **settings):
        keep = f'printf "%s\\n\\f" "$prompt" >> {self.folder}/prompts\n'
        projects = {"shop": {"repo": str(self.repo.path)} | settings} | (others or {})
        config = {"sandbox": "off", "agents": {"sh": scripted(keep + script)}, "projects": projects}
        config |= top or {}
        config["agents"] = config["agents"] | {"idle": scripted("true")}
        (self.folder / "state").mkdir(exist_ok=True)
        (self.folder / "state/config.toml").write_text(toml(config))

    def start(self, *words):
        return self.landdesk.json("start", *words, "--wait")

    def carry_on(self):
        """Runs whatever is queued, as a bot would, by waiting for one more task behind it."""
        names = ",".join(task["task"] for task in self.landdesk.json("queue")["tasks"])
        self.start("nothing more", "--after", names, "--project", "shop", "--agent", "idle")

    def task(self, name):
        return self.landdesk.json("log", name)

    @property
    def prompts(self):
        return (self.folder / "prompts").read_text().split("\f")[:-1]


@pytest.fixture
def office(landdesk, repo, tmp_path):
    return Office(landdesk, repo, tmp_path)
