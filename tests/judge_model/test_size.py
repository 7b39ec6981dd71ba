import threading

from bot.agents.allowance import Allowance
from bot.git.diffs import Entry
from bot.judge.model import files, parts
from bot.judge.questions import QUESTIONS
from tests.fakes.judge import changed_lines, is_second_pass
from tests.fakes.model import Fail, Say
from tests.judge_model.conftest import places
from tests.repos import numbered


def test_twenty_thousand_lines_are_read_in_full(bench):
    change = {f"m{n}.py": numbered(1000) for n in range(10)}
    change["big.py"] = numbered(10_000, l9999="os.system(a)", l5000="def new():")
    judged = bench.read(change)
    assert places(judged) == [("shell-injection", "big.py", 9999), ("missing-test", "big.py", 5000)]
    assert judged.unread == []
    assert set(bench.lines_read) == {
        (path, number, line)
        for path, text in change.items()
        for number, line in enumerate(text.splitlines(), 1)
    }
    *by_part, whole = bench.firsts
    assert ["## missing-test" in r.text for r in bench.firsts] == [False] * len(by_part) + [True]
    for request in by_part:
        (system,), (about, _) = request.body["system"], request.body["messages"][0]["content"]
        assert system == by_part[0].body["system"][0] and "cache_control" in about
        assert all(name in about["text"] for name in [*change, "Add export"])
    assert len(by_part) > 4 and len(whole.text) < 10_000


def test_one_huge_line_is_read_in_pieces(bench):
    words = [f"w{n};" for n in range(12_000)]
    words[9000] = "os.system(a);"
    (raised,) = bench.read({"a.js": "".join(words)}).raised
    assert set(words) <= {w + ";" for _, _, code in bench.lines_read for w in code.split(";")}
    assert len(bench.firsts) > 2
    assert raised.excerpt.startswith("…os.system(a);") and len(raised.excerpt) <= 200
    assert "os.system(a)" in bench.seconds[0].text


def test_parts_are_halved_until_the_model_can_take_them(bench):
    def small_model(request):
        lines = len(list(changed_lines(request)))
        if lines > 200:
            return Fail(400, "prompt is too long")
        return Say('{"findings": [', "max_tokens") if lines > 120 else bench.rule(request)

    bench.model.always = small_model
    judged = bench.read({"a.py": numbered(300, l150="os.system(a)"), "b.py": "def new(): 1\n"})
    assert places(judged) == [("shell-injection", "a.py", 150), ("missing-test", "b.py", 1)]
    answered = [r for r in bench.firsts if len(list(changed_lines(r))) <= 120]
    assert len({line for request in answered for line in changed_lines(request)}) == 301
    assert bench.read() == judged and not bench.model.requests


def test_the_ceiling_leaves_out_the_least_risky_and_asking_again_gets_further(bench, monkeypatch):
    monkeypatch.setattr(parts, "PART_FILES", 1)
    names = ["auth.py", "b.py", "tests/test_b.py", "a.md"]
    bench.commit({name: f"os.system({name})\n" for name in names})
    money = Allowance(0.14)
    judged = bench.read(allowance=money)
    assert places(judged) == [("shell-injection", "auth.py", 1)]
    assert [file.path for file in judged.unread] == [*names[1:], ""]
    assert "ceiling of $0.14" in judged.unread[0].reason and money.used <= 0.14

    judged = bench.read()
    assert bench.paths_read == set(names[1:])
    assert (len(judged.raised), judged.unread) == (4, [])


def test_a_candidate_that_could_not_be_doubted_leaves_its_file_unread(bench):
    bench.commit({"a.py": "".join(f"os.system({n})\n" for n in range(6))})
    judged = bench.read(allowance=Allowance(0.14))
    assert 0 < len(places(judged)) < 6 and judged.unread[0].path == "a.py"
    assert len(bench.read().raised) == 6
    assert (len(bench.firsts), len(bench.seconds)) == (0, 6 - len(judged.raised))


def test_a_second_pass_that_is_too_large_gets_less_code(bench):
    bench.model.always = lambda request: (
        Fail(413) if is_second_pass(request) and "|line 90" in request.text else bench.rule(request)
    )
    judged = bench.read({"a.py": numbered(99, l40="os.system(a)")})
    assert places(judged) == [("shell-injection", "a.py", 40)] and len(bench.seconds) == 2


def test_a_long_list_of_files_is_summarised_by_folder():
    paths = [f"src/p{n % 2}/file{n}.py" for n in range(1000)]
    entries = [Entry(path, path, "", "b", False, False, True) for path in paths]
    assert files.listing(entries) == "src/p0/ (500 files)\nsrc/p1/ (500 files)"


def test_one_part_warms_the_prompt_cache_and_the_rest_go_together(bench, monkeypatch):
    monkeypatch.setattr(parts, "PART_FILES", 1)
    together, seen = threading.Barrier(2, timeout=20), []

    def answer(request):
        if request is not bench.model.requests[0]:
            together.wait()
        seen.append(len(bench.model.requests))
        return bench.rule(request)

    bench.model.always = answer
    bench.read({"a.py": "a\n", "b.py": "b\n", "c.py": "c\n"}, questions=[QUESTIONS["unsafe-eval"]])
    assert seen == [1, 3, 3]
