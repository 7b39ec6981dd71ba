"""Reads a change part by part, then as a whole, and says what came of it."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice

from bot.agents.claude import Claude
from bot.git.diffs import Entry, changed_files
from bot.git.program import Git, GitError
from bot.journal.cache import Cache
from bot.judge.change import Unread
from bot.judge.model import first_pass
from bot.judge.model.asking import Stopped
from bot.judge.model.diff import MOST_DIFF_BYTES, Diff, load
from bot.judge.model.files import choose
from bot.judge.model.first_pass import SectionRead
from bot.judge.model.memory import content_of
from bot.judge.model.parts import Section, joined, packed, sections_of
from bot.judge.model.quotes import Candidate, carried_over
from bot.judge.model.raised import Brief, Judged, Raised
from bot.judge.model.second_pass import Confirmed, confirm
from bot.judge.model.sitting import Sitting
from bot.judge.questions import rank
from bot.wording import listed

PARTS_AT_ONCE = 4


def read(claude: Claude, git: Git, cache: Cache, start: str, end: str, brief: Brief) -> Judged:
    """Blocks. A failure of the model's, or of git's, is part of the result."""
    try:
        if not (compared := changed_files(git, [(start, end)])):
            raise GitError("its commits no longer exist")
        (files,) = compared
        chosen, skipped = choose(git, start, [f for f in files if brief.only in ("", f.path)])
        sitting = Sitting(claude, cache, brief, files)
        reading = _Reading(sitting, git, brief.earlier, claude.allowance.ceiling)
        reading.run(chosen if sitting.questions else [])
    except GitError as error:
        return Judged(failure=str(error))
    asker = sitting.asker
    unread = reading.unread(chosen)
    return Judged(reading.raised(), skipped, unread, asker.why_not_judged, asker.stops_all)


class _Reading:
    def __init__(self, sitting: Sitting, git: Git, earlier: Sequence[Raised], ceiling: float):
        self._sitting, self._git = sitting, git
        self._earlier = [raised for raised in earlier if raised.question in sitting.questions]
        self._at_ceiling = f"the reading reached its ceiling of ${ceiling:,.2f}"
        self._carried: dict[Diff, list[Candidate]] = {}
        self._reads: dict[int, list[SectionRead]] = {}
        self._doubted: dict[Diff, list[Candidate]] = {}
        self._confirmed: list[Confirmed] = []
        self._left: dict[str, str] = {}
        self._taking, self._claiming = threading.Lock(), threading.Lock()

    def run(self, files: Sequence[Entry]) -> None:
        parts = packed(self._sections(files))
        opening = list(islice(parts, 2))
        if len(opening) == 1:
            self._read_part(0, opening[0], is_everything=not self._left)
        elif opening:
            queue = enumerate(chain(opening, parts))
            with ThreadPoolExecutor(PARTS_AT_ONCE) as pool:
                for worker in [pool.submit(self._work, queue) for _ in range(PARTS_AT_ONCE)]:
                    worker.result()
        if opening and self._sitting.whole:
            self._read_whole(joined(opening[0]) if len(opening) == 1 else "")

    def raised(self) -> list[Raised]:
        found = (each.raised(self._sitting.redactor) for each in self._confirmed)
        return sorted(found, key=lambda each: (rank(each.question), each.path, each.line))

    def unread(self, files: Sequence[Entry]) -> list[Unread]:
        """After a failure, it is the failure that says what is unknown."""
        paths = [] if self._sitting.asker.why_not_judged else [*(file.path for file in files), ""]
        return [Unread(path, self._left[path]) for path in paths if path in self._left]

    def _sections(self, files: Iterable[Entry]) -> Iterator[Section]:
        """A file is loaded only when its turn comes, and only if something can come of it."""
        for file in files:
            stopped = self._sitting.asker.stopped
            if stopped and not first_pass.was_begun(self._sitting, content_of(file)):
                self._left[file.path] = self._at_ceiling
                continue
            diff = load(self._git, file)
            if not diff.complete:
                self._left[file.path] = f"its diff is over {MOST_DIFF_BYTES // 10**6} MB"
            self._carried[diff] = carried_over(diff, self._earlier)
            for candidate in self._carried[diff]:
                self._sitting.redactor.learn_from(candidate)
            yield from sections_of(diff)

    def _work(self, queue: Iterator[tuple[int, list[Section]]]) -> None:
        while True:
            with self._taking:
                taken = next(queue, None)
            if not taken:
                return
            self._read_part(*taken)

    def _read_part(self, number: int, part: list[Section], is_everything: bool = False) -> None:
        """Its candidates are confirmed at once, so that the ceiling leaves finished work."""
        sitting = self._sitting
        self._reads[number] = []
        for read in first_pass.read_part(sitting, part, sitting.whole if is_everything else ()):
            if isinstance(read, Section):
                self._left[read.diff.entry.path] = self._at_ceiling
                continue
            self._reads[number].append(read)
            section = read.section
            earlier = [
                each
                for each in self._carried[section.diff]
                if section.holds(each.rows[0]) and not sitting.questions[each.question].whole
            ]
            others = joined(other for other in part if other.diff is not section.diff)
            self._confirm([*earlier, *read.candidates], others)

    def _read_whole(self, everything: str) -> None:
        sitting = self._sitting
        reads = [read for number in sorted(self._reads) for read in self._reads[number]]
        try:
            # What seems to be missing may be in a file that nobody read.
            if self._left:
                raise Stopped
            found = first_pass.read_whole(sitting, reads)
        except Stopped:
            titles = listed([f"“{question.title}”" for question in sitting.whole])
            cause = next(iter(self._left.values()), self._at_ceiling)
            self._left[""] = f"{titles} could not be asked, since {cause}"
            return
        carried = chain.from_iterable(self._carried.values())
        earlier = [each for each in carried if sitting.questions[each.question].whole]
        self._confirm([*earlier, *found], everything or first_pass.notes_of(reads))

    def _confirm(self, candidates: Iterable[Candidate], wider: str) -> None:
        for new in sorted(candidates, key=lambda each: rank(each.question)):
            candidate = next(filter(new.overlaps, self._carried[new.diff]), new)
            with self._claiming:
                doubted = self._doubted.setdefault(candidate.diff, [])
                if any(map(candidate.overlaps, doubted)):
                    continue
                doubted.append(candidate)
            try:
                if confirmed := confirm(self._sitting, candidate, wider):
                    self._confirmed.append(confirmed)
            except Stopped:
                self._left[candidate.diff.entry.path] = self._at_ceiling
