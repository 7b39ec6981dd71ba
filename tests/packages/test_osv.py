import threading

import pytest

from bot.journal.cache import Cache
from bot.journal.database import Journal
from bot.packages.osv import Advisory, Vulnerable, vulnerable
from bot.packages.package import Package
from bot.packages.ranges import rank, spans
from bot.web import Web, WebError, within
from tests.fakes.osv import FakeOSV
from tests.forges.loopback import Answer


@pytest.fixture
def osv():
    with FakeOSV() as server:
        yield server


@pytest.fixture
def look(osv, tmp_path):
    web = Web(osv.url, Journal(tmp_path))
    return lambda *packages: vulnerable(web, packages, Cache(tmp_path))


def npm(version, name="ws", file="yarn.lock"):
    return Package(file, "npm", name, version, "https://registry.example/private")


def fetched(osv):
    return sorted(r.path.rpartition("/")[2] for r in osv.requests if r.method == "GET")


def test_one_finding_per_package_with_aliases_merged_through_a_third(osv, look):
    osv.add("npm", "ws", "GHSA-1", "0", "1.2.0", ["CVE-2026-1"], "Slow headers", "HIGH")
    osv.add("npm", "ws", "GSD-1", "0", "1.2.0")
    osv.add("npm", "ws", "OSV-1", "0", "", ["CVE-2026-1", "GSD-1"])
    osv.add("crates.io", "ws", "RUSTSEC-1", "0", "9.0.0")

    found = look(npm("1.1.9"), npm("1.1.10", file="web/yarn.lock"), npm("1.0.0", "clean"))

    ids, url = ("CVE-2026-1", "GHSA-1", "GSD-1", "OSV-1"), "https://osv.dev/vulnerability/GHSA-1"
    assert found == [
        Vulnerable(
            "npm",
            "ws",
            ("1.1.9", "1.1.10"),
            ("web/yarn.lock", "yarn.lock"),
            (Advisory("CVE-2026-1", ids, "Slow headers", "high", url),),
            {"1.1.9": "1.2.0", "1.1.10": "1.2.0"},
            (),
        )
    ]
    assert "private" not in str(osv.requests) and "yarn.lock" not in str(osv.requests)


@pytest.mark.parametrize(
    ("ranges", "fixed", "unfixed"),
    [
        ("A 0 1.9.0, B 0 1.10.0", "1.10.0", ""),
        ("A 0 0.9.5, A 1.0.0 1.0.5, A 2.0.0 2.0.5", "1.0.5", ""),
        ("A 0 1.0.5, A 2.0.0 2.3.0, B 0 2.1.0", "2.3.0", ""),
        ("A 0 1.0.5, B 0 -", "1.0.5", "B"),
        ("A 0 1.0.5, A 2.0.0 -, B 0 2.1.0", "2.1.0", "A"),
        ("A 0 -", "", "A"),
    ],
)
def test_the_lowest_version_that_clears_what_can_be_cleared(osv, look, ranges, fixed, unfixed):
    for id, start, end in map(str.split, ranges.split(",")):
        osv.add("npm", "ws", f"GHSA-{id}", start, end.strip("-"))
    (found,) = look(npm("1.0.0"))
    assert (found.fixed, found.unfixed) == ({"1.0.0": fixed}, tuple(f"GHSA-{i}" for i in unfixed))


def test_each_ecosystem_has_its_own_order_and_spelling(osv, look):
    pseudo = "0.0.0-20200101000000-abcdef123456"
    osv.add("Go", "example.com/net", "GO-1", "0", "0.0.0-20210101000000-123456abcdef")
    osv.add("PyPI", "zope-interface", "PYSEC-1", "0", "2.0.post1")
    osv.add("PyPI", "zope-interface", "PYSEC-2", "0", "2.0rc1")
    osv.records["PYSEC-1"]["affected"][0]["package"]["name"] = "Zope.Interface"

    go, python = look(
        Package("uv.lock", "PyPI", "zope-interface", "2.0b1"),
        Package("go.mod", "Go", "example.com/net", pseudo),
    )
    assert go.fixed == {pseudo: "0.0.0-20210101000000-123456abcdef"}
    assert python.fixed == {"2.0b1": "2.0.post1"}


def test_events_may_come_in_any_order_and_last_affected_is_no_fix():
    events = [{"last_affected": "3.0"}, {"fixed": "1.5"}, {"introduced": "2"}, {"introduced": "0"}]
    first, second = spans("PyPI", events)
    assert (first.fix, second.fix) == ("1.5", "")
    inside = [v for v in ("1.9", "2.0", "3.0", "3.1", "junk") if second.holds(rank("PyPI", v))]
    assert inside == ["2.0", "3.0"]


def test_batches_and_pages(osv, look):
    osv.page_size = 2
    for n in range(5):
        osv.add("npm", "ws", f"GHSA-{n}", "0", "2.0.0")
    others = [npm("1.0.0", f"z{n}") for n in range(1000)]

    (found,) = look(npm("1.0.0"), npm("1.0.0", file="web/yarn.lock"), *others)

    assert len(found.advisories) == 5
    assert sorted(len(r.body["queries"]) for r in osv.requests if r.body) == [1, 1, 1, 1000]


def test_a_record_is_fetched_again_only_when_it_changes(osv, look):
    osv.add("npm", "ws", "GHSA-1", "0", "")
    osv.add("npm", "ws", "GHSA-2", "0", "1.1.0")
    assert look(npm("1.0.0")) == look(npm("1.0.0"))
    osv.add("npm", "other", "GHSA-1", "0", "")
    osv.records["GHSA-1"]["withdrawn"] = "2026-02-01T00:00:00Z"

    assert [advisory.id for advisory in look(npm("1.0.0"))[0].advisories] == ["GHSA-2"]
    assert fetched(osv) == ["GHSA-1", "GHSA-1", "GHSA-2"]


def test_a_look_that_runs_out_of_time_keeps_what_arrived(osv, look):
    for n in range(3):
        osv.add("npm", "ws", f"GHSA-{n}", "0", "2.0.0")
    look(npm("9.0.0"))
    answer, released = osv.answer, threading.Event()

    def stalling(request):
        if request.path.endswith("GHSA-0"):
            released.wait()
        return answer(request)

    osv.answer = stalling
    with pytest.raises(WebError) as raised, within(1):
        look(npm("1.0.0"))
    released.set()

    assert raised.value.cause == "unreachable"
    assert len(look(npm("1.0.0"))[0].advisories) == 3
    assert fetched(osv) == ["GHSA-0", "GHSA-0", "GHSA-1", "GHSA-2"]


@pytest.mark.parametrize("body", [{}, {"results": []}, {"results": [{"vulns": [{}]}]}, b"<html>"])
def test_a_strange_answer_is_never_clean(osv, look, body):
    osv.answer = lambda _: Answer(body)
    with pytest.raises(WebError) as raised:
        look(npm("1.0.0"))
    assert raised.value.cause == "cannot tell"


def test_an_outage_is_an_error_unless_there_is_nothing_to_ask(osv, look):
    osv.down = True
    assert look() == []
    with pytest.raises(WebError, match="503"):
        look(npm("1.0.0"))
