"""The locked versions that the vulnerabilities watch asks about."""

from collections import defaultdict

from bot.journal.cache import Cache
from bot.tasks.store import Tasks
from bot.wording import counted
from handlers.cards.card import Card, Line, code, dim, item, line
from handlers.cards.desk import problem_lines
from handlers.commands.caller import Caller
from handlers.commands.declaration import PROJECT, Answer, Param, Role, command


@command(
    "deps",
    "The package versions that the project's lockfiles hold",
    Param("all", "List every package, not only each file's count", "flag"),
    PROJECT,
    role=Role.MEMBER,
)
def deps(caller: Caller, tasks: Tasks, all: bool) -> Answer:
    """A shell is asked about the files that it stands in; chat, about the base."""
    from bot.packages import inventory

    seat, cache = caller.one_seat(), Cache(tasks.journal.file.parent)
    repository = seat.lookout.repository
    if caller.in_shell and repository.folder != repository.git_dir:
        locked, place = inventory.read_folder(repository, cache), "the working tree"
    else:
        base = seat.lookout.glance().trunk
        locked, place = inventory.read(repository.git, base.head, cache), base.name
    by_file = defaultdict(list)
    for package in locked.packages:
        by_file[package.file].append(package)
    unread = [f"Could not read {file.file}: {file.reason}" for file in locked.unreadable]
    lines: list[Line] = problem_lines(unread)
    for file in locked.files:
        lines.append(line(code(file), dim(f" · {counted(len(by_file[file]), 'package')}")))
        lines += (item(f"{p.name} {p.version}") for p in by_file[file] if all)
    if not lines:
        lines.append(line(f"There is no lockfile in {place}."))
    elif locked.packages and not all:
        lines.append(line(dim(f"Read from {place}. deps --all lists each package.")))
    data = {
        "packages": [
            {"ecosystem": p.ecosystem, "name": p.name, "version": p.version, "file": p.file}
            for p in locked.packages
        ],
        "files": locked.files,
        "unread": list(map(vars, locked.unreadable)),
    }
    title = f"Dependencies · {seat.name} · {counted(len(locked.packages), 'locked version')}"
    return Answer(Card(title, tuple(lines)), data)
