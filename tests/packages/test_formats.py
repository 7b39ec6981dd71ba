"""Shapes that the real lockfiles lack, and files that cannot be read."""

import json
import re

import pytest

from bot.packages.formats import kind_of, parse

AT = "https://registry.example"
BOMB = "a: &a [x, x]\n" + "".join(f"a{n}: &a [*a, *a, *a, *a]\n" for n in range(60))
INSTALLED = {
    "": {"name": "shop", "version": "1.0.0"},
    "web": {"version": "1.0.0"},
    "node_modules/web": {"link": True, "resolved": "web"},
    "node_modules/copy": {"version": "1.0.0", "resolved": "file:../copy"},
    "node_modules/alias": {"name": "@s/a", "version": "1.0.0", "resolved": f"{AT}/a.tgz"},
    "web/node_modules/x/node_modules/@s/b": {"version": "2.0.0", "inBundle": True},
}
NESTED = {
    "alias": {"version": "npm:@s/a@1.0.0", "dependencies": {"b": {"version": "2.0.0"}}},
    "own": {"version": "file:../own"},
}
SAMPLES = {
    "requirements.txt": (
        f"""# café
--index-url https://ana:hunter2@registry.example/simple
Zope.Interface[test] == 6.0 ; python_version < "3.12" \\
    --hash=sha256:00 \\
    --hash=sha256:11  # via x==9
b>=1,===2.0+cpu
loose>=1.0 ; python_version == "3.11"
wild==1.*
-e .
direct @ {AT}/direct-1.whl
# gone==1.0
""",
        [f"b 2.0+cpu {AT}/simple", f"zope-interface 6.0 {AT}/simple"],
    ),
    "uv.lock": (
        f"""version = 1
[[package]]
name = "shop"
source = {{ editable = "." }}
[[package]]
name = "a"
version = "1.0"
source = {{ registry = "{AT}/simple" }}
wheels = [
    {{ url = "{AT}/a.whl" }},
]
[[package]]
name = "b"
version = "2.0"
source = {{ git = "{AT}/b#00" }}
""",
        [f"a 1.0 {AT}/simple", f"b 2.0 git+{AT}/b#00"],
    ),
    "poetry.lock": (
        f"""[[package]]
name = "A"
version = "1.0"
source = {{ type = "legacy", url = "{AT}/simple" }}
[[package]]
name = "own"
version = "1.0"
source = {{ type = "directory", url = "../own" }}
[metadata]
lock-version = "2.1"
""",
        [f"a 1.0 {AT}/simple"],
    ),
    "pdm.lock": (
        '[metadata]\nlock_version = "4.5.0"\n[[package]]\nname = "a"\nversion = "1.0"\n'
        '[[package]]\nname = "own"\nversion = "1.0"\npath = "."\n',
        ["a 1.0"],
    ),
    "pylock.dev.toml": (
        f'lock-version = "1.0"\n[[packages]]\nname = "a"\nversion = "1.0"\nindex = "{AT}"\n'
        '[[packages]]\nname = "own"\nversion = "1.0"\ndirectory = { path = "." }\n',
        [f"a 1.0 {AT}"],
    ),
    "Pipfile.lock": (
        json.dumps({"_meta": {}, "develop": {"A": {"version": "==1.0"}, "own": {"path": "."}}}),
        ["a 1.0"],
    ),
    "package-lock.json": (
        json.dumps({"lockfileVersion": 2, "packages": INSTALLED, "dependencies": NESTED}),
        [f"@s/a 1.0.0 {AT}/a.tgz", "@s/b 2.0.0"],
    ),
    "npm-shrinkwrap.json": (json.dumps({"dependencies": NESTED}), ["@s/a 1.0.0", "b 2.0.0"]),
    "bun.lock": (
        '{"lockfileVersion": 1, "packages": {"x": ["@s/a@1.0.0", "", {}], '
        '"web": ["web@workspace:web"],\n},\n}',
        ["@s/a 1.0.0"],
    ),
    "5/pnpm-lock.yaml": (
        f"""lockfileVersion: 5.4
packages:
  /@s/snake_case/1.0.0_@s+peer@2.0.0:
    resolution: {{integrity: x}}
  ? /long/2.0.0-rc.1_peer@2.0.0
  : resolution: {{integrity: x}}
    dev: true
  forge.example/ana/c/00:
    resolution: {{tarball: {AT}/c.tgz}}
    name: c
    version: 3.0.0
""",
        ["@s/snake_case 1.0.0", f"c 3.0.0 {AT}/c.tgz", "long 2.0.0-rc.1"],
    ),
    "reformatted/pnpm-lock.yaml": (
        """---
lockfileVersion: '9.0'
packages:
  pnpm@11.0.0:
    resolution: {integrity: x}
---
lockfileVersion: "9.0"
packages:
    "@s/a@1.0.0":
        resolution:
            {
                integrity: x,
            }
    own@file:own:
        resolution: { directory: own, type: directory }
        version: 1.0.0
""",
        ["@s/a 1.0.0", "pnpm 11.0.0"],
    ),
    "classic/yarn.lock": (
        f"""# yarn lockfile v1

"alias@npm:@s/a@^1", "@s/a@^1":
  version "1.0.0"
  resolved "{AT}/a.tgz"
  dependencies:
    version "^9"

"own@file:../own":
  version "1.0.0"
""",
        [f"@s/a 1.0.0 {AT}/a.tgz"],
    ),
    "berry/yarn.lock": (
        """__metadata:
  version: 8

"alias@npm:a@^1":
  version: 1.0.0
  resolution: "a@npm:1.0.0::__archiveUrl=https%3A%2F%2Fregistry.example%2Fa.tgz"

"shop@workspace:.":
  version: 0.0.0-use.local
  resolution: "shop@workspace:."
""",
        [f"a 1.0.0 {AT}/a.tgz"],
    ),
    "Cargo.lock": (
        'version = 4\n[[package]]\nname = "shop"\nversion = "1.0.0"\n'
        f'[[package]]\nname = "a_b"\nversion = "1.0.0"\nsource = "sparse+{AT}/"\n',
        [f"a_b 1.0.0 sparse+{AT}/"],
    ),
    "go.mod": (
        """module example.com/shop
replace example.com/a => example.com/fork v1.5.0
require(
\texample.com/a v1.0.0 // indirect
\t"example.com/b" v2.0.0+incompatible
\texample.com/own v0.0.0
)
exclude example.com/c v1.0.0
replace (
\texample.com/b v1.0.0 => example.com/unused v1.0.0
\texample.com/own => ../own
)
""",
        ["example.com/b 2.0.0+incompatible", "example.com/fork 1.5.0"],
    ),
}


