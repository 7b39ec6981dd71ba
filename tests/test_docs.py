"""The manual against the code. test_config.py holds the configuration's page."""

import re
from pathlib import Path

import pytest

from bot.watches.catalogue import BUILT_IN
from handlers.cli.shell import OWN_COMMANDS
from handlers.commands.registry import NAMES, every_command, named

ROOT = Path(__file__).parents[1]
PAGES = {file: file.read_text() for file in (ROOT / "README.md", *ROOT.glob("docs/*.md"))}
EVERYWHERE = {"--repo", "--config", "--json", "--help"}


def command_rows():
    """Each usage in the table of commands, with the role that its row gives."""
    table = PAGES[ROOT / "docs/commands.md"].split("| Command | Role | Does |")[1].split("\n\n")[0]
    rows = re.findall(r"^\| (`.*?) \| (\w+)", table, re.MULTILINE)
    return [(usage, role) for cell, role in rows for usage in re.findall("`(.*?)`", cell)]


def test_the_table_has_every_command_at_its_least_role_and_no_other():
    order = ["anyone", "reader", "member", "admin"]
    least = {}
    for usage, role in sorted(command_rows(), key=lambda row: -order.index(row[1])):
        least[usage.split()[0]] = role.replace("anyone", "reader")
    assert least == {one.name: one.role.name.lower() for one in every_command()}


def test_the_shells_own_commands_are_there():
    page = PAGES[ROOT / "docs/commands.md"]
    assert [name for name in OWN_COMMANDS if f"`landdesk {name}" not in page] == []


def test_every_option_is_described():
    manual = "".join(PAGES.values())
    options = ((c.name, p) for c in every_command() for p in c.params)
    missing = [(n, p.name) for n, p in options if "--" in p.usage and f"--{p.name}" not in manual]
    assert missing == []


def test_every_option_shown_with_a_command_exists():
    shown = re.findall(r"`(?:landdesk |/land |/)?(\w+) ([^`]*)`", "".join(PAGES.values()))
    unknown = [
        (name, option)
        for name, rest in shown
        if name in NAMES
        for option in set(re.findall(r"--[\w-]+", rest)) - EVERYWHERE
        if option[2:] not in {param.name for param in named(name).params}
    ]
    assert unknown == [("desk", "--al")]  # The orchestrator's page shows a typo being mended.


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page]):
        target = (page.parent / path).resolve() if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            slugs = [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
            assert anchor in slugs, f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    table = PAGES[ROOT / "README.md"].split("## Docs")[1]
    assert [p.name for p in ROOT.glob("docs/*.md") if f"(docs/{p.name})" not in table] == []


def test_the_sample_watch_works(repo, landdesk, monkeypatch):
    sample = {}
    exec(PAGES[ROOT / "docs/extending.md"].split("```python")[1].split("```")[0], sample)
    monkeypatch.setitem(BUILT_IN, "licence", sample["WATCH"])
    assert landdesk.json("watch", "look", "licence")["result"] == "found something"
    repo.commit({"LICENSE": "MIT\n"})
    assert landdesk.json("watch", "look", "licence")["result"] == "found nothing"
