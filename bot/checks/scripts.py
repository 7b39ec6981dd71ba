"""The shell that surrounds a step: its folder, its variables and the tools installed for it."""

import re
import shlex
from collections.abc import Iterator

from bot.checks.check import Check, Plan, Step

# What a step appends to these files reaches later steps, as in GitHub Actions.
_SURROUNDINGS = """\
export CI=true GITHUB_WORKSPACE="$PWD" CI_PROJECT_DIR="$PWD" RUNNER_TEMP="$HOME/steps"
export GITHUB_ENV="$HOME/steps/env" GITHUB_PATH="$HOME/steps/path"
export GITHUB_OUTPUT=/dev/null GITHUB_STEP_SUMMARY=/dev/null RUNNER_OS=Linux
case $OSTYPE in darwin*) RUNNER_OS=macOS;; esac
export npm_config_prefix="$HOME/tools" GOBIN="$HOME/tools/bin" CARGO_INSTALL_ROOT="$HOME/tools"
export PIPX_BIN_DIR="$GOBIN" UV_TOOL_BIN_DIR="$GOBIN" PATH="$GOBIN:$PATH"
mkdir -p "$RUNNER_TEMP" "$GOBIN"; touch "$GITHUB_ENV" "$GITHUB_PATH"
if [ -d "$HOME/venv" ]; then export VIRTUAL_ENV="$HOME/venv" PATH="$HOME/venv/bin:$PATH"; fi
while IFS= read -r line; do export "$line" 2>/dev/null || true; done <"$GITHUB_ENV" >/dev/null
while IFS= read -r line; do PATH="$line:$PATH"; done <"$GITHUB_PATH"
"""
_PIP = re.compile(r"(?<!uv )\bpip[\d.]*\s+(-\S+\s+)*(install|sync)\b")
VARIABLE = re.compile(r"\$(\w+|\{\w+\})")


def script(step: Step, expand: bool = False) -> str:
    """With `expand`, `$NAME` in a value or the folder stands for that variable."""
    quoted = _expanding if expand else shlex.quote
    exports = (f"export {shlex.quote(name)}={quoted(value)}" for name, value in step.env.items())
    enter = f"cd -- {quoted(step.folder or '.')}"
    return "\n".join([_SURROUNDINGS, *exports, enter, step.prelude, step.command])


def installs(plan: Plan, check: Check) -> Iterator[tuple[str, str]]:
    """What comes before a check: how to call it when it fails, and its script."""
    discovered = check.source != "config"
    scripts = plan.setup, check.setup, check.command, *(step.command for step in check.installs)
    uses_pip = any(map(_PIP.search, scripts))
    if check.virtualenv or uses_pip:
        bare = check.virtualenv == "bare" and not (uses_pip or plan.setup)
        options = "--without-pip --system-site-packages" if bare else ""
        yield "Making a virtualenv", f'python3 -m venv {options} "$HOME/venv"'
    if plan.setup:
        yield "The project's set-up", script(Step(plan.setup))
    for step in check.installs:
        yield f"`{step.command}`", script(step, discovered)
    if check.setup:
        yield "Its set-up", script(Step(check.setup, env=check.env))


def _expanding(value: str) -> str:
    pieces = VARIABLE.split(value)
    return "".join(f'"${p}"' if n % 2 else shlex.quote(p) for n, p in enumerate(pieces))
