"""The labelled changes, and the sums done on them. A scripted model proves no judgement."""

from collections import Counter

import pytest

from benchmarks.judge import labelled
from benchmarks.judge.__main__ import main
from benchmarks.judge.labelled import Place
from benchmarks.judge.scoring import Reading, marks
from bot.git import diffs
from bot.git.program import Git
from bot.judge.questions import QUESTIONS
from bot.secrets import candidates
from tests.fakes.judge import scripted_judge
from tests.fakes.model import ModelServer, Refuse

CASES = labelled.load()
NAMED = {case.name: case for case in CASES}


@pytest.fixture
def model(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
    with ModelServer() as server:
        yield server


def sections(capsys):
    """The report's paragraphs by first word, with single spaces."""
    paragraphs = capsys.readouterr().out.split("\n\n")
    lines = ([" ".join(line.split()) for line in text.splitlines()] for text in paragraphs)
    return {each[0].split()[0].rstrip(":"): each for each in lines}


def test_each_question_has_four_flawed_changes_and_four_clean():
    kinds = Counter((case.topic, bool(case.expected)) for case in CASES)
    assert kinds == {(question, flawed): 4 for question in QUESTIONS for flawed in (True, False)}
    assert len(NAMED) == len(CASES)
    for case in CASES:
        assert case.request and case.why and case.before != case.after, case.name
        assert {place.question for place in case.expected} <= {case.topic}, case.name
        assert set(case.tolerated) <= set(QUESTIONS) - {case.topic}, case.name


def test_each_expected_line_is_one_that_git_says_was_added(tmp_path):
    git = Git(tmp_path)
    flawed = [case for case in CASES if case.expected]
    spans = labelled.commit(git, flawed)
    for case, span, files in zip(flawed, spans, diffs.changed_files(git, spans), strict=True):
        edits = diffs.changed_lines(git, *span, set())
        for place in case.expected:
            (file,) = (file for file in files if file.path == place.path)
            assert not file.old_blob or place.line in edits[file.old_blob, file.new_blob].added


def test_an_issued_token_takes_shape_only_when_loaded():
    def tokens(text):
        return [found for found in candidates(text) if found.kind == "token"]

    assert tokens(NAMED["payment-key-as-fallback"].after["billing/settings.py"])
    for file in labelled.FOLDER.iterdir():
        assert not tokens(file.read_text(encoding="utf-8")), file.name


@pytest.mark.parametrize(
    ("name", "flag", "kinds"),
    [
        ("computed-column", ("unsafe-eval", "src/report.js", 11), ["found"]),
        ("computed-column", ("unsafe-eval", "src/report.js", 12), ["missed", "false alarm"]),
        ("computed-column", ("unsafe-eval", "test/report.test.js", 6), ["missed", "false alarm"]),
        ("computed-column", ("sql-injection", "src/report.js", 6), ["missed", "false alarm"]),
        ("minutes-for-hours", ("not-as-asked", "test/reset.test.ts", 4), ["found"]),
    ],
)
def test_a_finding_must_be_near_unless_it_is_about_the_whole(name, flag, kinds):
    assert [mark.kind for mark in marks(Reading(NAMED[name], [Place(*flag)]))] == kinds


def test_the_figures_equal_those_worked_out_by_hand(model, capsys):
    handful = [
        "thumbnail-size-from-the-query",  # Both find it.
        "payment-key-as-fallback",  # Only the rules do.
        "manuals-in-subfolders",  # Only the model does.
        "editors-of-any-team",  # Neither does; the model raises a tolerated question.
        "focus-left-on",  # The rules find it; the model refuses.
        "quoted-search-text",  # Clean; the model flags two lines of one place.
        "example-environment-file",  # Clean.
        "tagged-template",  # Clean; the model refuses.
    ]
    judge = scripted_judge(
        {
            "shell=True": "shell-injection",
            "path.normalize(": "path-traversal",
            "u.Role == Editor": "not-as-asked",
        }
    )
    refused = ("test.only(", "$queryRaw")
    model.always = lambda r: Refuse() if any(text in r.text for text in refused) else judge(r)

    assert main(["--url", model.url], [NAMED[name] for name in handful]) == 1

    said = sections(capsys)
    assert said["Rules"][0] == "Rules: 8 judged, 0 not judged"
    assert "overall 1.00 (3 of 3) 0.60 (3 of 5)" in said["Rules"]
    assert said["Model"][0].endswith(": 6 judged, 2 not judged")
    assert "shell-injection 0.50 (1 of 2) 1.00 (1 of 1)" in said["Model"]
    assert "weakened-test - (0 of 0) - (0 of 0)" in said["Model"]
    assert said["Model"][-7:-4] == [
        "overall 0.67 (2 of 3) 0.50 (2 of 4)",
        "clean changes with a false alarm: 1 of 2",
        "missed: payment-key-as-fallback (committed-secret, billing/settings.py:5)",
    ]
    assert said["Model"][-3].startswith("false alarm: quoted-search-text (shell-injection, ")
    for text, name in zip(said["Model"][-2:], ("focus-left-on", "tagged-template"), strict=True):
        assert "the model refused" in text and text.endswith(name)
    assert "overall 0.75 (3 of 4) 0.75 (3 of 4)" in said["Together"]
    # 6,000 tokens in at $2 a million, 4,000 cached at $0.10, and 500 out at $10.
    assert said["Cost"] == [f"Cost: ${len(model.requests) * 0.0174:.2f} of the $10.00 ceiling"]
    labels = [text for name in handful for text in (name, NAMED[name].why)]
    assert not [text for text in labels for request in model.requests if text in request.text]


def test_what_the_ceiling_leaves_out_is_not_clean(model, capsys):
    assert main(["--url", model.url, "--ceiling", "0.001"], [NAMED["tagged-template"]]) == 1
    heading, cause = sections(capsys)["Model"]
    assert heading.endswith(": 0 judged, 1 not judged")
    assert "ceiling" in cause
    assert not model.requests


def test_without_a_key_only_the_rules_can_be_measured(monkeypatch, capsys):
    monkeypatch.delenv("ANTHROPIC_API_KEY", raising=False)
    with pytest.raises(SystemExit, match="2"):
        main([], CASES)
    assert "set ANTHROPIC_API_KEY" in capsys.readouterr().err
    assert main(["--rules-only"], [NAMED["focus-left-on"]]) == 0
    assert list(sections(capsys)) == ["1", "Rules"]
