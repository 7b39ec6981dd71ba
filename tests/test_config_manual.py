"""Holds the manual to the configuration's real keys and defaults, both ways."""

import re
import tomllib
from dataclasses import MISSING, fields, is_dataclass
from pathlib import Path
from typing import get_args

import pytest

from bot.config.file import interpret
from bot.config.settings import Agent, Config, Project
from bot.errors import BadInput
from handlers.cli.own_commands import OWN_COMMANDS
from handlers.onboarding.apps.discord import PERMISSIONS
from handlers.onboarding.apps.slack import MANIFEST

DOCS = Path(__file__).parents[1] / "docs"
REQUIRED, NOTHING = "required", "nothing"


def real(table, prefix=""):
    """Each key with its default. NAME stands for a name of the user's choosing."""
    keys = {}
    for field in fields(table):
        inner = [kind for kind in kinds_in(field.type) if is_dataclass(kind)]
        if is_dataclass(field.type):
            keys |= real(field.type, f"{prefix}{field.name}.")
        elif inner:
            keys |= real(inner[0], f"{prefix}{field.name}.NAME.")
        elif field.default is MISSING and field.default_factory is MISSING:
            keys[prefix + field.name] = REQUIRED
        else:
            is_empty = field.default in (MISSING, None, "", ())
            keys[prefix + field.name] = NOTHING if is_empty else field.default
    return keys


def kinds_in(annotation):
    for kind in get_args(annotation):
        yield kind
        yield from kinds_in(kind)


def rows(page, section):
    text = (DOCS / page).read_text("utf-8").partition(f"\n## {section}\n")[2].partition("\n## ")[0]
    lines = (line for line in text.splitlines() if line.startswith("| `"))
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines]


def keys_in(cell):
    """`a.b`, `.c` is short for a.b and a.c."""
    first, *rest = re.findall(r"`\[?([\w.*-]+)\]?`", cell)
    return [first, *(first.rpartition(".")[0] * (key[0] == ".") + key for key in rest)]


def defaults_in(cell):
    """Words describe an empty default. One value may stand for all of a row's keys."""
    try:
        return tomllib.loads(f"values = [{cell.replace('`', '')}]")["values"]
    except tomllib.TOMLDecodeError:
        if "`" in cell and ", " in cell:
            return [defaults_in(one)[0] for one in cell.split(", ")]
        return [REQUIRED if cell == REQUIRED else NOTHING]


def documented(section, prefix=""):
    found = {}
    for keys, defaults, *_ in rows("configuration.md", section):
        keys, defaults = keys_in(keys), defaults_in(defaults)
        defaults *= len(keys) if len(defaults) == 1 else 1
        found |= {prefix + key: value for key, value in zip(keys, defaults, strict=True)}
    return found


def test_every_key_and_default_is_the_real_one():
    project = "projects.NAME."
    listed = documented("Shared keys") | documented("Shared keys", project)
    listed |= documented("Top-level keys") | documented("Projects", project)
    listed |= documented("People", "people.NAME.")
    for key in [key for key in listed if ".*." in key]:
        default = listed.pop(key)
        listed |= {key.replace("*", watch): default for watch in vars(Project("").watches)}
    actual = real(Config)
    del actual[f"{project}name"]  # It is the table's own, and refused as a key.
    assert listed == actual


def test_the_page_that_a_sub_table_links_to_names_its_keys():
    unexplained = []
    for section in ("Top-level keys", "Projects"):
        for keys, _, meaning in rows("configuration.md", section):
            for key in (key for key in keys_in(keys) if "." in key):
                pages = re.findall(r"\]\((\w+\.md)", meaning)
                text = "".join((DOCS / page).read_text("utf-8") for page in pages)
                if not re.search(rf"\b{key.rpartition('.')[2]}\b", text):
                    unexplained.append(key)
    assert unexplained == []
    agent_keys = [keys_in(row[0])[0] for row in rows("agents.md", "Configuring")]
    assert agent_keys[: len(fields(Agent))] == list(real(Agent))


@pytest.mark.parametrize(
    "page", sorted(p.name for p in DOCS.glob("*.md") if "```toml" in p.read_text("utf-8"))
)
def test_no_example_has_a_key_that_does_not_exist(page):
    for example in re.findall(r"```toml\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL):
        try:
            interpret(example, Path(page))
        except BadInput as problem:  # An excerpt may leave out what is required.
            assert re.fullmatch(r"\S+( \S+ is missing\.)+", str(problem))


def test_flags_scopes_and_permissions_are_those_of_the_code():
    flags = [flag for row in rows("setup.md", "init") for flag in keys_in(row[0])]
    assert flags == [f"--{param.name}" for param in OWN_COMMANDS["init"].params]
    scopes = [s for row in rows("slack.md", "Scopes") for s in re.findall("`(.*?)`", row[0])]
    assert sorted(scopes) == MANIFEST["oauth_config"]["scopes"]["bot"]
    page = " ".join((DOCS / "discord.md").read_text("utf-8").split())
    assert [name for name in PERMISSIONS.values() if name not in page] == []
