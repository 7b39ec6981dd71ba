"""One project on a GitHub Enterprise server, with only the fields that Landdesk reads.

with FakeGitHub(tmp_path) as hosted:
    repo.git("push", hosted.push_url, "main", "fix")
    hosted.open_pull("fix")
"""

import time

from tests.fakes.github_ci import Checks
from tests.forges.hosting import TEAM, FakeForge
from tests.forges.loopback import Answer

_REVIEW_STATES = {"approve": "APPROVED", "changes": "CHANGES_REQUESTED"}
_PROJECT = "/api/v3/repos/ana/shop"


class FakeGitHub(FakeForge):
    kind, ref = "github", "refs/pull/{}/head"
    token_env, token = "GH_ENTERPRISE_TOKEN", "github-test-token"

    def __init__(self, folder):
        super().__init__(folder)
        self.checks = Checks(self)
        self.associations = {"ana": "OWNER", "rui": "COLLABORATOR", "landdesk": "COLLABORATOR"}

    def set_ci(self, commit, name, state, log=""):
        """`state` is passed, red, running, skipped or cancelled. Setting it again is a re-run."""
        with self._lock:
            self.checks.run_job(commit, name, state, log)

    def rate_limit(self):
        headers = {"x-ratelimit-remaining": 0, "x-ratelimit-reset": int(time.time() + self.limited)}
        return Answer({"message": "API rate limit exceeded for user ID 1."}, 403, headers)

    def routes(self):
        routes = self.checks.routes() | {
            "GET ": lambda _: {"full_name": "ana/shop"},
            "GET /pulls": self._list,
            "POST /pulls": self._create,
            "GET /pulls/{pull}": lambda _, pull: self._pull(pull),
            "PATCH /pulls/{pull}": self._edit,
            "GET /pulls/{pull}/reviews": self._reviews,
            "GET /pulls/{pull}/comments": self._line_comments,
            "GET /issues/{pull}/comments": self._comments,
            "GET /collaborators/{login}/permission": lambda _, login: {
                "permission": "write" if login in TEAM else "read"
            },
        }
        ours = {route.replace(" ", f" {_PROJECT}"): handle for route, handle in routes.items()}
        return ours | {"POST /api/graphql": self._graphql}

    def _pull(self, pull):
        source = {"id": 2, "full_name": "sam/shop"} if pull.fork else {"id": 1}
        return {
            "number": pull.number,
            "state": "open" if pull.state == "open" else "closed",
            "merged_at": pull.updated_at if pull.state == "merged" else None,
            "title": pull.title,
            "body": pull.body or None,
            "html_url": f"{self.url}/ana/shop/pull/{pull.number}",
            "user": {"login": pull.author},
            "head": {"sha": pull.head, "ref": pull.branch, "repo": source},
            "merge_commit_sha": pull.merged_as or None,
            "base": {"ref": pull.base, "sha": pull.began_at, "repo": {"id": 1}},
            "draft": pull.draft,
            "updated_at": pull.updated_at,
            "requested_reviewers": [{"login": login} for login in pull.asked],
            "requested_teams": [],
        }

    def _list(self, request):
        pulls = [
            pull
            for pull in self.hosted.values()
            if (pull.state == "open") == (request.query.get("state", "open") == "open")
            and request.query.get("base") in (None, pull.base)
        ]
        if request.query.get("sort") == "updated":
            pulls.sort(key=lambda pull: pull.updated_at)
        if head := request.query.get("head"):
            pulls = [
                pull for pull in pulls if head == f"{'sam' if pull.fork else 'ana'}:{pull.branch}"
            ]
        if request.query.get("direction") != "asc":
            pulls.reverse()
        return self.page(request, [self._pull(pull) for pull in pulls])

    def _create(self, request):
        branch, base, title, body = (request.body[key] for key in ("head", "base", "title", "body"))
        same = self.open_from(branch)
        if same and same.base == base:
            error = {
                "code": "custom",
                "message": f"A pull request already exists for ana:{branch}.",
            }
        elif not self.has(f"refs/heads/{branch}"):
            error = {"code": "invalid", "field": "head"}
        else:
            return Answer(self._pull(self.add_pull(branch, base, title, body, "landdesk")), 201)
        return Answer({"message": "Validation Failed", "errors": [error]}, 422)

    def _edit(self, request, pull):
        pull.body, pull.updated_at = request.body["body"], self.now()
        return self._pull(pull)

    def _said(self, said):
        return {
            "id": said.id,
            "user": {"login": said.author, "type": "Bot" if "[bot]" in said.author else "User"},
            "author_association": self.associations.get(said.author, "NONE"),
            "body": said.text,
            "html_url": f"{self.url}/ana/shop/pull/1#{said.id}",
        }

    def _reviews(self, request, pull):
        reviews = [
            self._said(said)
            | {"state": _REVIEW_STATES.get(said.verdict, said.verdict.upper())}
            | ({} if said.verdict == "pending" else {"submitted_at": said.at})
            for said in pull.said
            if said.verdict and not said.path
        ]
        return self.page(request, reviews)

    def _line_comments(self, request, pull):
        pending = next((said.id for said in pull.said if said.verdict == "pending"), None)
        comments = [
            self._said(said)
            | {"created_at": said.at, "path": said.path, "line": said.line}
            | {"pull_request_review_id": pending if said.verdict == "pending" else None}
            for said in pull.said
            if said.path
        ]
        return self.page(request, comments)

    def _comments(self, request, pull):
        plain = [said for said in pull.said if not (said.path or said.verdict)]
        return self.page(request, [self._said(said) | {"created_at": said.at} for said in plain])

    def _graphql(self, request):
        variables = request.body["variables"]
        pull = self.hosted[variables["number"]]
        if "reviewDecision" in request.body["query"]:
            latest = {s.author: s.verdict for s in pull.said if s.verdict and s.author in TEAM}
            enough = list(latest.values()).count("approve") >= self.approvals_needed
            decision = "APPROVED" if enough else "REVIEW_REQUIRED"
            if "changes" in latest.values():
                decision = "CHANGES_REQUESTED"
            found = {"reviewDecision": decision if self.approvals_needed else None}
        else:
            threads = [
                {"isResolved": s.resolved, "comments": {"nodes": [{"fullDatabaseId": str(s.id)}]}}
                for s in pull.said
                if s.path
            ]
            start = int(variables["after"] or 0)
            end = start + self.page_size
            more = {"hasNextPage": end < len(threads), "endCursor": str(end)}
            found = {"reviewThreads": {"nodes": threads[start:end], "pageInfo": more}}
        return {"data": {"repository": {"pullRequest": found}}}
