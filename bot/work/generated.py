"""Which paths a tool wrote rather than a person: lock files, build output and vendored code."""

from collections.abc import Iterable
from fnmatch import fnmatchcase

from bot.git.program import Git

_FILE_NAMES = (
    *("*.lock", "*.lockb", "*.lockfile", "*-lock.json", "*-lock.yaml", "*.lock.json"),
    *("npm-shrinkwrap.json", "go.sum", "go.work.sum", "pylock*.toml", "Package.resolved"),
    *(".terraform.lock.hcl", "*.min.js", "*.min.css", "*.js.map", "*.css.map"),
    *("*.pb.go", "*_pb2.py", "*_pb2.pyi", "*_pb2_grpc.py", "*.generated.*", "*_generated.go"),
    "zz_generated*",
)
_FOLDERS = frozenset({"node_modules", "vendor", "_vendor", "third_party", "__generated__"})


def generated_among(git: Git, paths: Iterable[str]) -> set[str]:
    """Goes by well-known names, unless the `linguist-generated` attribute says otherwise."""
    asked = "".join(path + "\0" for path in paths)
    if not asked:
        return set()
    answer = git.text("check-attr", "--stdin", "-z", "linguist-generated", stdin=asked.encode())
    fields = answer.split("\0")
    return {
        path
        for path, value in zip(fields[0::3], fields[2::3], strict=False)
        if value in ("set", "true") or (value == "unspecified" and _named_so(path))
    }


def _named_so(path: str) -> bool:
    *folders, name = path.split("/")
    return not _FOLDERS.isdisjoint(folders) or any(fnmatchcase(name, n) for n in _FILE_NAMES)
