"""A pull request's title and text. Whatever people, agents or tools wrote stays text in it."""

import re

from bot.desk.row import Row
from bot.judge.findings import Finding
from bot.secrets import mask
from bot.tasks.spend import cost
from bot.tasks.task import Task
from bot.wording import clipped, duration

_BEGIN, _END = "<!-- landdesk -->", "<!-- /landdesk -->"
_OURS = re.compile(f"{_BEGIN}.*{_END}", re.DOTALL)
_MOST_QUOTED = 8000
_MOST_LISTED = 50


def title(row: Row, task: Task) -> str:
    own = [commit for commit in row.work.commits if len(commit.parents) < 2]
    words = own[0].subject if len(own) == 1 else task.headline
    # A forge would act on a mention, or close the issue that a title names.
    return re.sub(r"([@#])(?=\w)", "\\1\u2060", clipped(" ".join(mask(words).split()), 100))


def body(row: Row, task: Task, despite_red: str, public: bool) -> str:
    """`despite_red` says who published red work, and why."""
    sections = {
        "Request": f"{clipped(task.request.strip(), _MOST_QUOTED)}\n\nAsked by {task.asker.name}.",
        "The agent says" if task.turns else "What was done": clipped(
            task.said.strip(), _MOST_QUOTED
        ),
        f"Checks at {row.work.head[:9]}": "\n".join([*_checks(row), despite_red]),
        "Findings": "\n".join(_findings(row, public)),
        "Cost": _cost(task),
    }
    parts = (f"**{name}**\n\n{_fenced(text)}" for name, text in sections.items() if text)
    return "\n\n".join((_BEGIN, *parts, _END))


def merged(existing: str, ours: str) -> str:
    """What people have written around our part is kept."""
    replaced, count = _OURS.subn(lambda _: ours, existing, count=1)
    return replaced if count else f"{existing}\n\n{ours}".strip()


def _checks(row: Row) -> list[str]:
    if not row.facts.proof:
        return ["Unknown."]
    standing = row.facts.proof.standing
    lines = [
        f"{o.name}: {o.result}" + " (not required)" * (not o.required) for o in standing.outcomes
    ]
    lines += [f"{name}: left to CI" for name in standing.elsewhere]
    lines += [f"This changes its own checks: {path}" for path in standing.edits_checks]
    lines += [reason.text for reason in row.reasons if "proved" in reason.text.partition(":")[0]]
    return lines[:_MOST_LISTED] or ["None were run." if standing.reason else "There are none."]


def _findings(row: Row, public: bool) -> list[str]:
    facts = row.facts
    shown = [finding for finding in facts.findings if not (public and finding.asked.security)]
    lines = [f"{f.id} {f.asked.title}, {f.path}:{f.line}: {_ruling(f)}" for f in shown]
    if any(finding.is_open and finding not in shown for finding in facts.findings):
        lines.append("It needs a member's review.")
    if facts.reading is None or facts.reading.unread:
        lines.append("Not all of it could be read.")
    judgement = facts.judgement
    by = f"the rules and {judgement.model}" if judgement and judgement.is_complete else "rules only"
    return [*(lines[:_MOST_LISTED] or ["None to report."]), f"Read by {by}."]


def _ruling(finding: Finding) -> str:
    if not finding.ruling:
        return "no verdict"
    return {"accept": "accepted"}.get(finding.ruling.kind, finding.ruling.kind.replace("-", " "))


def _cost(task: Task) -> str:
    if not task.turns:
        return "No model was used."
    spent = cost(task.dollars, task.unpriced)
    return " · ".join(filter(None, (spent, duration(task.seconds), task.agent, task.model)))


def _fenced(text: str) -> str:
    """Inside a fence nobody is pinged, and GitLab runs no /merge."""
    text = mask(text).strip().replace("<!--", "<!\u2060--")
    text = re.sub(r"(?m)^(\s*)(?=/\w|```|~~~)", "\\1\u2060", text)
    text = re.sub(r"([@#])(?=\w)", "\\1\u2060", text)
    return f"```text\n{text}\n```"
