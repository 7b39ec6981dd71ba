"""Turns a mistake that people have confirmed twice into a proposal for a check."""

import time
from collections.abc import Sequence
from functools import cache
from itertools import combinations

from bot.crew.site import Site
from bot.desk.forks import unapproved
from bot.git.program import Git
from bot.journal import events
from bot.journal.events import LANDDESK, Act
from bot.judge.findings import Finding, Findings
from bot.tasks import prompts
from bot.tasks.parked import Parked, Proposal
from bot.tasks.store import slug
from bot.tasks.task import Asker, Task

EXEMPT = "not-as-asked"
"""No machine can know what the next request will be."""
_PINS = "refs/landdesk/evidence/"


def learn(site: Site) -> None:
    journal, id = site.tasks.journal, site.lookout.id
    mark = f"lessons follow event {id}"
    if not (happened := events.after(journal, journal.mark(mark, 0))):
        return
    findings = Findings(journal)
    ours = (event for event in happened if event.project == id)
    touched = findings.numbered(events.numbers_in(ours, "F"))
    _pin(site, [finding for finding in touched if finding.persons_ruling])
    # Once an admin has decided a question's proposal, its old verdicts need not be read again.
    known = {q: Parked(journal).keyed(id, f"check for {q}") for q in {f.question for f in touched}}
    undecided = {q for q, p in known.items() if not p or p.state in ("parked", "withdrawn")}
    ruled = findings.ruled(id) if undecided - {EXEMPT} else []
    for question in undecided - {EXEMPT}:
        real = [f for f in ruled if f.question == question and f.is_real_to_people]
        _consider(site, f"check for {question}", sorted(real, key=lambda f: -f.number))
    journal.set_mark(mark, happened[-1].id)


def _consider(site: Site, key: str, real: Sequence[Finding]) -> None:
    parked = Parked(site.tasks.journal)
    known = parked.keyed(site.lookout.id, key)
    if known and known.state == "parked" and not {f.number for f in real} >= set(known.findings):
        parked.withdraw(known.number, "a verdict that it rested on has changed")
    elif known and known.state != "withdrawn":
        return
    exists = cache(site.lookout.repository.commit)
    pairs = (pair for pair in combinations(real, 2) if _are_two_changes(*pair))
    if pair := next((p for p in pairs if all(exists(finding.head) for finding in p)), None):
        _propose(site, key, pair[::-1])


def _are_two_changes(later: Finding, earlier: Finding) -> bool:
    if len({(finding.path, finding.scope, finding.code_hash) for finding in (later, earlier)}) == 1:
        return False  # A cherry-pick, or the same change read again after it landed.
    if later.work != earlier.work:
        return later.head != earlier.head
    # A branch's name may be used again once its work has landed.
    closings = [event.at for event in earlier.history if event.kind == "closed"]
    return earlier.state == "closed" and closings[-1] < later.history[0].at


def _pin(site: Site, findings: Sequence[Finding]) -> None:
    """Replays and proofs need these commits after their branch is gone. A secret's may go."""
    git = Git(site.lookout.repository.folder)
    kept = [finding for finding in findings if finding.question != "committed-secret"]
    for commit in filter(None, {c for finding in kept for c in (finding.start, finding.head)}):
        git.run("update-ref", "--no-deref", _PINS + commit, commit)  # It may be gone already.


def _propose(site: Site, key: str, pair: Sequence[Finding]) -> None:
    parked, id, asked = Parked(site.tasks.journal), site.lookout.id, pair[0].asked
    look = site.lookout.glance()
    foreign = [c for finding in pair for c in unapproved(site.lookout, look, finding.head)]
    task = Task(
        name=slug(f"catch {asked.title}"),
        project=id,
        request=f"Add a check to this project that catches this mistake: {asked.title}.",
        asker=Asker("", LANDDESK.name, ""),
        asked_at=time.time(),
        agent="",
        conversation=(prompts.about_a_new_check(pair),),
        proves=tuple((f.id, f.path, f.start, f.head) for f in pair),
        outside=bool(foreign),
    )
    why = (
        "People have ruled this real in two changes. An agent would add a lint rule, a hook or a"
        " test, and Landdesk would prove that it fails on both and passes on the base."
    )
    proposal = Proposal(
        project=id,
        key=key,
        title=f"Add a check for {asked.title}",
        why=why + " That runs code from a fork." * bool(foreign),
        commits=tuple(foreign),
        tasks=(task,),
        findings=tuple(finding.number for finding in pair),
    )
    parked.propose(proposal, Act(LANDDESK))
