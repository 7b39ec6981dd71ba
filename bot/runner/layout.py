"""Turns a room into the list of what is writable, readable and hidden. The deepest entry wins."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

from bot.config.tokens import token_file
from bot.runner.paths import exists, trail, within
from bot.runner.room import CannotStart, Room

_LOGINS = """
    .ssh .gnupg .netrc .git-credentials .gitconfig .npmrc .yarnrc.yml .pypirc .aws .azure .kube
    .docker .claude .claude.json .codex .config .local/share/opencode .local/share/keyrings
    .local/share/uv/credentials .cargo/credentials .cargo/credentials.toml .m2/settings.xml
    .gradle/gradle.properties .gem/credentials Library/Keychains
"""
_LOGINS_IN_INSTALLS = ("etc/npmrc", "local/etc/npmrc", "pip.conf", ".condarc", "conf/settings.xml")
_REHASH_HOOKS = ("pyenv.d/exec/pip-rehash.bash",)
"""It fails every `pip install` when pyenv's shims are read-only."""


class Access(Enum):
    WRITE = auto()
    READ = auto()
    HIDE = auto()


@dataclass(frozen=True)
class Layout:
    entries: dict[Path, Access]
    """Real paths, each after those that contain it."""
    links: list[Path]
    """Symlinks that lead to entries and lie in none of them."""
    guarded: list[Path]
    """Entries that protect something inside a writable folder."""

    def having(self, *kinds: Access) -> list[Path]:
        return [path for path, access in self.entries.items() if access in kinds]


def lay_out(room: Room, tools: Iterable[Path], state: Path) -> Layout:
    own = [path.resolve() for path in room.own]
    links: list[Path] = []

    def real(paths: Iterable[Path], required: bool = True) -> Iterator[Path]:
        for path in paths:
            on_the_way, place = trail(path)
            # Mounting follows symlinks, so one that an agent made would choose what is mounted.
            planted = [link for link in on_the_way if within(link.parent, own)]
            if not planted:
                links.extend(on_the_way)
                yield place
            elif required:
                raise CannotStart(f"{planted[0]} is a symlink, so the sandbox cannot protect it.")

    found = real(filter(exists, dict.fromkeys(tools)), required=False)
    wanted = dict.fromkeys(found, Access.READ)
    wanted |= dict.fromkeys((p.resolve() for p in _masked(list(wanted))), Access.HIDE)
    wanted |= dict.fromkeys(filter(exists, real(room.own)), Access.WRITE)
    readable = filter(exists, real(room.readable))
    wanted |= {path: Access.READ for path in readable if path not in own[:2]}
    # An entry in `mounts` may name the token file, or the folder that its symlink leads to.
    secret = state.resolve(), *filter(exists, [token_file(state).resolve()])
    wanted |= dict.fromkeys((*real(room.hidden), *secret), Access.HIDE)
    layout = _without_repeats(wanted, state.resolve())
    shown = layout.having(Access.READ, Access.WRITE)
    layout.links.extend(link for link in dict.fromkeys(links) if not _shows(layout, link, shown))
    return layout


def _masked(installs: list[Path]) -> Iterator[Path]:
    """Nothing mounts these on purpose, but an install or a wide entry in `mounts` brings them."""
    places = [Path.home() / name for name in _LOGINS.split()]
    places += [
        install / name for install in installs for name in _LOGINS_IN_INSTALLS + _REHASH_HOOKS
    ]
    places += Path.home().glob(".nvm/versions/node/*/etc/npmrc")
    places += [Path(os.environ.get(name) or "/-") for name in ("SSH_AUTH_SOCK", "XDG_RUNTIME_DIR")]
    return filter(exists, places)


def _without_repeats(wanted: dict[Path, Access], state: Path) -> Layout:
    layout = Layout({}, [], [])
    for path, access in sorted(wanted.items(), key=lambda entry: entry[0].parts):
        outer = next((folder for folder in path.parents if folder in layout.entries), None)
        around = layout.entries[outer] if outer else Access.HIDE
        if outer and around is Access.WRITE and access is not Access.WRITE:
            # A mount point cannot be renamed. An ordinary folder above it could, and be replaced.
            between = path.parents[: path.parents.index(outer)]
            layout.entries.update(dict.fromkeys(reversed(between), Access.WRITE))
            layout.guarded.append(path)
        if access is not around or path == state:
            layout.entries[path] = access
    return layout


def _shows(layout: Layout, link: Path, shown: list[Path]) -> bool:
    return next((folder for folder in link.parents if folder in layout.entries), None) in shown
