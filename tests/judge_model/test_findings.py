from tests.judge_model.conftest import places
from tests.repos import numbered


def test_a_small_change_takes_one_request_and_one_for_each_candidate(bench):
    judged = bench.read({"cart.py": numbered(l7="    os.system(name)"), "b.py": "def new(): 1\n"})
    assert places(judged) == [("shell-injection", "cart.py", 7), ("missing-test", "b.py", 1)]
    first = judged.raised[0]
    assert (first.excerpt, first.lines, first.probability) == ("os.system(name)", 1, 0.9)
    assert (len(bench.firsts), len(bench.seconds), judged.unread) == (1, 2, [])
    assert bench.read() == judged
    assert not bench.model.requests
