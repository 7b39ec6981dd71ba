"""Who gave a command, and the projects within their reach from where they gave it."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

from bot.config.settings import Person, Project
from bot.desk.look import Look
from bot.desk.lookout import Lookout, projects_by_id
from bot.errors import BadInput, LanddeskError, suggestion
from bot.journal.events import Act
from bot.judge.findings import Finding, Findings, number_in
from bot.tasks.store import Tasks
from bot.tasks.task import BRANCH_PREFIX, Asker, Task
from bot.wording import listed
from bot.work.survey import RECENT
from handlers.commands.declaration import Role


class NotAllowed(LanddeskError):
    def __init__(self, role: Role, projects: Sequence[Project]) -> None:
        names = listed([project.name for project in projects])
        super().__init__(f"Only {role.name.lower()}s of {names or 'a project'} can do that here.")
        self.role = role
        self.projects = projects


class NoSuchName(BadInput):
    """What was typed as a task or a finding is none."""


@dataclass(frozen=True)
class Seat:
    lookout: Lookout
    role: Role
    sees_everything: bool = True

    @property
    def name(self) -> str:
        return self.lookout.project.name


@dataclass(frozen=True)
class Caller:
    act: Act
    seats: tuple[Seat, ...]
    person: Person | None = None
    at_the_machine: bool = False
    """They can open the journal themselves, so every finding is within reach."""
    channel: str = ""
    lacks_role_in: tuple[Seat, ...] = ()
    wider: tuple[Seat, ...] = ()
    """The seats before --project narrowed them."""

    @property
    def name(self) -> str:
        return self.act.actor.name

    @property
    def in_shell(self) -> bool:
        """Only there is an answer's data printed."""
        return self.act.actor.surface == "shell"

    @property
    def asker(self) -> Asker:
        return Asker(self.act.actor.id, self.name, self.act.actor.surface, self.channel)

    @property
    def projects(self) -> dict[int, Project]:
        return projects_by_id(seat.lookout for seat in self.seats)

    def acting_as(self, role: Role) -> "Caller":
        allowed = tuple(seat for seat in self.seats if seat.role >= role)
        if not allowed and not self.at_the_machine:
            needed = max(role, Role.MEMBER)
            raise NotAllowed(needed, [seat.lookout.project for seat in self.seats])
        lacking = tuple(seat for seat in self.seats if seat.role < role)
        return replace(self, seats=allowed, lacks_role_in=lacking)

    def within(self, project: str) -> "Caller":
        chosen = tuple(seat for seat in self.seats if seat.name.casefold() == project.casefold())
        if not chosen:
            near = suggestion(project, (seat.name for seat in self.seats))
            raise BadInput(f"There is no project {project} here.{near}")
        return replace(self, seats=chosen, wider=self.wider or self.seats)

    def one_seat(self) -> Seat:
        if len(self.seats) > 1:
            names = listed([seat.name for seat in self.seats], 10)
            raise BadInput(f"Say which project with --project: {names}.")
        return self.seats[0]

    def looks(self, take: Callable[[Lookout], Look]) -> tuple[list[Look], list[str]]:
        """Each project as this caller may see it, and what went wrong. Raises if all failed."""

        def attempt(seat: Seat) -> Look | LanddeskError:
            try:
                return take(seat.lookout).seen_by(seat.sees_everything)
            except LanddeskError as error:
                return error if seat.sees_everything else LanddeskError("A member can see why.")

        with ThreadPoolExecutor(4) as pool:
            results = list(pool.map(attempt, self.seats))
        looks = [result for result in results if isinstance(result, Look)]
        failures = [
            (s, r) for s, r in zip(self.seats, results, strict=True) if not isinstance(r, Look)
        ]
        problems = [f"Could not look at {seat.name}: {error}" for seat, error in failures]
        if failures and not looks:
            raise type(failures[0][1])(" ".join(problems))
        for look in looks:
            problems += (f"{look.project.name}: " * (len(results) > 1) + p for p in look.problems)
        return looks, problems

    def finding(self, findings: Findings, typed: str) -> tuple[Finding, str]:
        """The finding and its project's name."""
        number = number_in(typed)
        if number is None:
            raise NoSuchName(f"{typed} is not a finding's id. They look like F12; see findings.")
        if found := findings.get(number):
            seat = next((s for s in self.seats if found.project in s.lookout.ids()), None)
            if seat and (seat.sees_everything or _is_public(seat, found)):
                return found, seat.name
            if self.at_the_machine:
                return found, ""
            self._refuse_if_lacking_role(found.project)
        raise BadInput(f"There is no finding F{number} here. See findings.")

    def task(self, tasks: Tasks, typed: str) -> tuple[Task, Seat | None]:
        """The seat is None only at the machine, for a task of another repository."""
        name = typed.casefold().rstrip(".,:;!?").rpartition(":")[2].removeprefix(BRANCH_PREFIX)
        if found := tasks.named(name):
            seat = next((s for s in self.seats if found.project in s.lookout.ids()), None)
            if (seat and seat.sees_everything) or self.at_the_machine:
                return found, seat
            self._refuse_if_lacking_role(found.project)
        seen = projects_by_id(seat.lookout for seat in self.seats if seat.sees_everything)
        known = [task.name for id in seen for task in tasks.of_project(id, time.time() - RECENT)]
        near = suggestion(name, known) or " See queue."
        raise NoSuchName(f"There is no task {name} here.{near}")

    def seat_in(self, project: int) -> Seat | None:
        """For something that only members' channels are shown."""
        seat = next((s for s in self.seats if project in s.lookout.ids()), None)
        if seat and seat.sees_everything:
            return seat
        self._refuse_if_lacking_role(project)
        return None

    def _refuse_if_lacking_role(self, project: int) -> None:
        for seat in self.lacks_role_in:
            if project in seat.lookout.ids():
                raise NotAllowed(Role(seat.role + 1), [seat.lookout.project])


def _is_public(seat: Seat, finding: Finding) -> bool:
    look = seat.lookout.glance().for_public
    return any(shown.number == finding.number for shown in look.findings)
