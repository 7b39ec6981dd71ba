import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from bot.config.settings import Project
from bot.git.repository import Repository
from bot.runner.clone import PrivateClone
from bot.runner.room import Room
from bot.runner.runner import CannotStart, Runner
from bot.runner.sandbox import Sandbox
from tests.runner.needs import lacking, needs


@pytest.fixture
def state(tmp_path):
    (tmp_path / "state").mkdir()
    return tmp_path / "state"


@pytest.fixture
def runner(request, state):
    """Bubblewrap, unless the test is marked with `under`."""
    kind = getattr(request, "param", "bwrap")
    if kind == "off":
        return Runner("off", state)
    if kind == "srt":
        return Runner(Sandbox("sandbox-runtime", needs("srt")), state)
    needs("bwrap")
    runner = Runner("auto", state)
    try:
        runner.containment()
    except CannotStart as error:
        lacking(str(error))
    return runner


@pytest.fixture
def room(state):
    (state / "one/work").mkdir(parents=True)
    return Room(state / "one/work", state / "one/home")


@pytest.fixture
def workspace(runner, repo, state):
    """Each call makes a new object, as a restart would."""

    def make(kind=PrivateClone, task="fix", source=repo, **settings):
        project = Project(str(source.path), "shop", **settings)
        return kind(runner, Repository(source.path), project, state / "tasks" / task, task)

    return make


@pytest.fixture
def act(runner):
    """Plays the agent with a shell script, which must succeed."""

    async def run(room, script):
        done = await runner.shell(script, room, 30)
        assert done.status == 0, done.output
        return done.output.strip()

    return run


class Site(ThreadingHTTPServer):
    """Answers everything, also as a proxy, and remembers what it was asked."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Visit)
        self.address = f"127.0.0.1:{self.server_port}"
        self.asked = []


class _Visit(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append((self.path, self.headers["Proxy-Authorization"]))
        self.send_response(200)
        self.end_headers()
        if self.command == "CONNECT":
            self.close_connection = False
        else:
            self.wfile.write(b"welcome")

    do_CONNECT = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def site():
    sites = []

    def start():
        sites.append(Site())
        threading.Thread(target=sites[-1].serve_forever, args=(0.01,), daemon=True).start()
        return sites[-1]

    yield start
    for one in sites:
        one.shutdown()
        one.server_close()
