"""The user's programs, and the folders they need. Never the logins that are kept beside them."""

import os
import sys
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from bot.runner.paths import exists, within

SYSTEM = tuple(map(Path, ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store")))

_MANAGERS = {
    "PYENV_ROOT": ".pyenv",
    "NVM_DIR": ".nvm",
    "RUSTUP_HOME": ".rustup",
    "RBENV_ROOT": ".rbenv",
    "VOLTA_HOME": ".volta",
    "SDKMAN_DIR": ".sdkman",
    "ASDF_DATA_DIR": ".asdf",
    "MISE_DATA_DIR": ".local/share/mise",
}
_ROOTS = ("GOROOT", "JAVA_HOME", "DOTNET_ROOT")
_CHOICES = ("PYENV_VERSION", "RBENV_VERSION", "RUSTUP_TOOLCHAIN", "GOTOOLCHAIN")
_WHOLE_INSTALL = ("pyvenv.cfg", "conda-meta", "Cellar", "pkg/tool", "lib/modules", "boot")
"""One of these beside `bin` shows that the folder is an install and nothing else."""
_BESIDE_BIN = ("lib", "lib64", "libexec", "include", "share")


def search_path() -> list[Path]:
    """The user's PATH without Landdesk's virtualenv, then the Pythons that uv installed."""
    ours = [Path(sys.prefix).resolve()] if sys.prefix != sys.base_prefix else []
    listed = [Path(entry) for entry in os.get_exec_path() if entry.startswith("/")]
    uv = os.environ.get("UV_PYTHON_INSTALL_DIR") or Path.home() / ".local/share/uv/python"
    listed += [Path.home() / ".local/bin", *sorted(Path(uv).glob("*/bin"), reverse=True)]
    return [f for f in dict.fromkeys(listed) if exists(f) and not within(f.resolve(), ours)]


def variables() -> dict[str, str]:
    """Version managers look under HOME, and a room has a HOME of its own."""
    chosen = {name: os.environ[name] for name in _CHOICES if name in os.environ}
    return chosen | {name: str(root) for name, root in _roots().items()}


def home_files() -> dict[str, str]:
    """Points a room's Python at what `pip install --user` put in the real home."""
    return {
        f"{site.relative_to(Path.home())}/user.pth": f"{site}\n"
        for site in Path.home().glob(".local/lib/python*/site-packages")
    }


def folders() -> Iterator[Path]:
    yield from _roots().values()
    for folder in search_path():
        if not _is_shared(folder):
            yield from _around(folder)
            yield from _linked_from(folder, folder.stat().st_mtime_ns)


def install(program: Path) -> Iterator[Path]:
    """What one program needs: itself, the install it belongs to, and its interpreter's."""
    yield program
    real = program.resolve()
    if within(real, SYSTEM):
        return
    packages = [folder for folder in real.parents if folder.name == "node_modules"]
    if packages:
        yield packages[-1]
    elif real.parent.name == "bin" or "versions" in real.parts:
        yield from _around(real.parent)
    if program.parent.name == "bin" and exists(program.parent.parent / "pyvenv.cfg"):
        yield program.parent.parent
    if (interpreter := _interpreter(real)) and not _interpreter(interpreter):
        yield from install(interpreter)


def _roots() -> dict[str, Path]:
    usual = {name: Path.home() / folder for name, folder in _MANAGERS.items()}
    given = {name: Path(os.environ[name]) for name in (*_MANAGERS, *_ROOTS) if os.environ.get(name)}
    return {name: root for name, root in (usual | given).items() if exists(root)}


def _around(programs: Path) -> Iterator[Path]:
    """Tools keep tokens next to their `bin`, as in ~/.cargo, so only known siblings come along."""
    if _is_shared(programs):
        return
    yield programs
    prefix = programs.parent
    if programs.name == ".bin":
        yield prefix
    elif prefix == Path.home() / ".local":
        yield prefix / "lib"
    elif programs.name == "bin" and not _is_shared(prefix):
        if any(exists(prefix / mark) for mark in _WHOLE_INSTALL):
            yield prefix
        elif not exists(prefix / ".git"):
            yield from (prefix / name for name in _BESIDE_BIN)


@lru_cache(maxsize=256)
def _linked_from(folder: Path, _changed_at: int) -> tuple[Path, ...]:
    """The installs behind a folder's symlinks, as pipx, uv and npm make them."""
    if not os.access(folder, os.R_OK) or not folder.is_dir():
        return ()
    stays = tuple(f"{place}/" for place in (*SYSTEM, folder))
    with os.scandir(folder) as entries:
        links = [entry.path for entry in entries if entry.is_symlink()]
    leaving = [Path(link) for link in links if not os.path.realpath(link).startswith(stays)]
    programs = [link for link in leaving if os.access(link, os.X_OK) and link.is_file()]
    return tuple(needed for program in programs for needed in install(program))


def _interpreter(script: Path) -> Path | None:
    if not os.access(script, os.R_OK) or not script.is_file():
        return None
    with script.open("rb") as file:
        line = file.readline(500)
    words = line[2:].split() if line.startswith(b"#!") and b"\0" not in line else []
    return Path(os.fsdecode(words[0])) if words and words[0].startswith(b"/") else None


def _is_shared(folder: Path) -> bool:
    """Such as /opt or the home folder, which hold far more than one install."""
    real = folder.resolve()
    return Path.home().resolve().is_relative_to(real) or real in (Path("/opt"), Path("/tmp"))
