"""The fake GitLab's pipelines."""

from tests.forges.loopback import Answer

_STATUSES = {"passed": "success", "red": "failed", "cancelled": "canceled"}


def _section(name, *lines):
    start, end = (f"section_{edge}:1780000000:{name}\r\x1b[0K" for edge in ("start", "end"))
    return start + "".join(f"{line}\n" for line in lines) + end


class Pipelines:
    def __init__(self, forge):
        self._forge = forge
        self.all, self.traces = [], {}
        self.heads = {}
        """Each merge request's head pipeline."""
        self._parts = {"jobs": {}, "bridges": {}, "statuses": {}}

    def at(self, commit):
        return [
            run for run in self.all if run["sha"] == commit and run["source"] != "parent_pipeline"
        ]

    def start(self, commit, ref="main", source="push", status="running"):
        number = next(self._forge.ids)
        self.all.append(
            {"id": number, "project_id": 1, "sha": commit, "ref": ref, "source": source}
            | {"status": status, "updated_at": self._forge.now()}
            | {"web_url": f"{self._forge.url}/ana/shop/-/pipelines/{number}"}
        )
        return self.all[-1]

    def run_job(self, pipeline, name, state, log="", **more):
        number = self.add("jobs", pipeline, name, state, **more)
        sections = (
            _section("prepare_executor", "Preparing the docker executor"),
            _section("step_script", f"\x1b[32;1m$ Run {name}\x1b[0;m", *log.splitlines()),
            _section("after_script", "$ docker compose down", "Cleaning up containers"),
            "\x1b[31;1mERROR: Job failed: exit code 1\n",
        )
        self.traces[number] = "".join(sections).encode()

    def start_child(self, parent, name, allow_failure=False):
        """Its bridge passes once it has started."""
        child = self.start(parent["sha"], parent["ref"], "parent_pipeline")
        more = {"allow_failure": allow_failure, "downstream_pipeline": child}
        self.add("bridges", parent, name, "passed", **more)
        return child

    def add(self, kind, pipeline, name, state, **more):
        number = next(self._forge.ids)
        self._parts[kind][pipeline["id"], name] = {
            "id": number,
            "pipeline_id": pipeline["id"],
            "name": name,
            "status": _STATUSES.get(state, state),
            "allow_failure": False,
            "web_url": f"{self._forge.url}/ana/shop/-/jobs/{number}",
        } | more
        parts = [part for kind in self._parts for part in self._of(kind, pipeline["id"])]
        statuses = {"success" if part["allow_failure"] else part["status"] for part in parts}
        order = ("running", "failed", "manual", "canceled", "success", "skipped")
        pipeline["status"] = next(status for status in order if status in statuses)
        pipeline["updated_at"] = self._forge.now()
        return number

    def routes(self):
        page = self._forge.page
        return {
            "GET /pipelines": lambda request: page(request, self.at(request.query["sha"])[::-1]),
            "GET /pipelines/{id}/{kind}": lambda request, id, kind: page(
                request, self._of(kind, id)
            ),
            "GET /jobs/{id}/trace": lambda _, id: self.traces.get(int(id), Answer(status=404)),
            "GET /repository/commits/{sha}": lambda _, sha: {
                "parent_ids": self._forge.git("rev-parse", f"{sha}^@").split()
            },
            "GET /repository/commits/{sha}/statuses": lambda _, sha: [
                part
                for run in self.at(sha)
                for kind in self._parts
                for part in self._of(kind, run["id"])
            ],
        }

    def _of(self, kind, id):
        return [part for part in self._parts[kind].values() if part["pipeline_id"] == int(id)]
