"""The engine over every branch of a repository, and git's own word on the same pairs."""

import re
import subprocess
from itertools import combinations

from bot.forecast.conflicts import Conflicts
from bot.git.history import Graph
from bot.git.merges import merge_rules
from bot.git.repository import Repository

UNKNOWN = "unknown"


def engine_and_pairs(folder, cache):
    repository = Repository(folder)
    tips = repository.git.text("for-each-ref", "--format=%(objectname)", "refs/heads").split()
    rules = merge_rules(repository, repository.settings())
    conflicts = Conflicts(repository, cache, Graph(repository.git, tips, None), rules)
    return conflicts, list(combinations(dict.fromkeys(tips), 2))


def verdicts(conflicts, pairs):
    """Each pair's conflicting paths, None if it is clean, or UNKNOWN."""
    paths, unknown = conflicts.among(pairs)
    return {pair: UNKNOWN if pair in unknown else paths.get(pair) for pair in pairs}


def gits_verdicts(folder, pairs):
    """Shares no code with the engine."""

    def merge_tree(*args, stdin=None):
        command = ["git", "-C", folder, "-c", "core.looseCompression=0", "merge-tree", "-z"]
        return subprocess.run(
            [*command, "--name-only", "--no-messages", *args], input=stdin, capture_output=True
        )

    def alone(pair):
        done = merge_tree(*pair)
        answered = done.stdout and done.returncode in (0, 1)
        return _verdict(done.returncode == 0, done.stdout) if answered else UNKNOWN

    batch = merge_tree("--stdin", stdin="".join(f"{a} {b}\n" for a, b in pairs).encode())
    if batch.returncode:
        return {pair: alone(pair) for pair in pairs}
    return read_batch(pairs, batch.stdout)


def read_batch(pairs, output):
    records = zip(pairs, output.split(b"\0\0")[:-1], strict=True)
    return {pair: _verdict(record.startswith(b"1"), record[2:]) for pair, record in records}


def _verdict(clean, tree_and_paths):
    paths = tree_and_paths.decode(errors="replace").split("\0")[1:]
    return None if clean else sorted({re.sub(r"~[0-9a-f]{40,}.*", "", p) for p in paths if p})
