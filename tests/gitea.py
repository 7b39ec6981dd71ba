"""A real Gitea on loopback. `gitea.project()` is a new, empty project with a fake's methods.

Ana owns it, Rui collaborates on it, Sam is a stranger, and the token is Landdesk's.
"""

import base64
import itertools
import os
import pwd
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx
import pytest

from tests.runner.needs import lacking

_PASSWORD = "only-for-tests"
_STATES = {"passed": "success", "red": "failure", "running": "pending", "cancelled": "failure"}
_CONFIG = """\
RUN_USER = {user}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2$2$16
DISABLE_WEBHOOKS = true
[api]
MAX_RESPONSE_ITEMS = {page_size}
[oauth2]
ENABLED = false
[cron.update_checker]
ENABLED = false
[picture]
DISABLE_GRAVATAR = true
[log]
LEVEL = Error
"""


@pytest.fixture(scope="session")
def gitea():
    program = os.environ.get("LANDDESK_TEST_GITEA") or lacking("LANDDESK_TEST_GITEA is not set")
    with ExitStack() as cleanup:
        yield Gitea(Path(program).absolute(), cleanup)


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Gitea:
    def __init__(self, program, cleanup, page_size=2):
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="gitea-")))
        # Gitea does not run as root.
        user = pwd.getpwuid(os.getuid()) if os.getuid() else pwd.getpwnam("nobody")
        other = {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}
        env = {"PATH": f"{Path(shutil.which('git')).parent}:{os.defpath}", "HOME": str(folder)}
        options = {"cwd": folder, "env": env | {"USER": user.pw_name}, "stderr": subprocess.STDOUT}
        options |= {} if os.getuid() else other
        command = [program, "--work-path", folder, "--config", folder / "app.ini"]
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
            (folder / "app.ini").write_text(
                _CONFIG.format(user=user.pw_name, port=port, page_size=page_size)
            )
            for path in (folder, folder / "app.ini"):
                os.chown(path, user.pw_uid, -1)
            ana = f"--admin --username ana --email ana@example.com --password {_PASSWORD}"
            for step in ("migrate", f"admin user create {ana}"):
                done = subprocess.run([*command, *step.split()], stdout=subprocess.PIPE, **options)
                assert done.returncode == 0, done.stdout.decode()
        # Handed the socket itself, Gitea would take this for a restart and end its parent.
        server = subprocess.Popen([*command, "web", "--quiet"], **options)
        cleanup.callback(server.wait)
        cleanup.callback(server.kill)
        while not _listens(port):
            with suppress(subprocess.TimeoutExpired):
                pytest.fail(f"Gitea ended with status {server.wait(0.05)}")
        self.url, self._numbers = f"http://127.0.0.1:{port}", itertools.count(1)
        self.http = cleanup.enter_context(httpx.Client(timeout=60, trust_env=False))
        for name in ("rui", "sam", "landdesk"):
            person = {"username": name, "email": f"{name}@example.com", "password": _PASSWORD}
            self.ask("POST", "/admin/users", **person, must_change_password=False)
        scopes = ["write:repository", "read:issue"]
        made = self.ask("POST", "/users/landdesk/tokens", "landdesk", name="bot", scopes=scopes)
        self.token = made["sha1"]

    def ask(self, method, path, who="ana", **body):
        url = f"{self.url}/api/v1{path}"
        reply = self.http.request(method, url, json=body or None, auth=(who, _PASSWORD))
        assert reply.is_success, f"{method} {path}: {reply.status_code} {reply.text}"
        return reply.json() if reply.content else None

    def project(self):
        return GiteaProject(self, f"shop{next(self._numbers)}")


