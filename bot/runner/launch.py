"""Works out the command that runs a program in a room, and fills that run's scratch folder."""

import marshal
import os
import shutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from bot.runner import bubblewrap, mirrors, srt, toolchains
from bot.runner.layout import Layout, lay_out
from bot.runner.paths import exists, trail, within
from bot.runner.proxy import loopback_addresses
from bot.runner.room import CannotStart, Room
from bot.runner.sandbox import Sandbox

PYTHON = (os.path.realpath(sys.executable), "-I", "-S", "-B")
SCRIPTS = Path(__file__).parent

_INSTALLED_AT_HOME = (".local/bin", ".cargo/bin", "go/bin")


@dataclass(frozen=True)
class Launch:
    sandbox: Sandbox
    room: Room
    state: Path
    scratch: Path
    """The room can read what is in it, and write only to its `tmp`."""
    cwd: Path

    @property
    def needs_proxy(self) -> bool:
        return self.sandbox.name == "sandbox-runtime" or self.proxy_socket is not None

    @property
    def proxy_socket(self) -> Path | None:
        wanted = self.sandbox.name == "bubblewrap" and self.room.hosts
        return self.scratch / "proxy" if wanted else None

    def outer_env(self) -> dict[str, str]:
        """For the sandbox's own programs. Nothing in it comes from the room."""
        own = str(self.scratch / "sandbox")
        return {"PATH": _joined(toolchains.search_path()), "HOME": own, "TMPDIR": own}

    def prepare(self, argv: Sequence[str], proxy_port: int) -> tuple[list[str], list[Path]]:
        """The command, and the paths that stay protected only while they are not replaced."""
        room, scratch = self.room, self.scratch
        if not room.folder.is_dir():
            raise CannotStart(f"{room.folder} is not a folder.")
        if room.patrol:
            room.patrol()
        os.mkfifo(scratch / "interrupts")
        for folder in (self.state, room.home, scratch / "tmp", scratch / "sandbox"):
            folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        program, settings = self._find(argv[0]), mirrors.variables()
        self._write_orders(program, argv, settings)
        inside = [*PYTHON, str(scratch / "inside.py"), str(scratch)]
        if self.sandbox.name == "off":
            return inside, []
        layout = self._layout(program, list(mirrors.named_files(settings)))
        if self.sandbox.name == "bubblewrap":
            outside = bubblewrap.command(self.sandbox.program, layout, room, scratch, self.cwd)
        else:
            outside = srt.command(self.sandbox.program, layout, room, scratch, proxy_port)
        return [*outside, *inside], layout.guarded

    def _find(self, name: str) -> Path:
        """What the room installed comes last here, so that it cannot stand in for a harness."""
        path = self.room.env.get("PATH") or _joined([*toolchains.search_path(), *self._installed])
        found = shutil.which(self.room.folder / name if "/" in name else name, path=path)
        if not found:
            raise CannotStart(f"{name} is not installed, or is not on PATH.")
        return Path(found).absolute()

    @property
    def _installed(self) -> list[Path]:
        return [self.room.home / folder for folder in _INSTALLED_AT_HOME]

    def _write_orders(self, program: Path, argv: Sequence[str], settings: dict[str, str]) -> None:
        room = self.room
        env = {
            "PATH": _joined([*self._installed, *toolchains.search_path()]),
            "HOME": str(room.home),
            "TMPDIR": str(self.scratch / "tmp"),
            "LANG": "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8",
            **toolchains.variables(),
            **{n: v for n, v in settings.items() if not (self.needs_proxy and mirrors.is_proxy(n))},
            **room.env,
            "PWD": str(self.cwd),
        }
        if any("\0" in word for word in (*argv, *env, *env.values())):
            raise CannotStart("A command or a variable holds a NUL character.")
        relay = (str(self.proxy_socket or ""), loopback_addresses(room.hosts or ()))
        orders = {
            "program": str(program),
            "argv": [str(program), *argv[1:]],
            "env": env,
            "home_files": mirrors.home_files() | toolchains.home_files(),
            "relay": relay if self.needs_proxy else None,
        }
        (self.scratch / "orders").write_bytes(marshal.dumps(orders))
        for script in ("inside.py", "relay.py"):
            shutil.copyfile(SCRIPTS / script, self.scratch / script)

    def _layout(self, program: Path, settings_files: list[Path]) -> Layout:
        tools = [*toolchains.SYSTEM, *bubblewrap.system_settings(), *toolchains.folders()]
        tools += [*settings_files, *self.scratch.iterdir()]
        links, real = trail(program)
        own = [folder.resolve() for folder in self.room.own]
        # A program that the room could have written does not get to say what is mounted.
        trusted = [] if any(within(step, own) for step in (*links, real)) else [program]
        for needed in (*trusted, Path(PYTHON[0]), Path(self.sandbox.program)):
            tools += toolchains.install(needed)
        room = replace(self.room, writable=(*self.room.writable, self.scratch / "tmp"))
        layout = lay_out(room, tools, self.state)
        for path in layout.guarded:
            if not exists(path):
                path.mkdir(parents=True)
        return layout


def _joined(folders: Sequence[Path]) -> str:
    return os.pathsep.join(map(str, folders))
