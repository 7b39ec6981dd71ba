"""What the hooks in pre-commit's configuration do."""

from bot.checks.discovery.documents import many, table, text, texts
from bot.checks.discovery.meaning import Meaning
from bot.checks.discovery.reader import Reader

FILE = ".pre-commit-config.yaml"
PROGRAMS = frozenset({"pre-commit", "prek"})


def hooks(reader: Reader) -> list[tuple[str, Meaning]]:
    """By id. Only a hook that is written out in the repository can be read."""
    found = []
    for repository in many(reader.files.yaml(FILE).get("repos")):
        for hook in map(table, many(table(repository).get("hooks"))):
            if "entry" in hook and hook.get("language") not in ("pygrep", "fail"):
                script = "./" if hook.get("language") == "script" else ""
                entry = " ".join(texts([hook["entry"], hook.get("args")]))
                found.append((text(hook.get("id")), reader.script(script + entry, "")))
    return found


def skip_list(reader: Reader, already: str) -> str:
    """A value for SKIP: hooks that are never run, and one that is about the branch's name."""
    refused = [name for name, meaning in hooks(reader) if meaning.refusal]
    return ",".join(filter(None, [already, "no-commit-to-branch", *refused]))
