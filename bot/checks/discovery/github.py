"""Checks in GitHub Actions workflows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from posixpath import basename
from typing import Any

from bot.checks.check import Step
from bot.checks.discovery import actions, matrix
from bot.checks.discovery.documents import many, table, text, texts
from bot.checks.discovery.expressions import Complete, Contexts, filled, holds, structured
from bot.checks.discovery.files import joined
from bot.checks.discovery.jobs import VERSION, Job
from bot.checks.discovery.listing import Listing
from bot.checks.discovery.meaning import Kind, is_exam, is_shipping, kind_named
from bot.checks.discovery.reader import Reader

FOLDER = ".github/workflows"
DEEPEST_CALL = 4

_FOR_REVIEW = ("pull_request", "pull_request_target", "merge_group")
# By a person, open, not a draft and without labels.
_ORDINARY_PULL_REQUEST = {
    "ref": "refs/pull/0/merge",
    "ref_type": "branch",
    "actor": "someone",
    "event": {
        "label": "",
        "pull_request": {
            "labels": "",
            "draft": False,
            "merged": False,
            "user": {"login": "someone"},
        },
    },
}


@dataclass(frozen=True)
class _Workflow:
    path: str
    event: str
    filters: tuple[tuple[str, ...], ...]
    inputs: dict[str, Any]
    elsewhere: str = ""
    callers: tuple[str, ...] = ()


class GitHub:
    def __init__(self, reader: Reader, listing: Listing) -> None:
        self._reader, self._files, self._listing = reader, reader.files, listing

    def read(self, after_landing: bool) -> None:
        """Workflows that run on a change or, with `after_landing`, only on named branches."""
        self._listing.files.add(FOLDER + "/")
        for path in self._files.inside(FOLDER):
            if path.endswith((".yml", ".yaml")):
                for event, settings in _triggers(self._files.yaml(path), after_landing):
                    self._workflow(_Workflow(path, event, _filters(settings), Complete()))
                    break

    def _workflow(self, workflow: _Workflow) -> None:
        document = self._files.yaml(workflow.path)
        github: dict[str, Any] = {"event_name": workflow.event, "workspace": "$GITHUB_WORKSPACE"}
        if workflow.event in _FOR_REVIEW:
            github |= _ORDINARY_PULL_REQUEST
        runner = {"os": matrix.THIS_SYSTEM, "temp": "$RUNNER_TEMP", "debug": ""}
        contexts: dict[str, Any] = {
            "github": github,
            "runner": runner,
            "inputs": workflow.inputs,
            "env": {},
            "matrix": Complete(),
        }
        contexts["env"] = _values(document.get("env"), contexts)
        for name, job in table(document, "jobs").items():
            seen: set[str] = set()
            for elsewhere, run in self._runs(name, table(job), contexts):
                here = replace(workflow, elsewhere=workflow.elsewhere or elsewhere)
                self._job(here, name, table(job), run, seen)

    def _runs(
        self, name: str, job: dict[str, Any], contexts: Contexts
    ) -> list[tuple[str, Contexts]]:
        """Those for this machine; failing that, one of the others and why it is not."""
        found: list[tuple[str, Contexts]] = []
        for values in matrix.runs(table(job, "strategy").get("matrix"), contexts):
            self._files.spend(1 + len(str(job)) // 5000)
            run = {**contexts, "matrix": values}
            labels = structured(job.get("runs-on"), run)
            system = matrix.system_of(filled(" ".join(texts(labels)), run))
            if holds(text(job.get("if")), run) is False:
                found.append(("CI does not run it on a change under review.", run))
            elif "environment" in job and not is_exam(name):
                found.append(("It is a deployment.", run))
            else:
                # A Mac stands in for Linux, where most projects run their only job.
                fits = system in (matrix.THIS_SYSTEM, "Linux")
                found.append(("" if fits else f"It runs on {system}.", run))
        return [run for run in found if not run[0]] or found[:1]

    def _job(
        self, workflow: _Workflow, name: str, written: dict[str, Any], run: Contexts, seen: set[str]
    ) -> None:
        uses = text(written.get("uses"))
        called = self._files.first("", uses) if uses.startswith("./") else ""
        if called and len(workflow.callers) < DEEPEST_CALL:
            declared = table(self._files.yaml(called), "on", "workflow_call")
            inputs = _inputs(declared, written, run)
            if (variant := VERSION.sub("", str(inputs))) not in seen:
                seen.add(variant)
                callers = (*workflow.callers, name)
                self._workflow(replace(workflow, path=called, inputs=inputs, callers=callers))
            return
        name = "/".join([*workflow.callers, name])
        env = run["env"] | _values(written.get("env"), run)
        optional = holds(text(written.get("continue-on-error")) or "false", run)
        job = Job(
            self._reader, self._listing, name, workflow.path, workflow.filters, env=env, seen=seen
        )
        job.required = not optional and not is_shipping(name)
        job.elsewhere, job.service = workflow.elsewhere, ", ".join(table(written, "services"))
        if uses:
            why = "It calls a workflow that is not in this repository."
            if kind_named(basename(actions.name_of(uses))) >= Kind.LINT:
                job.cannot_run(basename(actions.name_of(uses)), uses, why)
            job.skip(uses, why)
        document = self._files.yaml(workflow.path)
        defaults = table(document, "defaults", "run") | table(written, "defaults", "run")
        for step, contexts in self._steps(written, {**run, "env": env}, 0):
            _take(job, defaults | step if "run" in step else step, contexts)
        job.finish()

    def _steps(
        self, owner: dict[str, Any], contexts: Contexts, depth: int
    ) -> Iterator[tuple[dict[str, Any], Contexts]]:
        """The steps that may run, with those of the repository's own actions in their place."""
        for step in map(table, many(owner.get("steps"))):
            self._files.spend(1 + len(str(step)) // 1000 + len(contexts["env"]) // 50)
            inner = {**contexts, "env": contexts["env"] | _values(step.get("env"), contexts)}
            if holds(text(step.get("if")), inner) is False:
                continue
            uses = text(step.get("uses"))
            path = uses.startswith("./") and self._files.first(uses, "action.yml", "action.yaml")
            action = self._files.yaml(path) if path else {}
            if "steps" in table(action, "runs") and depth < DEEPEST_CALL:
                self._listing.files.add(joined("", uses) + "/" if joined("", uses) else str(path))
                inner["inputs"] = _inputs(action, step, inner)
                inner["github"] = inner["github"] | {"action_path": f"$GITHUB_WORKSPACE/{uses}"}
                yield from self._steps(action["runs"], inner, depth + 1)
            else:
                yield step, inner


def _take(job: Job, step: dict[str, Any], contexts: Contexts) -> None:
    uses, inputs = text(step.get("uses")), _values(step.get("with"), contexts)
    own = inputs | _values(step, contexts)
    title, shell = filled(text(step.get("name")), contexts), own.get("shell", "bash")
    required = not holds(text(step.get("continue-on-error")) or "false", contexts)
    command = actions.command_for(uses, inputs) if uses else own.get("run", "")
    env = {name: value for name, value in contexts["env"].items() if job.env.get(name) != value}
    if command and not shell.startswith(("python", "node", "perl")):
        job.run(Step(command, own.get("working-directory", ""), env), title, required)
    elif command:
        job.skip(command, f"It is a {shell.split()[0]} script, which is not recognised as a check.")
    elif actions.name_of(uses) == "actions/download-artifact":
        job.blocked = job.blocked or "It needs an artifact from another job."
    elif actions.starts_service(uses):
        job.service = job.service or actions.name_of(uses)
    elif uses and not actions.only_sets_up(uses):
        job.skip(uses, f"The action {actions.name_of(uses)} is not recognised as a check.")


def _triggers(document: dict[str, Any], after_landing: bool) -> Iterator[tuple[str, Any]]:
    events = table(document, "on") or dict.fromkeys(texts(document.get("on")))
    reviews = [event for event in _FOR_REVIEW if event in events and _on_commits(events[event])]
    push = table(events, "push")
    if not after_landing:
        yield from ((event, events[event]) for event in reviews)
    if "push" in events and not reviews and ("tags" not in push or "branches" in push):
        named_only = "branches" in push and not {"*", "**"} & set(texts(push["branches"]))
        if named_only == after_landing:
            yield "push", push


def _on_commits(settings: Any) -> bool:
    types = set(texts(table(settings).get("types")))
    return not types or bool(types & {"opened", "synchronize", "checks_requested"})


def _filters(settings: Any) -> tuple[tuple[str, ...], ...]:
    if paths := texts(table(settings).get("paths")):
        return (tuple(paths),)
    ignored = texts(table(settings).get("paths-ignore"))
    flipped = (p[1:] if p.startswith("!") else "!" + p for p in ignored)
    return (("**", *flipped),) if ignored else ()


def _values(written: Any, contexts: Contexts) -> dict[str, str]:
    return {k: filled(v, contexts) for k, v in table(written).items() if isinstance(v, str)}


def _inputs(callee: dict[str, Any], caller: dict[str, Any], contexts: Contexts) -> Complete:
    defaults = {name: table(i).get("default", "") for name, i in table(callee, "inputs").items()}
    return Complete(_values(defaults | table(caller, "with"), contexts))
