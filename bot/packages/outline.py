"""The indented tables that pnpm and Yarn write, one level at a time.

A YAML library takes seconds over a large lockfile, mostly on levels that nobody needs.
Aliases are refused, so nothing can expand.
"""

import re

from bot.packages.reading import Refused

_COMMENT = re.compile(r"\n *+#.*")
_LONG_KEY = re.compile(r"\n( *+)\? (.*)\n *+: ")
_INDENT = re.compile(r"\n( *+)\S")
_ENTRY = re.compile(r"""("[^"\n]*+"|'[^'\n]*+'|[\w"'@/.].*?):(?: ++|(?=\n)|\Z)""")


def document(text: str) -> dict[str, str]:
    text = _COMMENT.sub("", "\n" + text)
    return table(_LONG_KEY.sub(r"\n\1\2:\n\1  ", text) if "? " in text else text)


def table(block: str) -> dict[str, str]:
    """Each key with the text under it, which `table` or `scalar` reads in turn."""
    if block.strip() in ("", "{}"):
        return {}
    first = _INDENT.search(block)
    if not first or block[: first.start()].strip():
        raise _unexpected(block)
    depth, entries = len(first[1]), {}
    for entry in re.split(rf"\n {{0,{depth}}}+(?=\S)", block)[1:]:
        if not (key := _ENTRY.match(entry)) or entry.startswith(("&", "*"), key.end()):
            raise _unexpected(entry)
        entries[scalar(key[1])] = entry[key.end() :]
    return entries


def scalar(text: str) -> str:
    return text.strip().strip("\"'")


def _unexpected(text: str) -> Refused:
    line = text.strip().partition("\n")[0][:2000]
    return Refused(f"its package manager would not write “{line}”")
