"""The usual checks of each ecosystem, for a project whose CI names none."""

import re
from collections.abc import Iterator

from bot.checks.check import Step
from bot.checks.discovery import makefiles, packages, tox
from bot.checks.discovery.documents import table
from bot.checks.discovery.files import Files
from bot.checks.discovery.installs import package_manager
from bot.checks.discovery.jobs import Job
from bot.checks.discovery.listing import Listing
from bot.checks.discovery.reader import Reader

_USUAL_NAMES = (
    "test",
    "tests",
    "lint",
    "typecheck",
    "type-check",
    "format:check",
    "fmt-check",
    "check",
)


def read(reader: Reader, listing: Listing) -> None:
    tested: set[str] = set()
    for source, command in _own_commands(reader.files):
        tested |= reader.script(command, "").programs
        Job(reader, listing, "", source).run(Step(command))
    for source, programs, command in _conventions(reader.files):
        if tested.isdisjoint(programs):
            Job(reader, listing, "", source).run(Step(command))


def _own_commands(files: Files) -> Iterator[tuple[str, str]]:
    scripts, manager = packages.scripts(files, ""), package_manager(files, "")
    for name in _USUAL_NAMES:
        if name in scripts and "no test specified" not in scripts[name]:
            short = name == "test" and manager != "bun"
            yield "package.json", f"{manager} test" if short else f"{manager} run {name}"
    if path := files.first("", *makefiles.NAMES):
        targets = makefiles.makefile(files, path, "").needs
        yield from ((path, f"make {name}") for name in _USUAL_NAMES if name in targets)


def _conventions(files: Files) -> Iterator[tuple[str, set[str], str]]:
    """Each with the programs that show that the project's own commands cover it."""
    python = {"tox", "nox", "pytest", "unittest"}
    pyproject = files.toml("pyproject.toml")
    tests = [path for folder in ("", "test", "tests") for path in files.inside(folder)]
    if tox.is_configured(files):
        yield files.first("", "tox.ini", "tox.toml", "pyproject.toml", "setup.cfg"), python, "tox"
    elif source := files.first("", "pytest.ini") or (
        (table(pyproject, "tool", "pytest") or any(re.search(r"\btest_\w+\.py$", t) for t in tests))
        and files.first("", "pyproject.toml", "setup.py")
    ):
        managers = {"uv.lock": "uv run ", "poetry.lock": "poetry run "}
        yield source, python, managers.get(files.first("", *managers), "") + "pytest"
    if "Cargo.toml" in files:
        everything = " --workspace" if "workspace" in files.toml("Cargo.toml") else ""
        yield "Cargo.toml", {"cargo"}, "cargo test" + everything
    if "go.mod" in files:
        yield "go.mod", {"go", "gotestsum"}, "go vet ./..."
        yield "go.mod", {"go", "gotestsum"}, "go test ./..."