class GiteaProject:
    kind, token_env = "gitea", "GITEA_TOKEN"

    def __init__(self, server, name):
        self.server, self.name = server, name
        server.ask("POST", "/user/repos", name=name, default_branch="main")
        for person in ("rui", "landdesk"):
            self.ask("PUT", f"/collaborators/{person}", permission="write")
        self.clone_url = f"{server.url}/ana/{name}.git"
        """Anybody may fetch from it. A push needs a login, and push_url has Ana's."""
        self.push_url = self.clone_url.replace("//", f"//ana:{_PASSWORD}@")
        self.settings, self.env = {"kind": "gitea"}, {self.token_env: server.token}
        self._forked = False

    def ask(self, method, path, who="ana", **body):
        return self.server.ask(method, f"/repos/ana/{self.name}{path}", who, **body)

    def until(self, path, holds):
        """Gitea takes in pushes and looks for conflicts in the background."""
        deadline = time.monotonic() + 30
        while not holds(self.ask("GET", path)):
            assert time.monotonic() < deadline, f"Gitea never caught up on {self.name}{path}"

    def set_ci(self, commit, name, state, log=""):
        """A plain status, so the log is its description."""
        said = "Has been cancelled" if state == "cancelled" else log
        state = _STATES.get(state, state)
        self.ask("POST", f"/statuses/{commit}", context=name, state=state, description=said)

    def open_pull(self, branch, draft=False):
        self.until("", lambda project: not project["empty"])
        title = f"{'WIP: ' * draft}Change {branch}"
        return self.ask("POST", "/pulls", head=branch, base="main", title=title)["number"]

    def open_fork_pull(self, branch, files):
        if not self._forked:
            self.until("", lambda project: not project["empty"])
            self._forked = self.ask("POST", "/forks", "sam", name=self.name)
        changes = [
            {
                "operation": "upload",
                "path": path,
                "content": base64.b64encode(text.encode()).decode(),
            }
            for path, text in files.items()
        ]
        fork = f"/repos/sam/{self.name}"
        heads = self.server.ask("GET", f"{fork}/git/refs/heads", "sam")
        start = branch if any(head["ref"] == f"refs/heads/{branch}" for head in heads) else "main"
        ends = {"branch": start, "new_branch": branch}
        self.server.ask("POST", f"{fork}/contents", "sam", **ends, files=changes)
        pull = {"head": f"sam:{branch}", "base": "main", "title": f"Change {branch}"}
        return self.ask("POST", "/pulls", "sam", **pull)["number"]

    def review(self, number, verdict, text, collaborator=True):
        event = {"approve": "APPROVED", "changes": "REQUEST_CHANGES"}[verdict]
        who = "rui" if collaborator else "sam"
        return self.ask("POST", f"/pulls/{number}/reviews", who, event=event, body=text)["id"]

    def comment(self, number, text, collaborator=True):
        self.ask("POST", f"/issues/{number}/comments", "rui" if collaborator else "sam", body=text)

    def comment_on_line(self, number, text, path, line):
        comments = [{"path": path, "new_position": line, "body": text}]
        self.ask("POST", f"/pulls/{number}/reviews", "rui", event="COMMENT", comments=comments)

    def ask_review(self, number):
        self.ask("POST", f"/pulls/{number}/requested_reviewers", reviewers=["rui"])

    def require_approvals(self, count):
        rule = {"rule_name": "main", "required_approvals": count, "enable_push": True}
        self.ask("POST", "/branch_protections", **rule)

    def squash_merge(self, number):
        self.merge(number, "squash")

    def merge(self, number, style):
        def merged():
            try:
                self.ask("POST", f"/pulls/{number}/merge", Do=style)
            except AssertionError as refusal:
                # A base that has just moved sends a mergeable one back to be checked.
                assert "try again later" in str(refusal), refusal
                return False
            return True

        self.until(f"/pulls/{number}", lambda pull: pull["mergeable"] and merged())

    def close(self, number):
        self.ask("PATCH", f"/pulls/{number}", state="closed")

    def pulls(self):
        """All of them, oldest first."""
        pages = (
            self.ask("GET", f"/pulls?state=all&sort=oldest&page={n}") for n in itertools.count(1)
        )
        return [
            {key: pull[key] for key in ("number", "title", "body")}
            | {"state": "merged" if pull["merged"] else pull["state"]}
            | {"branch": pull["head"]["label"], "base": pull["base"]["ref"]}
            for page in itertools.takewhile(bool, pages)
            for pull in page
        ]
