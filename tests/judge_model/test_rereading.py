import subprocess
import sys
from dataclasses import replace

from bot.judge.model.quotes import still_there
from bot.judge.questions import QUESTIONS
from tests.fakes.judge import scripted_judge
from tests.judge_model.conftest import places


def test_only_what_an_answer_depends_on_makes_it_be_asked_again(bench):
    before = bench.read({"a.py": "os.system(a)\n", "b.py": "b\n"})
    assert bench.read({"b.py": "c\n"}, earlier=before.raised) == before
    assert (bench.paths_read, bench.seconds) == ({"b.py"}, [])
    reworded = [replace(question, guidance="Anew") for question in QUESTIONS.values()]
    for other in ({"name": "claude-opus-5-6"}, {"request": "Else"}, {"questions": reworded}):
        bench.read(**other)
        assert bench.paths_read == {"a.py", "b.py"}


def test_a_finding_keeps_its_identity_until_its_code_goes(bench):
    (first,) = bench.read({"a.py": "os.system(a + b)\n"}).raised

    # The first pass now quotes only a piece of it, and then misses it.
    for line, flags in [(2, {"os.system(": "shell-injection"}), (3, {})]:
        bench.model.always = scripted_judge(flags)
        wrapped = "x\n" * (line - 1) + "os.system(\n    a + b\n)\n"
        (again,) = bench.read({"a.py": wrapped}, earlier=[first]).raised
        assert (again.code_hash, again.lines, again.line) == (first.code_hash, first.lines, line)
        assert len(bench.seconds) == 1
        assert still_there(bench.git, bench.start, bench.end, first) == line

    assert places(bench.read({"a.py": "run([a, b])\n"}, earlier=[first])) == []
    assert not bench.seconds and still_there(bench.git, bench.start, bench.end, first) == 0


def test_a_finding_on_the_whole_is_doubted_again_when_another_file_changes(bench):
    before = bench.read({"a.py": "def new(): 1\n"})
    assert places(before) == [("missing-test", "a.py", 1)]
    bench.model.always = scripted_judge({}, confirm=lambda request: "covers()" not in request.text)
    assert places(bench.read({"test_a.py": "covers()\n"}, earlier=before.raised)) == []
    assert len(bench.seconds) == 1


def test_looking_for_a_quote_does_not_load_the_sdk():
    code = "import sys, bot.judge.model.quotes; sys.exit('anthropic' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
