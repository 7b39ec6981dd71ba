"""Cuts a CI log down to the part that failed."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Any

from bot.forges.forge import Failure, Job
from bot.secrets import mask
from bot.web import WebError, understood
from bot.wording import clipped

MOST_CHARACTERS = 6000
# Far more than is kept, so that a key which the cut would split is still seen whole.
_MASKED_CHARACTERS = 40_000
_STAMP = re.compile(r"^\d{4}-\d\d-\d\dT[\d:.]+Z (?:[0-9a-f]{2}[OE][ +])?", re.MULTILINE)
_CONTROL = re.compile(
    r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)?|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]"
)
_MARKER = re.compile(r"##\[(?:end)?group\]|::(?:end)?group::|section_(?:start|end):\d+:\S+")
_GITLAB_CLEAN_UP = re.compile(
    r"section_start:\d+:(?:after_script|\w+_on_failure|cleanup_file_variables)\b"
)


def explained(job: Job, read: Callable[[], tuple[str, str]]) -> Failure:
    """`read` gives the step and the text. Either may be empty."""
    try:
        with understood("The forge"):
            step, text = read()
    except WebError as error:
        if error.cause == "unreachable":
            raise
        step, text = "", f"The log could not be read. {error}"
    text = mask(_plain(text)[-_MASKED_CHARACTERS:])
    if len(text) > MOST_CHARACTERS:
        text = "…" + text[1 - MOST_CHARACTERS :]
    nothing = f"The forge has no log for it, and says only: {job.said}"
    return Failure(readable(step or job.name, 200), text or nothing)


def readable(text: str, most: int = 1000) -> str:
    """The start of something that CI wrote, masked."""
    return clipped(mask(_plain(text[:_MASKED_CHARACTERS])), most)


def actions_failure(steps: list[Any], log: str) -> tuple[str, str]:
    """For GitHub's and Gitea's Actions. Later steps and the clean-up are left out."""
    endings = ("failure", "timed_out", "cancelled")
    step: Any = next((s for ending in endings for s in steps if s["conclusion"] == ending), {})
    lines = log.split("\n")
    if step.get("completed_at"):
        # A step's time is cut to the second, and its last line can be written just after.
        ended = datetime.fromisoformat(step["completed_at"]).astimezone(UTC) + timedelta(seconds=2)
        limit = f"{ended:%Y-%m-%dT%H:%M:%S}"
        later = (n for n, line in enumerate(lines) if line > limit and _STAMP.match(line))
        lines = lines[: next(later, None) or None]
    log = _STAMP.sub("", "\n".join(lines))
    if not step.get("name", "").startswith("Post "):
        log = log.partition("\nPost job cleanup.")[0]
    if errors := list(re.finditer(r"^##\[error\].*", log, re.MULTILINE)):
        log = log[: errors[-1].end()]
        log = log[log.rfind("\n##[group]Run ") + 1 :]
    return step.get("name", ""), log


def gitlab_failure(trace: str) -> tuple[str, str]:
    """The step is the last command that the script echoed."""
    script, *clean_up = _GITLAB_CLEAN_UP.split(trace, maxsplit=1)
    script = _plain(script)
    ending = re.findall(r"ERROR: Job failed.*", "".join(clean_up))[-1:]
    commands = re.findall(r"^\$ (.+)", script, re.MULTILINE)
    return "".join(commands[-1:]), "\n".join([script, *ending])


def _plain(text: str) -> str:
    """As a terminal would show it: of a progress bar, only its last state."""
    lines = _MARKER.sub("", _CONTROL.sub("", _STAMP.sub("", text))).split("\n")
    return "\n".join(line.rstrip().rpartition("\r")[2] for line in lines).strip()
