"""Where a package's releases are listed. No address is ours, and none keeps its login."""

import os
import re
import subprocess
import sys
import tomllib
from contextlib import suppress
from fnmatch import fnmatchcase

from bot.packages.package import Package
from bot.runner import mirrors
from bot.temporary import temporary_folder
from bot.upgrades.tree import Tree, beside

ASKING_SECONDS = 10

_PYTHON_DEFAULT = r"(?:Python Package\s+Index\s+\(default|index \(by\s+default:)\s+<?([^)>]+)"
# Cargo has no command that prints its address, but names it when it cannot use its proxy.
_CARGO_UNPLUGGED = {"CARGO_HTTP_PROXY": "none://none", "CARGO_NET_RETRY": "0", "no_proxy": "-"}


def npm_registry_in_lock(package: Package) -> str:
    registry, found, _ = package.source.replace("%2f", "/").partition(f"/{package.name}/-/")
    return registry if found else ""


class Addresses:
    def __init__(self, tree: Tree) -> None:
        self._tree, self._user = tree, mirrors.variables()
        self._answers: dict[tuple[str, ...], str] = {}

    def of(self, package: Package) -> list[str]:
        """Those to try, in order. Empty when none is known."""
        find = {"PyPI": self._python, "npm": self._npm, "crates.io": self._cargo, "Go": self._go}
        bare = (mirrors.without_login(address) for address in find[package.ecosystem](package))
        return list(dict.fromkeys(a.rstrip("/") for a in bare if re.match(r"https?://[^$]+$", a)))

    def is_private(self, package: Package) -> bool:
        """Go fetches such a module from its repository, and keeps its name from the proxy."""
        globs = self._user.get("GONOPROXY") or self._user.get("GOPRIVATE", "")
        return package.ecosystem == "Go" and any(
            fnmatchcase(package.name + "/", glob.rstrip("/") + "/*") for glob in globs.split(",")
        )

    def npm_setting(self, package: Package, scoped: bool = True) -> str:
        scope = package.name.partition("/")[0] if scoped and package.name[0] == "@" else ""
        project: dict[str, str] = {}
        for name in (".npmrc", ".yarnrc"):
            for file in reversed(self._tree.upwards(package.file, name)):
                lines = r'^[ \t]*"?((?:@[\w.-]+:)?registry)"?[ =]+["\']?([^\s"\']+)'
                project |= re.findall(lines, self._tree.text(file), re.MULTILINE)
        for file in reversed(self._tree.upwards(package.file, ".yarnrc.yml")):
            found = self._tree.yaml(file)
            scopes = {f"@{name}:": given for name, given in found.get("npmScopes", {}).items()}
            for prefix, given in {"": found, **scopes}.items():
                if "npmRegistryServer" in given:
                    project[prefix + "registry"] = given["npmRegistryServer"]
        user = {name.lower(): value for name, value in self._user.items()}
        choices = [project.get(f"{scope}:registry"), user.get(f"npm_config_{scope}:registry")]
        choices.append(project.get("registry"))
        if package.file.endswith("yarn.lock"):
            choices += [user.get("yarn_npm_registry_server"), user.get("yarn_registry")]
        return next(filter(None, [*choices, user.get("npm_config_registry")]), "")

    def python_settings(self, package: Package) -> list[str]:
        """The main index, which may be empty, and then any others."""
        main, others = [], []
        if package.file.endswith((".txt", ".in")):
            others += re.findall(
                r"^--extra-index-url[ =]+(\S+)", self._tree.text(package.file), re.M
            )
        tool = self._tree.toml(beside(package.file, "pyproject.toml")).get("tool", {})
        for uv in (self._tree.toml(beside(package.file, "uv.toml")), tool.get("uv", {})):
            main += [index["url"] for index in uv.get("index", []) if index.get("default")]
            main.append(uv.get("index-url", ""))
        names = ["UV_DEFAULT_INDEX", "UV_INDEX_URL"]
        names.insert(2 if package.file.endswith("uv.lock") else 0, "PIP_INDEX_URL")
        main += [self._user.get(name, "") for name in names]
        others += self._user.get("PIP_EXTRA_INDEX_URL", "").split()
        return [next(filter(None, main), ""), *others]

    def _python(self, package: Package) -> list[str]:
        main, *others = self.python_settings(package)
        if package.source:
            return [package.source, main, *others]
        return [
            main
            or self._ask(_PYTHON_DEFAULT, "pip3", "install", "--help")
            or self._ask(_PYTHON_DEFAULT, "uv", "help", "lock")
            or self._ask(_PYTHON_DEFAULT, sys.executable, "-Im", "pip", "install", "--help"),
            *others,
        ]

    def _npm(self, package: Package) -> list[str]:
        known = [self.npm_setting(package), npm_registry_in_lock(package)]
        if any(known):
            return known
        question = ("config", "get", "registry")
        answers = (self._ask(r"(?m)^(http\S+)", name, *question) for name in ("npm", "pnpm"))
        return [next(filter(None, answers), "")]

    def _cargo(self, package: Package) -> list[str]:
        files = self._tree.upwards(package.file, ".cargo/config.toml")
        settings = [tomllib.loads(mirrors.home_files().get(".cargo/config.toml", ""))]
        settings += map(self._tree.toml, reversed(files))
        sources = {
            name: source
            for found in settings
            for table in ("registries", "source")
            for name, source in found.get(table, {}).items()
        }
        address = package.source.removeprefix("registry+")
        if address.endswith("/crates.io-index"):
            name = "crates-io"
        else:
            name = next((n for n, s in sources.items() if s.get("registry") == address), "")
        for _ in sources:
            name = sources.get(name, {}).get("replace-with", name)
        if name == "crates-io":
            return [self._ask(r"(http[^`\s]+)/config\.json", "cargo", "info", "-q", "any")]
        source = sources.get(name, {})
        address = source.get("registry") or source.get("index") or address
        return [address.removeprefix("sparse+")] if address.startswith("sparse+") else []

    def _go(self, _: Package) -> list[str]:
        listed = self._user.get("GOPROXY") or self._ask(r"(?m)^(http\S+)", "go", "env", "GOPROXY")
        return re.split(r"[,|]", listed)

    def _ask(self, pattern: str, *argv: str) -> str:
        """The user's own program, in an empty folder, so that nothing of the project's runs."""
        if argv not in self._answers:
            self._answers[argv] = ""
            with temporary_folder() as empty, suppress(OSError, subprocess.TimeoutExpired):
                env = {"CARGO_HOME": empty, "COLUMNS": "500", **_CARGO_UNPLUGGED}
                done = subprocess.run(
                    argv,
                    cwd=empty,
                    env={**os.environ, **env},
                    stdin=subprocess.DEVNULL,
                    capture_output=True,
                    timeout=ASKING_SECONDS,
                )
                if found := re.search(pattern, os.fsdecode(done.stdout + done.stderr)):
                    self._answers[argv] = "".join(found[1].split())
        return self._answers[argv]
