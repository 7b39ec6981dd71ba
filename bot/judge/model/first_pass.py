"""Asks the questions, and keeps the answers that quote the change."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from bot.agents.claude import CutOff, Refusal, TooLarge
from bot.judge.model.answers import FirstAnswer
from bot.judge.model.asking import Stopped
from bot.judge.model.diff import Diff
from bot.judge.model.memory import content_of
from bot.judge.model.parts import Section, heading, joined, shown_row
from bot.judge.model.quotes import Candidate, locate
from bot.judge.model.redacting import SECRET
from bot.judge.model.sitting import Sitting
from bot.judge.questions import Question

_HALVED = "halved"


@dataclass(frozen=True)
class SectionRead:
    section: Section
    candidates: list[Candidate]
    note: str


def read_part(
    sitting: Sitting, part: Sequence[Section], whole: Sequence[Question] = ()
) -> Iterator[SectionRead | Section]:
    """A section comes back bare if the reading stopped before it.

    `whole` is asked too, if all of the part goes in one request.
    """
    fresh = []
    for section in part:
        kept = sitting.memory.recall(*_key(sitting, section))
        if kept == _HALVED:
            for half in section.halves():
                yield from read_part(sitting, [half])
        elif kept:
            yield _restored(sitting, section, kept)
        else:
            fresh.append(section)
    if not fresh:
        return
    try:
        yield from _ask(sitting, fresh, whole if len(fresh) == len(part) else ())
    except Stopped:
        yield from fresh
    except (TooLarge, CutOff, Refusal) as error:
        if len(fresh) > 1:
            halves = [fresh[: len(fresh) // 2], fresh[len(fresh) // 2 :]]
        elif isinstance(error, Refusal):
            sitting.asker.pass_over(fresh[0].diff.entry.path)
            halves = []
            yield from fresh
        elif halves := [[half] for half in fresh[0].halves()]:
            sitting.memory.keep(_HALVED, *_key(sitting, fresh[0]))
        else:
            sitting.asker.fail(error)
            yield from fresh
        for smaller in halves:
            yield from read_part(sitting, smaller)


def read_whole(sitting: Sitting, reads: Sequence[SectionRead]) -> list[Candidate]:
    """Raises Stopped."""
    diffs = list(dict.fromkeys(read.section.diff for read in reads))
    kept = sitting.memory.recall("whole", sitting.whole_key)
    if kept is None:
        kept = _from_notes(sitting, reads)
        sitting.memory.keep(kept, "whole", sitting.whole_key)
    by_path = {diff.entry.path: diff for diff in diffs}
    return [Candidate(question, by_path[path], *rest) for question, path, *rest in kept]


def was_begun(sitting: Sitting, content: tuple[str, ...]) -> bool:
    return bool(sitting.memory.recall("begun", content))


def notes_of(reads: Sequence[SectionRead]) -> str:
    return "\n\n".join(read.note for read in reads)


def _ask(sitting: Sitting, part: list[Section], whole: Sequence[Question]) -> list[SectionRead]:
    answer = sitting.asker.first(sitting.prompts.first(joined(part), sitting.by_file, whole))
    for finding in answer.findings:
        if finding.question == SECRET:
            sitting.redactor.learn(finding.quote)
    diffs = list(dict.fromkeys(section.diff for section in part))
    found = _candidates(sitting, answer, diffs, sitting.by_file)
    reads = []
    for section in part:
        kept = {
            "found": [_stored(each) for each in found if each.diff is section.diff],
            "note": _note(sitting, answer, section),
        }
        sitting.memory.keep(kept, *_key(sitting, section))
        sitting.memory.keep(True, "begun", content_of(section.diff.entry))
        reads.append(_restored(sitting, section, kept))
    if whole:
        about_all = list(map(_stored, _candidates(sitting, answer, diffs, whole)))
        sitting.memory.keep(about_all, "whole", sitting.whole_key)
    return reads


def _from_notes(sitting: Sitting, reads: Sequence[SectionRead]) -> list[Any]:
    try:
        answer = sitting.asker.first(sitting.prompts.from_notes(notes_of(reads), sitting.whole))
    except (TooLarge, CutOff, Refusal) as error:
        if not (middle := len(reads) // 2):
            raise sitting.asker.fail(error) from None
        return _from_notes(sitting, reads[:middle]) + _from_notes(sitting, reads[middle:])
    diffs = [read.section.diff for read in reads]
    return list(map(_stored, _candidates(sitting, answer, diffs, sitting.whole)))


def _candidates(
    sitting: Sitting, answer: FirstAnswer, diffs: Sequence[Diff], asked: Sequence[Question]
) -> list[Candidate]:
    names, placed = {question.name for question in asked}, []
    for finding in answer.findings:
        for diff in diffs if finding.question in names else ():
            if diff.name == finding.path and (place := locate(diff, finding.quote, finding.line)):
                placed.append(Candidate(finding.question, diff, *place, finding.reason))
                sitting.redactor.learn_from(placed[-1])
                break
    return [
        replace(each, reason=sitting.redactor.reason(each.question, each.reason)) for each in placed
    ]


def _note(sitting: Sitting, answer: FirstAnswer, section: Section) -> tuple[int, int, str]:
    """Its line is kept as a row and a column, so that no code reaches the cache."""
    note = next((each for each in answer.notes if each.path == section.diff.name), None)
    place = locate(section.diff, note.quote, note.line) if note else None
    rows, column = place or (section.changed_rows, 0)
    return rows[0], column, sitting.redactor.note(note.summary) if note else "none was written"


def _stored(candidate: Candidate) -> list[Any]:
    path = candidate.diff.entry.path
    return [candidate.question, path, candidate.rows, candidate.column, candidate.reason]


def _restored(sitting: Sitting, section: Section, kept: dict[str, Any]) -> SectionRead:
    diff, (row, column, summary) = section.diff, kept["note"]
    found = [Candidate(question, diff, *rest) for question, _, *rest in kept["found"]]
    for candidate in found:
        sitting.redactor.learn_from(candidate)
    note = f"{heading(diff)}\nNote: {summary}\n{shown_row(diff, row, column)}"
    return SectionRead(section, found, note)


def _key(sitting: Sitting, section: Section) -> tuple[object, ...]:
    wording = [(question.name, question.wording) for question in sitting.by_file]
    return "section", wording, content_of(section.diff.entry), section.lines[0][0], section.text
