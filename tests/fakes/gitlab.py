"""One project on a GitLab server, with only the fields that Landdesk reads."""

import re

from tests.fakes.gitlab_ci import Pipelines
from tests.forges.hosting import TEAM, FakeForge
from tests.forges.loopback import Answer

_USERS = (*TEAM, "sam", "guest", "lint[bot]")
_LEVELS = {**dict.fromkeys((*TEAM, "lint[bot]"), 30), "guest": 10}


def _user(name):
    return {"id": _USERS.index(name), "username": name}


class FakeGitLab(FakeForge):
    kind, ref = "gitlab", "refs/merge-requests/{}/head"
    token_env, token = "GITLAB_SELF_HOSTED_TOKEN", "gitlab-test-token"

    def __init__(self, folder):
        super().__init__(folder)
        self.pipelines = Pipelines(self)

    def set_ci(self, commit, name, state, log=""):
        """`state` is passed, red, running, skipped or cancelled. Setting it again is a retry."""
        with self._lock:
            pipeline = next(iter(self.pipelines.at(commit)), None) or self.pipelines.start(commit)
            self.pipelines.run_job(pipeline, name, state, log)

    def rate_limit(self):
        return Answer(b"Retry later\n", 429, {"Retry-After": self.limited})

    def routes(self):
        routes = self.pipelines.routes() | {
            "GET ": lambda _: {"id": 1},
            "GET /merge_requests": self._list,
            "POST /merge_requests": self._create,
            "GET /merge_requests/{pull}": lambda _, pull: (
                self._pull(pull)
                | {"head_pipeline": self.pipelines.heads.get(pull.number)}
                | {"diff_refs": {"base_sha": pull.began_at}}
            ),
            "PUT /merge_requests/{pull}": self._edit,
            "GET /merge_requests/{pull}/approvals": self._approvals,
            "GET /merge_requests/{pull}/reviewers": self._reviewers,
            "GET /merge_requests/{pull}/discussions": self._discussions,
            "GET /repository/commits/{sha}/merge_requests": self._at_commit,
            "GET /members/all/{id}": self._member,
        }
        project = " /api/v4/projects/(?:ana%2Fshop|1)"
        ours = {route.replace(" ", project): handle for route, handle in routes.items()}
        return ours | {"GET /api/v4/users/{id}": lambda _, id: {"bot": "[bot]" in _USERS[int(id)]}}

    def _verdicts(self, pull):
        given = (said for said in pull.said if said.verdict not in ("", "pending"))
        return {said.author: said.verdict for said in given}

    def _pull(self, pull):
        return {
            "iid": pull.number,
            "state": "opened" if pull.state == "open" else pull.state,
            "title": pull.title,
            "description": pull.body or None,
            "web_url": f"{self.url}/ana/shop/-/merge_requests/{pull.number}",
            "author": _user(pull.author),
            "sha": pull.head,
            "merged_at": pull.updated_at if pull.merged_as else None,
            "merge_commit_sha": pull.merged_as if pull.style in ("merge", "rebase") else None,
            "squash_commit_sha": pull.merged_as if pull.style == "squash" else None,
            "source_branch": pull.branch,
            "target_branch": pull.base,
            "source_project_id": 2 if pull.fork else 1,
            "target_project_id": 1,
            "draft": pull.draft,
            "updated_at": pull.updated_at,
            "reviewers": [_user(name) for name in self._reviewing(pull)],
        }

    def _reviewing(self, pull):
        return sorted({*pull.asked, *(name for name in self._verdicts(pull) if name in TEAM)})

    def _list(self, request):
        pulls = [
            self._pull(pull)
            for pull in self.hosted.values()
            if pull.state == request.query["state"].replace("opened", "open")
            and request.query.get("source_branch") in (None, pull.branch)
            and request.query.get("target_branch") in (None, pull.base)
        ]
        return self.page(request, pulls if request.query.get("sort") == "asc" else pulls[::-1])

    def _create(self, request):
        keys = ("source_branch", "target_branch", "title", "description")
        branch, base, title, body = (request.body[key] for key in keys)
        if self.open_from(branch):
            text = "Another open merge request already exists for this source branch"
            return Answer({"message": [text]}, 409)
        if not self.has(f"refs/heads/{branch}"):
            return Answer({"message": {"source_branch": ["does not exist"]}}, 400)
        return Answer(
            self._edit(request, self.add_pull(branch, base, title, body, "landdesk")), 201
        )

    def _edit(self, request, pull):
        pull.body, pull.updated_at = request.body["description"].replace("\r", ""), self.now()
        if re.search(r"^/close$", pull.body, re.MULTILINE):
            self.close(pull.number)
        return self._pull(pull)

    def _approvals(self, _, pull):
        approving = [
            n for n, word in self._verdicts(pull).items() if word == "approve" and n in TEAM
        ]
        left = max(0, self.approvals_needed - len(approving))
        # The free edition has no approvals_left.
        paid = {"approvals_left": left} if self.approvals_needed else {}
        return {"approved_by": [{"user": _user(name)} for name in approving]} | paid

    def _reviewers(self, request, pull):
        states = {"approve": "approved", "changes": "requested_changes"}
        reviewers = [
            {"user": _user(name), "state": states.get(self._verdicts(pull).get(name), "unreviewed")}
            for name in self._reviewing(pull)
        ]
        return self.page(request, reviewers)

    def _discussions(self, request, pull):
        notes = [
            {"id": said.id, "author": _user(said.author), "created_at": said.at}
            | {"body": said.text or "approved this merge request", "system": not said.text}
            | {"resolved": said.resolved}
            | ({"position": {"new_path": said.path, "new_line": said.line}} if said.path else {})
            for said in pull.said
            if said.verdict != "pending"
        ]
        return self.page(request, [{"notes": [note]} for note in notes])

    def _at_commit(self, request, sha):
        if not self.has(sha):
            return Answer({"message": "404 Commit Not Found"}, 404)
        return [self._pull(pull) for pull in self.hosted.values() if pull.head == sha]

    def _member(self, _, id):
        level = _LEVELS.get(_USERS[int(id)])
        return {"access_level": level} if level else Answer({"message": "404 Not found"}, 404)
