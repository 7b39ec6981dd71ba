"""Whether a change edits the checks that it is judged by."""

import ast
import json
import re
import tomllib
from collections.abc import Callable, Iterable, Mapping, Sequence
from configparser import Error as IniError
from configparser import RawConfigParser
from posixpath import basename

from bot.checks.check import Plan
from bot.git import blobs
from bot.git.diffs import Entry, Range, changed_paths
from bot.git.program import decoded
from bot.git.repository import Repository
from bot.journal.cache import Cache

LARGEST_FILE = 256_000

# Tools find these by name, so adding one counts as much as editing one.
_SETTINGS_FILE = re.compile(
    r"""\.?(pytest|tox|mypy|ruff|ty|pyrefly|hatch|clippy|rustfmt|nextest|typos)\.(ini|toml)
    | \.?(pylintrc(\.toml)?|flake8|coveragerc|isort\.cfg|bandit|codespellrc|shellcheckrc)
    | (noxfile|sitecustomize)\.py | pyrightconfig\.json | staticcheck\.conf | deny\.toml
    | \.(eslint|prettier|stylelint|mocha|nyc|c8|tap|jshint|oxlint|npm|yarn)(rc(\.[\w.]+)?|ignore)
    | (eslint|prettier|stylelint|jest|vitest|ava|xo|playwright|cypress|karma|nyc)
      ([.-][\w-]+)?\.(config|conf|workspace)(\.[\w-]+)?\.([cm]?[jt]s|json)
    | (tsconfig[\w.-]*|biome|deno|turbo|knip)\.jsonc?
    | \.(golangci|rubocop|yamllint|markdownlint|pre-commit-config|rspec|luacheckrc)[\w.-]*
    | (phpunit|phpstan|phpcs|psalm)\.(xml|neon)(\.dist)? | rust-toolchain(\.toml)?""",
    re.VERBOSE,
)
_SETTINGS_SECTION = re.compile(
    r"(tool:)?(pytest|tox|testenv|ruff|(based)?(mypy|pyright)|ty|pyrefly|black|isort|pylint|flake8"
    r"|pycodestyle|pydocstyle|coverage|bandit|codespell|importlinter|poe|taskipy)\b"
)
_PACKAGE_KEYS = re.compile(
    r"scripts|workspaces|wireit|jest|mocha|ava|tap|nyc|c8|xo|standard|prettier|stylelint|tsd"
    r"|eslintConfig|eslintIgnore|husky|simple-git-hooks|pre-commit"
)


def edited_files(plan: Plan, changed: Sequence[str]) -> tuple[str, ...]:
    """The changed files that are wholly about the checks."""
    if not plan.checks:
        return ()
    folders = tuple(file for file in plan.files if file.endswith("/"))
    return tuple(
        path
        for path in changed
        if basename(path) not in _SECTIONS
        and (
            path in plan.files
            or path.startswith(folders)
            or _SETTINGS_FILE.fullmatch(basename(path))
            or ("/" + path).endswith(("/.cargo/config.toml", "/.cargo/config"))
        )
    )


def has_sections(changed: Iterable[str]) -> bool:
    return not _SECTIONS.keys().isdisjoint(map(basename, changed))


def edited_sections(
    repository: Repository, cache: Cache, spans: Iterable[Range]
) -> dict[Range, list[str]]:
    """Files such as pyproject.toml in which the part about checks differs between two commits."""
    git = repository.git

    def compute(new: list[Range]) -> dict[Range, list[str]]:
        mixed = [
            [e for e in its if basename(e.path) in _SECTIONS] for its in changed_paths(git, new)
        ]
        wanted = {blob for its in mixed for e in its for blob in (e.old_blob, e.new_blob) if blob}
        sizes = blobs.sizes(git, wanted)
        texts = blobs.contents(git, [blob for blob in wanted if sizes[blob] <= LARGEST_FILE])
        return {
            span: [entry.path for entry in its if _differs(entry, texts)]
            for span, its in zip(new, mixed, strict=True)
        }

    return cache.through("check-sections", spans, compute)


def _differs(entry: Entry, texts: Mapping[str, bytes]) -> bool:
    """A file that cannot be read may have changed in any way."""
    sides, section = (entry.old_blob, entry.new_blob), _SECTIONS[basename(entry.path)]
    is_link = not entry.new_blob and not entry.deleted
    if is_link or any(blob and blob not in texts for blob in sides):
        return True
    try:
        old, new = (section(decoded(texts[blob])) if blob else {} for blob in sides)
    except (ValueError, SyntaxError, AttributeError, IniError, RecursionError, MemoryError):
        return True
    return old != new


def _pyproject(text: str) -> dict[str, object]:
    tools = tomllib.loads(text).get("tool", {})
    found = {name: table for name, table in tools.items() if _SETTINGS_SECTION.match(name)}
    for tool, key in (("hatch", "envs"), ("pdm", "scripts")):
        if tasks := tools.get(tool, {}).get(key):
            found[tool] = tasks
    return found


def _setup_cfg(text: str) -> dict[str, object]:
    parser = RawConfigParser(strict=False)
    parser.read_string(text)
    return {name: dict(part) for name, part in parser.items() if _SETTINGS_SECTION.match(name)}


def _package(text: str) -> dict[str, object]:
    return {key: value for key, value in json.loads(text).items() if _PACKAGE_KEYS.fullmatch(key)}


def _cargo(text: str) -> dict[str, object]:
    manifest = tomllib.loads(text)
    workspace = manifest.get("workspace", {})
    found = {
        "lints": manifest.get("lints"),
        "test": manifest.get("test"),
        "autotests": manifest.get("package", {}).get("autotests"),
        **{f"lib.{key}": manifest.get("lib", {}).get(key) for key in ("test", "doctest")},
        **{f"all.{key}": workspace.get(key) for key in ("lints", "default-members", "exclude")},
    }
    return {key: value for key, value in found.items() if value is not None}


def _conftest(text: str) -> dict[str, object]:
    """Fixtures are ordinary test code. Hooks decide which tests run and what counts as passing."""
    steering = re.compile(r"name='pytest_|id='(pytest_plugins|collect_ignore)|asname='pytest_")
    statements = map(ast.dump, ast.parse(text).body)
    return dict.fromkeys(filter(steering.search, statements))


def _vite(text: str) -> dict[str, object]:
    """Vitest reads its `test` key. Where that ends takes a parser, so the rest counts too."""
    found = re.search(r"\btest\s*:.*", text, re.DOTALL)
    return {"test": found[0]} if found else {}


_SECTIONS: dict[str, Callable[[str], dict[str, object]]] = {
    "pyproject.toml": _pyproject,
    "setup.cfg": _setup_cfg,
    "package.json": _package,
    "composer.json": _package,
    "Cargo.toml": _cargo,
    "conftest.py": _conftest,
    **{f"vite.config.{ending}": _vite for ending in ("js", "mjs", "ts", "mts")},
}
