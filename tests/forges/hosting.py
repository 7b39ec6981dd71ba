"""What the fakes of GitHub and GitLab share: a bare repository, and what people did there.

Ana owns the project, Rui collaborates on it, Sam is a stranger, and the token is Landdesk's.
"""

import hashlib
import itertools
import json
import re
import subprocess
import threading
from dataclasses import dataclass, field
from datetime import UTC, datetime
from urllib.parse import unquote, urlencode

from tests.forges.loopback import Answer, Loopback

TEAM = ("ana", "rui", "landdesk")


@dataclass
class Said:
    id: int
    at: str
    author: str
    text: str
    verdict: str = ""
    """Empty for a comment. Else approve, changes, dismissed or pending."""
    path: str = ""
    line: int = 0
    resolved: bool = False


@dataclass
class HostedPull:
    number: int
    branch: str
    base: str
    title: str
    body: str
    author: str
    head: str
    updated_at: str
    draft: bool = False
    fork: bool = False
    state: str = "open"
    merged_as: str = ""
    began_at: str = ""
    style: str = ""
    asked: list = field(default_factory=list)
    said: list = field(default_factory=list)


class FakeForge(Loopback):
    """The repository starts empty. A subclass gives kind, token, routes and set_ci."""

    page_size = 100

    def __init__(self, folder):
        super().__init__(self._answer)
        self.bare = folder / self.kind / "ana" / "shop.git"
        self.bare.mkdir(parents=True)
        self.git("init", "-q", "--bare", "-b", "main", "--template=")
        self.clone_url = self.push_url = str(self.bare)
        self.settings = {"kind": self.kind, "url": self.url}
        self.env = {self.token_env: self.token}
        self.down = False
        self.limited = 0
        """The seconds that every request is told to wait."""
        self.forbidden = ""
        """A pattern for the paths that the token may not read."""
        self.approvals_needed = 0
        self.hosted, self.ids, self._lock = {}, itertools.count(1000), threading.RLock()

    def git(self, *args, stdin=""):
        who = ["-c", "user.name=Ana", "-c", "user.email=ana@example.com"]
        command = ["git", "-C", self.bare, *who, *args]
        return subprocess.check_output(command, input=stdin, text=True).strip()

    def has(self, commit):
        return "missing" not in self.git("cat-file", "--batch-check", stdin=commit)

    def now(self):
        return f"{datetime.fromtimestamp(1_780_000_000 + next(self.ids), UTC):%FT%TZ}"

    def open_pull(self, branch, draft=False):
        return self.add_pull(branch, "main", f"Change {branch}", "", "ana", draft=draft).number

    def open_fork_pull(self, branch, files):
        changes = "".join(
            f"M 644 inline {name}\ndata {len(text.encode())}\n{text}\n"
            for name, text in files.items()
        )
        with self._lock:
            ref = self.ref.format(len(self.hosted) + 1)
            start = f"commit {ref}\ncommitter Sam <sam@example.com> now\ndata 6\nChange\n"
            stream = f"{start}from refs/heads/main^0\n{changes}"
            self.git("fast-import", "--quiet", "--date-format=now", stdin=stream)
            return self.add_pull(branch, "main", f"Change {branch}", "", "sam", fork=True).number

    def add_pull(self, branch, base, title, body, author, **flags):
        with self._lock:
            number = len(self.hosted) + 1
            pull = HostedPull(number, branch, base, title, body, author, "", self.now(), **flags)
            self.hosted[number] = pull
            self._follow_branches()
            return pull

    def review(self, number, verdict, text, collaborator=True):
        self.say(number, "rui" if collaborator else "sam", text, verdict=verdict)

    def comment(self, number, text, collaborator=True):
        self.say(number, "rui" if collaborator else "sam", text)

    def comment_on_line(self, number, text, path, line):
        return self.say(number, "rui", text, path=path, line=line)

    def say(self, number, author, text, **details):
        with self._lock:
            pull = self.hosted[number]
            pull.updated_at = self.now()
            pull.said.append(Said(next(self.ids), pull.updated_at, author, text, **details))
            return pull.said[-1]

    def ask_review(self, number):
        self.hosted[number].asked, self.hosted[number].updated_at = ["rui"], self.now()

    def require_approvals(self, count):
        self.approvals_needed = count

    def squash_merge(self, number):
        self.merge(number, "squash")

    def merge(self, number, style):
        """`style` is merge, squash, rebase or fast-forward-only."""
        with self._lock:
            self._follow_branches()
            pull = self.hosted[number]
            pull.began_at, tip = self.git("merge-base", pull.base, pull.head), pull.base
            own = self.git("rev-list", "--reverse", f"{tip}..{pull.head}").split()
            for commit in own if style == "rebase" else [pull.head]:
                tree = self.git("merge-tree", "--write-tree", pull.base, commit)
                parents = ["-p", tip, *["-p", commit] * (style == "merge")]
                tip = self.git("commit-tree", tree, *parents, "-m", pull.title)
            pull.merged_as = pull.head if style == "fast-forward-only" else tip
            self.git("update-ref", f"refs/heads/{pull.base}", pull.merged_as)
            pull.state, pull.style, pull.updated_at = "merged", style, self.now()

    def close(self, number):
        self.hosted[number].state, self.hosted[number].updated_at = "closed", self.now()

    def pulls(self):
        """All of them, oldest first."""
        keys = ("number", "state", "branch", "base", "title", "body")
        return [{key: getattr(pull, key) for key in keys} for pull in self.hosted.values()]

    def open_from(self, branch):
        ours = (pull for pull in self.hosted.values() if pull.state == "open" and not pull.fork)
        return next((pull for pull in ours if pull.branch == branch), None)

    def page(self, request, items, wrap=lambda items: items):
        size = min(int(request.query.get("per_page", 20)), self.page_size)
        number, headers = int(request.query.get("page", 1)), {}
        if number * size < len(items):
            query = urlencode(request.query | {"page": number + 1})
            headers["Link"] = f'<{self.url}{request.path}?{query}>; rel="next"'
        return Answer(wrap(items[(number - 1) * size : number * size]), headers=headers)

    def _follow_branches(self):
        if not self.hosted:
            return
        listed = self.git("for-each-ref", "--format=%(refname) %(objectname)")
        refs = dict(map(str.split, listed.splitlines()))
        for pull in (pull for pull in self.hosted.values() if pull.state == "open"):
            ref = self.ref.format(pull.number)
            head = refs.get(ref if pull.fork else f"refs/heads/{pull.branch}") or refs[ref]
            if head != refs.get(ref):
                self.git("update-ref", ref, head)
            if head != pull.head:
                pull.head, pull.updated_at = head, self.now()

    def _answer(self, request):
        if self.down:
            return Answer(b"<h1>Service Unavailable</h1>", 503)
        if self.limited:
            return self.rate_limit()
        if request.headers.get("Authorization") != f"Bearer {self.token}":
            return Answer({"message": "Bad credentials"}, 401)
        if self.forbidden and re.search(self.forbidden, request.path):
            return Answer({"message": "Resource not accessible by personal access token"}, 403)
        with self._lock:
            self._follow_branches()
            answer = self._routed(request)
        if request.method == "GET" and answer.status == 200 and not isinstance(answer.body, bytes):
            tag = f'W/"{hashlib.sha256(json.dumps(answer.body).encode()).hexdigest()}"'
            if request.headers.get("If-None-Match") == tag:
                # A 304 need not repeat the link. Below the size asked for, nothing else would tell.
                return Answer(status=304, headers=answer.headers if self.page_size < 100 else {})
            answer.headers["ETag"] = tag
        return answer

    def _routed(self, request):
        for route, handle in self.routes().items():
            pattern = re.sub(r"\{\w+\}", "([^/]+)", route)
            if match := re.fullmatch(pattern, f"{request.method} {request.path}"):
                names = [unquote(name) for name in match.groups()]
                if "{pull}" in route and int(names[0]) not in self.hosted:
                    break
                answer = handle(
                    request, *([self.hosted[int(names[0])]] if "{pull}" in route else names)
                )
                return answer if isinstance(answer, Answer) else Answer(answer)
        return Answer({"message": "Not Found"}, 404)
