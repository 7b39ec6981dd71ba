"""Workflows, built by saying only what a test is about."""

import json

PATH = ".github/workflows/ci.yml"


def job(*steps, **settings):
    """A step that is a string is a script. `runs_on` stands for `runs-on`."""
    spelled = {key.replace("_", "-"): value for key, value in settings.items()}
    steps = [{"run": step} if isinstance(step, str) else step for step in steps]
    return {"runs-on": "ubuntu-latest", "steps": steps} | spelled


def workflow(on="pull_request", **jobs):
    return {PATH: json.dumps({"on": on, "jobs": jobs})}


def package(**scripts):
    return {"package.json": json.dumps({"scripts": scripts})}


def running(plan):
    return [check.command for check in plan.checks if check.runs_here]


def holding(plan):
    """Why each required check cannot run."""
    return [check.reason for check in plan.checks if check.required and not check.runs_here]


def installs(check):
    return [step.command for step in check.installs]
