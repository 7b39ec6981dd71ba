"""The command line that builds a room out of Linux namespaces."""

import os
import subprocess
from collections.abc import Iterable, Iterator
from pathlib import Path

from bot.runner.layout import Access, Layout
from bot.runner.room import Room

_ETC = """
    alternatives hosts host.conf resolv.conf nsswitch.conf gai.conf services protocols localtime
    timezone os-release debian_version mime.types ld.so.cache ld.so.conf ld.so.conf.d ld-musl*
    ssl/certs ssl/cert.pem ssl/openssl.cnf ca-certificates pki/ca-trust pki/tls/certs
    pki/tls/cert.pem pki/tls/openssl.cnf crypto-policies fonts java* maven/m2.conf maven/logging
    python3* perl php R
"""
_ISOLATION = (
    *("--unshare-user", "--unshare-pid", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try"),
    *("--cap-drop", "ALL", "--die-with-parent", "--new-session"),
)
_KERNEL = ("--proc", "/proc", "--dev", "/dev")
_INSTEAD_OF_ROOT = 1000
"""Some harnesses and many installers refuse to run as root."""
_INSTEAD_OF_STATE = Path("/landdesk")
"""The state folder is under ~/.local, and many programs pass over any path with a dot folder."""


def seen_as(folder: Path, state: Path) -> Path:
    """Where a program finds itself. The folder is at its own path as well."""
    real, state = folder.parent.resolve() / folder.name, state.resolve()
    return _INSTEAD_OF_STATE / real.relative_to(state) if state in real.parents else folder


def system_settings() -> list[Path]:
    return [path for pattern in _ETC.split() for path in Path("/etc").glob(pattern)]


def complaint(bwrap: str) -> str:
    """Why it cannot work on this machine. Empty when it can."""
    trial = [bwrap, *_ISOLATION, "--ro-bind", "/", "/", *_KERNEL, "/bin/sh", "-c", ":"]
    done = subprocess.run(trial, stdin=subprocess.DEVNULL, capture_output=True, env={}, text=True)
    return (done.stderr.strip() or f"status {done.returncode}") if done.returncode else ""


def command(bwrap: str, layout: Layout, room: Room, scratch: Path, cwd: Path) -> list[str]:
    user, group = os.getuid() or _INSTEAD_OF_ROOT, os.getgid() or _INSTEAD_OF_ROOT
    (scratch / "passwd").write_text(f"landdesk:x:{user}:{group}::{room.home}:/bin/bash\n")
    (scratch / "group").write_text(f"landdesk:x:{group}:\n")
    return [
        *(bwrap, *_ISOLATION, "--uid", str(user), "--gid", str(group)),
        *([] if room.hosts is None else ["--unshare-net"]),
        *("--tmpfs", "/tmp"),
        *("--ro-bind", str(scratch / "passwd"), "/etc/passwd"),
        *("--ro-bind", str(scratch / "group"), "/etc/group"),
        *_mounts(_places(layout, room.folder, cwd), layout.links, scratch / "empty"),
        *(*_KERNEL, "--chdir", "/", "--"),
    ]


def _places(layout: Layout, folder: Path, cwd: Path) -> Iterator[tuple[Path, Path, Access]]:
    """Each entry, and where it goes. Those in the folder are protected under both its names."""
    yield from ((path, path, access) for path, access in layout.entries.items())
    if cwd != folder:
        real = folder.resolve()
        yield Path("/"), _INSTEAD_OF_STATE, Access.HIDE
        yield real, cwd, Access.WRITE
        for path, access in layout.entries.items():
            if real in path.parents:
                yield path, cwd / path.relative_to(real), access


def _mounts(
    places: Iterable[tuple[Path, Path, Access]], links: list[Path], empty: Path
) -> Iterator[str]:
    empty.touch()
    emptied = []
    for path, place, access in places:
        if access is not Access.HIDE:
            yield from ("--bind" if access is Access.WRITE else "--ro-bind", str(path), str(place))
        elif path.is_dir():
            emptied.append(str(place))
            yield from ("--tmpfs", str(place))
        elif path.exists():
            yield from ("--ro-bind", str(empty), str(place))
    for link in links:
        yield from ("--symlink", str(link.readlink()), str(link))
    # Last, since the entries inside a hidden folder need their mount points made in it.
    for folder in emptied:
        yield from ("--remount-ro", folder)
