"""The installs that CI leaves to its image or to set-up actions, and that scripts take as done."""

import re
import shlex
from collections.abc import Iterator, Sequence
from posixpath import dirname
from typing import Literal

from bot.checks.check import Step
from bot.checks.discovery.documents import table, text
from bot.checks.discovery.files import Files
from bot.checks.discovery.packages import MANAGERS

# These install what they run.
STANDALONE = {"uv", "uvx", "poetry", "pdm", "pipenv", "hatch", "pipx", "tox", "nox"}
STANDALONE |= {"pre-commit", "prek"}
_SOURCE_ONLY = {"ruff", "black", "isort", "flake8", "pyflakes", "pycodestyle", "codespell"}
_SOURCE_ONLY |= {"yamllint", "bandit", "zizmor", "typos", "build", "twine"}
_IMPORTING = {"pytest", "mypy", "pyright", "pylint", "coverage", "nose2"}
PYTHON = {"python", "pip", "unittest", "sphinx-build", "mkdocs"} | _SOURCE_ONLY | _IMPORTING
_NODE = {*MANAGERS, "npx", "node", "eslint", "prettier", "tsc", "jest", "vitest", "mocha"}
_LOCKS = {
    "pnpm-lock.yaml": "pnpm install --frozen-lockfile",
    "yarn.lock": "yarn install --frozen-lockfile",
    "bun.lock": "bun install --frozen-lockfile",
    "bun.lockb": "bun install --frozen-lockfile",
    "package-lock.json": "npm ci",
}
_FOR_TESTING = ("test", "tests", "testing", "dev", "lint", "typing")
_REQUIREMENTS = re.compile(r"((dev|tests?)[-_])?requirements([-_/](dev|tests?|testing))?\.txt")


def completed(
    files: Files, programs: frozenset[str], written: Sequence[Step], check: Step
) -> tuple[Step, ...]:
    """The written installs, between the tools that they need and what they leave out."""
    said, folder = "\n".join(step.command for step in written), check.folder
    added = []
    if programs & _NODE and not re.search(
        r"\b(npm|pnpm|yarn|bun)\b(?!.* (-g|--global)\b)|make", said
    ):
        added += _node_dependencies(files, folder)
    if programs & PYTHON and not programs & STANDALONE and not re.search(r"pip|make|\.sh", said):
        added += _python_dependencies(files, programs, folder)
    if "poetry" in programs and not re.search(r"poetry.* (install|sync)|make", said):
        added.append(Step("poetry install", folder))
    programs |= {step.command.split()[0] for step in added}
    tools = (Step(command) for command in _tools(files, programs, said, folder))
    fetches = (step for step in _fetches(files, programs, check) if step.command not in said)
    return (*tools, *written, *added, *fetches)


def virtualenv(programs: frozenset[str], steps: Sequence[Step]) -> Literal["", "bare", "pip"]:
    if any(re.match(r"uv (sync|venv)", step.command) for step in steps):
        return ""
    return "pip" if programs & {"pip", *STANDALONE} else "bare" if programs & PYTHON else ""


def package_manager(files: Files, folder: str) -> str:
    declared = _declared_manager(files, folder).partition("@")[0]
    lock = files.nearest(folder, *_LOCKS).rpartition("/")[2]
    return declared if declared in MANAGERS else _LOCKS.get(lock, "npm").split()[0]


def _declared_manager(files: Files, folder: str) -> str:
    manifests = files.nearest(folder, "package.json"), "package.json"
    return next(filter(None, (text(files.json(m).get("packageManager")) for m in manifests)), "")


def _tools(files: Files, programs: frozenset[str], said: str, folder: str) -> Iterator[str]:
    for tool in sorted({program.replace("uvx", "uv") for program in programs & STANDALONE}):
        via_manager = tool in ("tox", "nox", "pre-commit", "prek") and programs & {
            "uv",
            "uvx",
            "tox",
            "nox",
        } - {tool}
        if not via_manager and not re.search(rf"install\b.*(?<![\w-]){tool}(?![\w-])", said):
            # Apart from the project's packages, which a manager may prune.
            place = f'"$HOME/tools/{tool}"'
            install = f"python3 -m venv {place} && {place}/bin/pip -q install {tool}"
            link = f'ln -s {place}/bin/{tool}* "$HOME/tools/bin"'
            yield f"{tool} --version || {{ {install} && {link}; }}"
    declared = _declared_manager(files, folder)
    for tool in sorted(programs & {"pnpm", "yarn", "bun"}):
        if re.match(r"yarn@[2-9]", declared) and tool == "yarn":
            yield 'corepack enable --install-directory "$HOME/tools/bin" yarn'
        elif not re.search(rf"npm .*-g.* {tool}", said):
            package = declared.partition("+")[0] if declared.startswith(tool) else tool
            yield f"{tool} --version || npm install -g {shlex.quote(package)}"


def _node_dependencies(files: Files, folder: str) -> list[Step]:
    manifest = files.nearest(folder, "package.json")
    if not files.json(manifest).keys() & {"dependencies", "devDependencies", "workspaces"}:
        return []
    if lock := files.nearest(folder, *_LOCKS):
        return [Step(_LOCKS[lock.rpartition("/")[2]], dirname(lock))]
    return [Step(f"{package_manager(files, folder)} install", dirname(manifest))]


def _python_dependencies(files: Files, programs: frozenset[str], folder: str) -> list[Step]:
    wanted = sorted(programs & (_SOURCE_ONLY | _IMPORTING))
    if not programs & _SOURCE_ONLY or programs & (_IMPORTING | {"unittest"}):
        prefix = folder and folder + "/"
        nearby = files.inside(folder) + files.inside(prefix + "requirements")
        for name in (path.removeprefix(prefix) for path in nearby):
            wanted += ["-r", name] if _REQUIREMENTS.fullmatch(name) else []
        pyproject = files.toml(files.first(folder, "pyproject.toml"))
        if "project" in pyproject or "build-system" in pyproject or files.first(folder, "setup.py"):
            offered = table(pyproject, "project", "optional-dependencies")
            # Extras that setup.py declares cannot be read, and pip passes over those it lacks.
            extras = [e for e in _FOR_TESTING if e in offered or "project" not in pyproject]
            wanted += ["-e", f".[{','.join(extras)}]" if extras else "."]
        for group in _FOR_TESTING:
            listed = table(pyproject, "dependency-groups").get(group)
            wanted += filter(None, map(text, listed if isinstance(listed, list) else []))
    return [Step(shlex.join(["pip", "install", *wanted]), folder)] if wanted else []


def _fetches(files: Files, programs: frozenset[str], check: Step) -> Iterator[Step]:
    """Downloads that a tool would make during the check, where a failure would look red."""
    if programs & {"go", "golangci-lint", "gotestsum", "staticcheck"} and files.nearest(
        check.folder, "go.mod"
    ):
        yield Step("go mod download", check.folder)
    if "cargo" in programs and files.nearest(check.folder, "Cargo.toml"):
        yield Step("cargo fetch", check.folder)
    early = {
        r"(.*?\btox(?: (?!-- )[^\s|;&<>]+)*)(?: -- .*)?": r"\1 --notest",
        r"(.*\bpre-commit) run\b.*": r"\1 install-hooks",
        r"(uv run(?: --[\w=-]+)*) (?:pytest|python|ruff|mypy|coverage)\b.*": r"\1 true",
    }
    for pattern, install in early.items():
        if found := re.fullmatch(pattern, check.command[:500]):
            yield Step(found.expand(install), check.folder, check.env, check.prelude)
            return
