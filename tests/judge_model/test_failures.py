from bot.agents.allowance import Allowance
from bot.judge.model import parts
from tests.fakes.judge import is_second_pass, second_answer
from tests.fakes.model import Fail, Refuse, Say


def test_each_failure_names_its_cause_and_stops_the_reading(bench, monkeypatch):
    monkeypatch.setattr(parts, "PART_FILES", 1)
    bench.commit({"a.py": "a\n", "b.py": "b\n"})
    for step, cause in [
        (Fail(404), "no model claude-sonnet-5-6"),
        (Fail(529), "service failed (529"),
        (Say("All fine!"), "malformed"),
        (Say('{"findings": [{"path": 1}], "notes": []}'), "malformed"),
    ]:
        bench.model.always = lambda _, step=step: step
        judged = bench.read()
        assert cause in judged.failure
        assert (len(bench.model.requests), judged.raised) == (1, [])
    for step, cause in [
        (Say("{", "max_tokens"), "cut off"),
        (Fail(413), "too large"),
        (Refuse(), "refused a.py and b.py"),
    ]:
        bench.model.always = lambda _, step=step: step
        assert cause in bench.read().failure


def test_a_failed_second_pass_raises_nothing_and_loses_nothing(bench):
    bench.model.always = lambda request: (
        second_answer(probability=90) if is_second_pass(request) else bench.rule(request)
    )
    judged = bench.read({"a.py": "os.system(a)\n"})
    assert "malformed" in judged.failure and not judged.raised
    bench.model.always = bench.rule
    assert len(bench.read().raised) == 1 and not bench.firsts


def test_another_budget_is_a_failure_rather_than_a_shorter_reading(bench):
    judged = bench.read({"a.py": "a\n"}, Allowance(3, lambda: (0.01, "today's budget")))
    assert "today's budget" in judged.failure
    assert not judged.unread and not bench.model.requests
