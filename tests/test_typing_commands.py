"""Commands as people type them, in chat and in a shell."""

import re
from importlib import import_module
from pathlib import Path

import pytest

from bot.errors import BadInput
from handlers.commands import registry
from handlers.commands.declaration import Command
from handlers.commands.parsing import split
from handlers.delivery.meaning import Thread, request_in
from handlers.delivery.surface import Inbound


def meaning(command, arguments):
    return " | ".join([command.name, *(f"{k}={v}" for k, v in arguments.items() if v)])


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("", "desk"),
        ("/land MINE", "desk | whose=mine"),
        ("Desk –all", "desk | all=True"),
        ("`forecast --all`", "forecast | all=True"),
        ("show “my branch”", "show | work=my branch"),
        ("verdict f2 Not Real it's ours", "verdict | id=f2 | verdict=not-real | why=it's ours"),
        ('accept F2 the "--all" flag', 'accept | id=F2 | why=the "--all" flag'),
        ("start add a --wait flag —agent x", "start | words=add a --wait flag | agent=x"),
        ("show --help", "help | topic=show"),
    ],
)
def test_spellings(typed, meant):
    assert meaning(*registry.parse(split(typed))) == meant


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("desk --al", "Did you mean --all?"),
        ("start fix it --agnet mine", "Did you mean --agent?"),
        ("accept F1", "accept needs WHY"),
        ("doctor", "only in a shell"),
        ("what is ready?", "questions need the orchestrator"),
        ("verdict F1 rael", "Did you mean real?"),
        ("x" * 10_001, "The limit is 10,000"),
    ],
    ids=lambda text: text[:20],
)
def test_slips(typed, said):
    with pytest.raises(BadInput, match=said):
        registry.parse(split(typed))


@pytest.mark.parametrize(
    ("typed", "mentioned", "meant"),
    [
        ("real", True, "reply | id=F7 | words=real"),
        ("desk", False, "reply | id=F7 | words=desk"),
        ("desk", True, "desk"),
        ("show me why it matters", True, "reply | id=F7 | words=show me why it matters"),
        ("accept admins only", True, "accept | id=F7 | why=admins only"),
        ("accept F7 admins only", False, "accept | id=F7 | why=admins only"),
    ],
)
def test_in_a_findings_thread(typed, mentioned, meant):
    request = request_in(
        Inbound("slack", "k", "message", "U", text=typed, mentioned=mentioned), Thread(7)
    )
    assert meaning(request.command, request.arguments) == meant


def test_the_shell_takes_its_options_anywhere_and_reports_by_status(landdesk, repo, tmp_path):
    assert landdesk("—json", f"--repo={repo.path}", "DESK").out.startswith("{")
    assert landdesk("desk", "--repo", tmp_path).status == 2
    assert landdesk("desk", "--repo").status == 2
    assert "Did you mean run?" in landdesk("rn").err
    assert "--repo PATH" in landdesk.text("--help")


def test_every_declared_command_is_listed_and_documented():
    folder = Path(registry.__file__).parent
    modules = (import_module(f"handlers.commands.{file.stem}") for file in folder.glob("[a-z]*.py"))
    declared = {c.name for m in modules for c in vars(m).values() if isinstance(c, Command)}
    assert declared == {command.name for command in registry.every_command()}
    manual = (folder.parents[1] / "docs/commands.md").read_text()
    assert [name for name in declared if not re.search(rf"`{name}\b", manual)] == []


def test_an_option_left_empty_is_refused(landdesk):
    refused = landdesk("desk", "--project=")
    assert refused.status == 2 and "--project needs a value" in refused.err
