"""The lockfiles of pnpm and Yarn."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from bot.packages.outline import document, scalar, table
from bot.packages.reading import Locked, is_folder, split_npm, supported

_PNPM_5_KEY = re.compile(r"[^/]*/((?:@[^/]+/)?[^/]+)/([^_(]+)")
_RESOLVED = re.compile(r"""\b(tarball|repo|directory):\s+["']?([^\s"',}]*)""")
_CLASSIC_FIELD = re.compile(r'\n ++"?(version|resolved)"?:? ++(.*)')


def pnpm(text: str) -> Iterator[Locked]:
    # A first document may lock pnpm itself and its plugins.
    for part in re.split(r"\n---(?=\n)", text.strip("-\n")):
        lock = document(part)
        major = supported(scalar(lock["lockfileVersion"]), "5", "6", "7", "9")
        for key, block in table(lock.get("packages", "")).items():
            package = table(block)
            origin = dict(_RESOLVED.findall(package["resolution"]))
            if "directory" in origin:
                continue
            if major == 5:
                name, version = found.groups() if (found := _PNPM_5_KEY.match(key)) else ("", "")
            else:
                name, version = split_npm(key.removeprefix("/").partition("(")[0])
            name = scalar(package.get("name", name))
            version = scalar(package.get("version", version))
            if version[:1].isdigit():
                source = f"git+{origin['repo']}" if "repo" in origin else origin.get("tarball", "")
                yield name, version, source


def yarn(text: str) -> Iterator[Locked]:
    lock = document(text)
    return _berry(lock) if lock.pop("__metadata", None) else _classic(lock)


def _classic(lock: dict[str, str]) -> Iterator[Locked]:
    for descriptors, block in lock.items():
        # The entry's own fields come before its dependencies, which may have the same names.
        package = dict(reversed(_CLASSIC_FIELD.findall(block.partition("ependencies:\n")[0])))
        name, wanted = split_npm(scalar(descriptors.partition(",")[0]))
        if wanted.startswith("npm:") and not re.match(r"npm:[~^<>=*]|npm:\d[^@]*$", wanted):
            name = split_npm(wanted.removeprefix("npm:"))[0]
        version, source = scalar(package["version"]), scalar(package.get("resolved", ""))
        on_disk = not source and wanted.startswith((".", "/"))
        if not (on_disk or is_folder(wanted) or is_folder(source)):
            yield name, version, source


def _berry(lock: dict[str, str]) -> Iterator[Locked]:
    for block in lock.values():
        package = table(block)
        name, reference = split_npm(scalar(package["resolution"]))
        # What a patch applies to has an entry of its own.
        if is_folder(reference) or reference.startswith("patch:"):
            continue
        if reference.startswith("npm:"):
            reference = unquote(reference.partition("__archiveUrl=")[2])
        yield name, scalar(package["version"]), reference