@pytest.mark.parametrize("path", SAMPLES)
def test_what_it_locks_however_it_was_saved(path):
    text, expected = SAMPLES[path]
    windows = text.replace("\n", "\r\n")
    for content in (text.encode(), windows.encode("utf-8-sig"), windows.encode("utf-16")):
        reading = parse(kind_of(path), content)
        assert (reading.problem, [" ".join(row).strip() for row in reading.locked]) == (
            "",
            expected,
        )


def test_a_file_that_cannot_be_read_says_why():
    for name, text, reason in [
        ("requirements.txt", "a==1\n<<<<<<< HEAD\nb==1\n=======\nb==2\n>>>>>>> x\n", "conflict"),
        ("requirements.txt", "a==1\nb=2\n", "line 2 is not a requirement"),
        ("requirements.txt", "a\0=\0=\0", "not text"),
        ("yarn.lock", "version https://git-lfs.github.com/spec/v1\nsize 9\n", "LFS pointer"),
        ("yarn.lock", "a@^1:\n", "lacks 'version'"),
        ("yarn.lock", "<html>", "would not write “<html>”"),
        ("pnpm-lock.yaml", "lockfileVersion: '9.0'\n" + BOMB, "would not write “a: &a"),
        ("pnpm-lock.yaml", "lockfileVersion: '12.0'\n", "version 12.0 of its format"),
        ("package-lock.json", '{"lockfileVersion": 4}', "version 4 of its format"),
        ("package-lock.json", '{"lockfileVersion": 3,\n', "not JSON at line 2"),
        ("package-lock.json", "[]", "not laid out as"),
        ("package-lock.json", "[" * 100_000, "nested too deeply"),
        ("package-lock.json", "\n", "it is empty"),
        ("uv.lock", "version = 2\n", "version 2 of its format"),
        ("uv.lock", 'version = 1\n[[package]]\nx = [\n  "a",\n]\n?\n', "not TOML: .*line 6"),
        ("Cargo.lock", '[[package]]\nname = "a"\nversion = 1\nsource = ""\n', "not laid out as"),
        ("go.mod", "require (\n\ta v1.0.0\n", "never closed"),
        ("go.mod", "module a\nrequire b\n", "line 2"),
    ]:
        reading = parse(name, text.encode())
        assert re.search(reason, reading.problem) and not reading.locked, (name, reading.problem)


def test_which_files_list_requirements():
    yes = "requirements-dev.txt test_requirements.txt requirements/extras/s3.txt constraints.txt"
    no = "requirements.in requirements/README.txt notes.txt a/node_modules/b/requirements.txt"
    assert [path for path in f"{yes} {no}".split() if kind_of(path)] == yes.split()
