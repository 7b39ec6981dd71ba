"""Builds changes from text, so that a test states only the code it is about."""

from difflib import SequenceMatcher

from bot.judge.change import FileChange
from bot.judge.rules.reading import read


def change(path, after, before="", generated=False):
    removed, added = set(), set()
    matcher = SequenceMatcher(None, before.split("\n"), after.split("\n"), autojunk=False)
    for action, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if action != "equal":
            removed.update(range(old_start + 1, old_end + 1))
            added.update(range(new_start + 1, new_end + 1))
    return FileChange(path, before, after, frozenset(removed), frozenset(added), generated)


def hits(*changes):
    found, unread = read(changes)
    assert unread == []
    return found


def questions(path, after, before=""):
    return [hit.question for hit in hits(change(path, after, before))]


def in_function(suffix, body):
    """A path and a file in which `body` has the text parameter `name` and the number `count`."""
    lines = "".join(f"    {line}\n" for line in body.split("\n"))
    return f"app.{suffix}", {
        "py": f"def handle(name, count: int):\n{lines}",
        "js": f"async function handle(name) {{\n{lines}}}\n",
        "ts": f"async function handle(name: string, count: number) {{\n{lines}}}\n",
        "go": f"package app\n\nfunc handle(name string, count int) {{\n{lines}}}\n",
        "sh": f"handle() {{\n{lines}}}\n",
    }[suffix]
