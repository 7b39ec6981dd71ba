"""Tells a lockfile by its path, and turns its bytes into packages or a reason."""

import codecs
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from bot.packages import go_mod, json_locks, requirements, toml_locks, yaml_locks
from bot.packages.package import Ecosystem
from bot.packages.reading import Locked, Refused, normalised
from bot.secrets import mask
from bot.wording import clipped

READERS: dict[str, tuple[Ecosystem, Callable[[str], Iterator[Locked]]]] = {
    "uv.lock": ("PyPI", toml_locks.uv),
    "poetry.lock": ("PyPI", toml_locks.poetry),
    "pdm.lock": ("PyPI", toml_locks.pdm),
    "pylock.toml": ("PyPI", toml_locks.pylock),
    "Pipfile.lock": ("PyPI", json_locks.pipenv),
    "requirements.txt": ("PyPI", requirements.pins),
    "package-lock.json": ("npm", json_locks.npm),
    "npm-shrinkwrap.json": ("npm", json_locks.npm),
    "bun.lock": ("npm", json_locks.bun),
    "pnpm-lock.yaml": ("npm", yaml_locks.pnpm),
    "yarn.lock": ("npm", yaml_locks.yarn),
    "Cargo.lock": ("crates.io", toml_locks.cargo),
    "go.mod": ("Go", go_mod.modules),
}
REQUIREMENTS = "requirements.txt"
_NOT_READ = {
    *("bun.lockb", "deno.lock", "shrinkwrap.yaml", "pixi.lock", "conda-lock.yml", "Gopkg.lock"),
    *("glide.lock", "Gemfile.lock", "gems.locked", "composer.lock", "packages.lock.json"),
    *("paket.lock", "gradle.lockfile", "pubspec.lock", "mix.lock", "Podfile.lock", "renv.lock"),
    *("Package.resolved", "conan.lock", "stack.yaml.lock", "cabal.project.freeze"),
}
_REQUIREMENT_NAME = re.compile(r"(?:^|[-_.])(?:requirements?|constraints|reqs)(?![a-z])", re.I)
_REQUIREMENT_FOLDERS = {"requirements", "requirements.d", "constraints", "reqs"}
_PROSE = re.compile(r"readme|licen[cs]e|notice|cmakelists", re.I)
_LOGIN = re.compile(r"(?<=://)[^/]*@")


class Reading(NamedTuple):
    locked: list[Locked]
    includes: list[str]
    problem: str = ""


def kind_of(path: str) -> str:
    """The usual name of that kind of lockfile. Empty for any other file."""
    folder, _, name = path.rpartition("/")
    if name in READERS or name in _NOT_READ:
        kind = name
    elif name.startswith("pylock.") and name.endswith(".toml"):
        kind = "pylock.toml"
    elif name.endswith(".py.lock"):
        kind = "uv.lock"
    elif name.endswith((".txt", ".lock")) and _lists_requirements(folder, name):
        kind = REQUIREMENTS
    else:
        return ""
    return "" if "node_modules" in folder.split("/") else kind


def _lists_requirements(folder: str, name: str) -> bool:
    in_folder = not _REQUIREMENT_FOLDERS.isdisjoint(folder.split("/")[-2:])
    return bool(_REQUIREMENT_NAME.search(name) or (in_folder and not _PROSE.match(name)))


def parse(kind: str, content: bytes) -> Reading:
    try:
        return _parse(kind, _text(content))
    except Refused as refusal:
        problem = str(refusal)
    except RecursionError:
        problem = "it is nested too deeply"
    except KeyError as error:
        problem = f"it lacks {error} where a {kind} has one"
    except (AttributeError, IndexError, TypeError, ValueError):
        problem = f"it is not laid out as a {kind} is"
    return Reading([], [], clipped(mask(problem), 200) if content.strip() else "it is empty")


def _parse(kind: str, text: str) -> Reading:
    ecosystem, reader = READERS[kind]
    sources: dict[tuple[str, str], str] = {}
    for name, version, source in reader(text):
        if not (name and version and (name + version).isprintable()):
            raise Refused("a package in it has no proper name or version")
        name = normalised(ecosystem, name)
        if not sources.get((name, version)):
            sources[name, version] = _LOGIN.sub("", source)
    locked = sorted((name, version, source) for (name, version), source in sources.items())
    return Reading(locked, requirements.includes(text) if kind == REQUIREMENTS else [])


def _text(content: bytes) -> str:
    # PowerShell's > writes UTF-16.
    wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = content.decode("utf-16" if wide else "utf-8-sig", errors="replace")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if "\0" in text:
        raise Refused("it is not text")
    if text.startswith("version https://git-lfs."):
        raise Refused("it is a Git LFS pointer")
    if text.startswith("<<<<<<<") or "\n<<<<<<<" in text:
        raise Refused("it has merge conflict markers")
    return text.replace("\r\n", "\n")
