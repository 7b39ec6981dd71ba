"""How each package manager is brought to exactly one version, with install scripts off."""

import re
from collections.abc import Awaitable, Callable

from bot.packages.formats import REQUIREMENTS
from bot.upgrades.addresses import Addresses, npm_registry_in_lock
from bot.upgrades.job import Job, Move
from bot.upgrades.node_manifests import descriptors
from bot.upgrades.python_manifests import compilation, header
from bot.upgrades.tree import beside
from bot.upgrades.workshop import Failed, Missing


def _upgrades(job: Job) -> list[str]:
    """A lock with a version for each Python cannot have one pin, so it gets a ceiling."""
    text = job.tree.text(job.lock)
    options = []
    for move in job.moves:
        name = re.escape(move.name)
        forked = len(re.findall(rf'^(?:name = "{name}"|{name}==)', text, re.MULTILINE)) > 1
        options.append(f"--upgrade-package={move.name}{'<=' if forked else '=='}{move.wanted.text}")
    return list(dict.fromkeys(options))


async def _uv(job: Job) -> None:
    # Left to its default index, uv would move the whole lock there.
    indexes = set(
        re.findall(r'^source = \{ registry = "(http.*)" \}', job.tree.text(job.lock), re.M)
    )
    settings = "".join(job.tree.text(beside(job.lock, f)) for f in ("pyproject.toml", "uv.toml"))
    env = {}
    if len(indexes) == 1 and not re.search(r"\[\[[\w.]*index\]\]|index(-url)? *=", settings):
        env["UV_DEFAULT_INDEX"] = indexes.pop()
    await job.edit()
    await job.run("uv", "lock", *_upgrades(job), env=env)


async def _poetry(job: Job) -> None:
    keeping = ["--no-update"] * ("--no-update" in await job.run("poetry", "lock", "--help"))
    await job.pin_then_relax("==", "poetry", "lock", "--no-interaction", *keeping)


async def _requirements(job: Job) -> None:
    text = job.tree.text(job.lock)
    if not (compiled := compilation(job.tree, job.lock)):
        if "--hash" in text:
            raise Failed(f"{job.lock} has hashes, and does not say which command made them.")
        await job.edit()
        return
    await job.edit()
    command = [*compiled.command, "--quiet", *_upgrades(job)]
    if not any(word.startswith(("-o", "--output-file")) for word in command):
        command.append("--output-file=" + job.lock.removeprefix(compiled.folder + "/"))
    if command[0] == "pip-compile":
        # It would write this machine's mirrors into the file.
        options = ("index-url", "find-links", "trusted-host")
        unlisted = (o for o in options if not re.search(rf"^--(extra-)?{o}", text, re.MULTILINE))
        command += [f"--no-emit-{option}" for option in unlisted]
    source = job.moves[0].need.package.source
    env = {"PIP_INDEX_URL": source, "UV_DEFAULT_INDEX": source} if source else {}
    await job.shop.run(compiled.folder, *command, env=env)
    fresh = (await job.shop.read(job.lock)).decode(errors="replace").replace("\r\n", "\n")
    ending = "\r\n" if b"\r\n" in job.tree.content(job.lock) else "\n"
    restored = header(text) + fresh.removeprefix(header(fresh))
    await job.shop.write(job.lock, restored.replace("\n", ending).encode())


def _node_env(job: Job) -> dict[str, str]:
    env = {"npm_config_ignore_scripts": "true", "COREPACK_ENABLE_AUTO_PIN": "0"}
    packages = [move.need.package for move in job.moves]
    if not Addresses(job.tree).npm_setting(packages[0], scoped=False):
        for package in packages:
            scope = package.name.partition("/")[0] + ":" if package.name[0] == "@" else ""
            if registry := npm_registry_in_lock(package):
                env[f"npm_config_{scope}registry"] = registry
    return env


async def _npm(job: Job) -> None:
    options = ("--package-lock-only", "--ignore-scripts", "--no-audit", "--no-fund")
    await job.pin_then_relax("", "npm", "install", *options, env=_node_env(job))


async def _pnpm(job: Job) -> None:
    options = ("--lockfile-only", "--ignore-scripts", "--no-frozen-lockfile")
    await job.pin_then_relax("", "pnpm", "install", *options, env=_node_env(job))


async def _yarn(job: Job) -> None:
    env = _node_env(job)
    is_berry = "\n__metadata:" in job.tree.text(job.lock)
    version = (await job.run("yarn", "--version", env=env)).split()[-1]
    if version.startswith("1.") == is_berry:
        raise Missing(f"{job.lock} needs Yarn {'2 or later' if is_berry else 1}, not {version}.")
    if is_berry:
        committed = job.keep_if_tracked(".yarn/cache", ".pnp.cjs", ".pnp.loader.mjs")
        options = ["--mode=skip-build" if committed else "--mode=update-lockfile"]
        env |= {"YARN_ENABLE_SCRIPTS": "0", "YARN_ENABLE_IMMUTABLE_INSTALLS": "0"}
        env |= {"YARN_ENABLE_TELEMETRY": "0"}
    else:
        options = ["--ignore-scripts", "--ignore-engines", "--non-interactive"]
        if registry := env.get("npm_config_registry"):
            env["YARN_REGISTRY"] = registry
    await job.edit(lambda move: move.wanted.text)
    await job.run("yarn", "install", *options, env=env)
    # Yarn takes the newest release for a range that is not in the lock, so the range is put there.
    lock = (await job.shop.read(job.lock)).decode(errors="replace")
    for move in job.moves:
        lock = _relabelled(lock, move, is_berry)
    await job.shop.write(job.lock, lock.encode())
    await job.edit()
    await job.run("yarn", "install", *options, env=env)


def _relabelled(lock: str, move: Move, is_berry: bool) -> str:
    pin, final = (descriptors(move.need.mention, r) for r in (move.wanted.text, move.range()))

    def relabel(entry: re.Match[str]) -> str:
        had = [label.strip('"') for label in entry[1].split(", ")]
        labels = [label for label in had if label not in final or label in pin]
        labels += [f for p, f in zip(pin, final, strict=True) if p in had and f != p]
        if labels == had or not labels:
            return entry[0] if labels else ""
        return '"' + (", " if is_berry else '", "').join(labels) + '"' + entry[2]

    return re.sub(r"^([^\s#].*)(:\r?\n(?: .*\n)+)", relabel, lock, flags=re.MULTILINE)


async def _cargo(job: Job) -> None:
    # --precise is ignored once the manifest's range has moved.
    await job.pin_then_relax("=", "cargo", "update", "--workspace")


async def _go(job: Job) -> None:
    env = {"GOWORK": "off", "GOFLAGS": "-mod=mod"}
    job.kept.add(beside(job.lock, "go.sum"))
    await job.run("go", "get", *(f"{move.name}@v{move.wanted.text}" for move in job.moves), env=env)
    await job.run("go", "mod", "tidy", env=env)
    if beside(job.lock, "vendor/modules.txt") in job.tree.files and job.keep_if_tracked("vendor"):
        await job.run("go", "mod", "vendor", env=env)


MANAGERS: dict[str, Callable[[Job], Awaitable[None]]] = {
    REQUIREMENTS: _requirements,
    "uv.lock": _uv,
    "poetry.lock": _poetry,
    "package-lock.json": _npm,
    "npm-shrinkwrap.json": _npm,
    "pnpm-lock.yaml": _pnpm,
    "yarn.lock": _yarn,
    "Cargo.lock": _cargo,
    "go.mod": _go,
}
