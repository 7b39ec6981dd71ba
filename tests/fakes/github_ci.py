"""The fake GitHub's workflows, check runs and commit statuses."""

from tests.forges.loopback import Answer

_CONCLUSIONS = {"passed": "success", "red": "failure", "running": None}
_AT = "2026-06-01T10:00"


def _state(state):
    conclusion = _CONCLUSIONS.get(state, state)
    return {"status": "completed" if conclusion else "in_progress", "conclusion": conclusion}


class Checks:
    def __init__(self, forge):
        self._forge = forge
        self.workflows, self.runs, self.statuses = [], [], []
        self.logs, self.steps, self.annotations = {}, {}, {}
        """By a check run's id. A log may be an Answer."""

    def start_workflow(self, commit, workflow=1, event="push", state="running"):
        number = next(self._forge.ids)
        self.workflows.append(
            {"id": number, "name": f"Workflow {workflow}", "head_sha": commit, "event": event}
            | {"path": ".github/workflows/ci.yml"}
            | {"workflow_id": workflow, "check_suite_id": number + 1, **_state(state)}
            | {"html_url": f"{self._forge.url}/ana/shop/actions/runs/{number}"}
        )
        return self.workflows[-1]

    def run_job(self, commit, name, state, log="", workflow=None):
        earlier = (run for run in self.workflows if run["head_sha"] == commit)
        workflow = workflow or next(earlier, None) or self.start_workflow(commit)
        suite = workflow["check_suite_id"]
        number = self.add_run(commit, name, state, "github-actions", suite)
        ends = [run["conclusion"] for run in self._latest() if run["check_suite"]["id"] == suite]
        order = (None, "failure", "cancelled", "success")
        workflow |= _state(next((end for end in order if end in ends), ends[0]))
        lines = [
            (0, "Current runner version: '2.330.0'"),
            (1, f"##[group]Run {name}"),
            (1, "##[endgroup]"),
            *((2, line) for line in log.splitlines()),
            (3, "##[error]Process completed with exit code 1."),
            (3, "Post job cleanup."),
            (4, "Cleaning up orphan processes"),
        ]
        text = "".join(f"{_AT}:0{second}.1234567Z {line}\n" for second, line in lines)
        self.logs[number] = text.encode("utf-8-sig")
        self.steps[number] = [
            {"name": "Set up job", **_state("passed"), "completed_at": f"{_AT}:01Z"},
            {"name": f"Run {name}", **_state(state), "completed_at": f"{_AT}:03Z"},
        ]
        return number

    def add_run(self, commit, name, state, app, suite=1, **output):
        number = next(self._forge.ids)
        self.runs.append(
            {"id": number, "name": name, "head_sha": commit, **_state(state)}
            | {"app": {"slug": app}, "check_suite": {"id": suite}}
            | {"html_url": f"{self._forge.url}/ana/shop/runs/{number}"}
            | {"output": {"title": None, "summary": None, "text": None} | output}
        )
        return number

    def add_status(self, commit, name, state, description=None):
        status = {"context": name, "state": state, "description": description, "target_url": None}
        self.statuses.append((commit, status))

    def routes(self):
        return {
            "GET /commits/{sha}": lambda _, sha: self._unknown(sha) or {"sha": sha},
            "GET /commits/{sha}/check-runs": self._check_runs,
            "GET /commits/{sha}/status": self._status,
            "GET /check-runs/{id}": lambda _, id: self._run(id),
            "GET /check-runs/{id}/annotations": lambda _, id: self.annotations.get(int(id), []),
            "GET /actions/runs": self._workflows,
            "GET /actions/runs/{id}/jobs": self._jobs,
            "GET /actions/jobs/{id}": lambda _, id: self._job(self._run(id)),
            "GET /actions/jobs/{id}/logs": self._log,
            "GET /stored/{id}": lambda _, id: self.logs[int(id)],
        }

    def _unknown(self, sha):
        if self._forge.has(sha):
            return None
        return Answer({"message": f"No commit found for SHA: {sha}"}, 422)

    def _latest(self):
        return list({(run["check_suite"]["id"], run["name"]): run for run in self.runs}.values())

    def _run(self, id):
        return next(run for run in self.runs if run["id"] == int(id))

    def _listed(self, request, key, items, **more):
        def wrap(page):
            return {"total_count": len(items), key: page, **more}

        return self._forge.page(request, items, wrap)

    def _check_runs(self, request, sha):
        runs = [run for run in reversed(self._latest()) if run["head_sha"] == sha]
        return self._unknown(sha) or self._listed(request, "check_runs", runs)

    def _status(self, request, sha):
        latest = {status["context"]: status for commit, status in self.statuses if commit == sha}
        states = {status["state"] for status in latest.values()}
        state = "success" if states == {"success"} else "pending"
        state = "failure" if states & {"error", "failure"} else state
        return self._listed(request, "statuses", list(latest.values()), state=state)

    def _workflows(self, request):
        runs = [run for run in self.workflows if run["head_sha"] == request.query["head_sha"]]
        return self._listed(request, "workflow_runs", runs[::-1])

    def _jobs(self, request, id):
        jobs = [self._job(run) for run in self._latest() if run["check_suite"]["id"] == int(id) + 1]
        return self._listed(request, "jobs", jobs)

    def _job(self, run):
        kept = {key: run[key] for key in ("id", "name", "status", "conclusion", "html_url")}
        return kept | {"steps": self.steps[run["id"]]}

    def _log(self, request, id):
        if isinstance(log := self.logs[int(id)], Answer):
            return log
        stored = request.path.replace(f"/actions/jobs/{id}/logs", f"/stored/{id}")
        return Answer(status=302, headers={"Location": self._forge.url + stored})
