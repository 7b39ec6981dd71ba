"""What a model's tool call does. This, and no wording in a prompt, is what keeps it harmless."""

import re
from dataclasses import replace

from bot.errors import BadInput
from bot.evidence import evidence
from bot.journal.events import Act, Actor
from bot.judge.verdicts import ORCHESTRATOR, in_force
from bot.secrets import mask
from bot.tasks.store import slug
from handlers.cards.card import Line
from handlers.commands import registry
from handlers.commands.confirming import EARLIER_STEP, Suggestion
from handlers.commands.declaration import FINDING, PROJECT, TASK, Command, Role
from handlers.commands.parked import proposal_named
from handlers.commands.parsing import Arguments, checked, spelled, split
from handlers.commands.starting import names_in, start
from handlers.commands.verdicts import verdict
from handlers.orchestrator import tools
from handlers.orchestrator.question import Question

MOST_SUGGESTIONS, MOST_STEPS, COMMAND_CHARACTERS, LOOK_CHARACTERS = 5, 8, 1_500, 16_000


class Calls:
    def __init__(self, question: Question, services: registry.Services) -> None:
        self._question, self._caller, self._services = question, question.caller, services
        self.suggestions: list[Suggestion] = []
        self.verdicts: list[Line] = []
        """What it decided itself, which is told whatever the model then says."""

    def make(self, name: str, given: dict[str, object]) -> str:
        """Returns what the model is told."""
        if name == tools.START_EFFORT:
            return self._suggest(self._effort(given))
        if name == tools.GIVE_VERDICT and self._services.config.orchestrator.gives_verdicts:
            return self._decide(tools.arguments_in(verdict, given))
        if not (declared := tools.offered().get(name)):
            raise BadInput(f"There is no tool {name}.")
        arguments = tools.arguments_in(declared, given)
        if name in tools.LOOKS and not declared.records:
            return self._look(declared, arguments)
        return self._suggest([(declared, arguments)])

    def _look(self, declared: Command, arguments: Arguments) -> str:
        card = registry.run(declared, arguments, self._caller, self._services).card
        whole = f"{card.text}\n{card.attachment.text if card.attachment else ''}"
        # Masked before the last cut, which could leave half of a secret unrecognised.
        shown = evidence(mask(whole[: 2 * LOOK_CHARACTERS])[:LOOK_CHARACTERS])
        cut = f"\nThat is only the first {LOOK_CHARACTERS:,} of {len(whole):,} characters."
        return shown + cut * (len(whole) > LOOK_CHARACTERS)

    def _effort(self, given: dict[str, object]) -> list[tuple[Command, Arguments]]:
        tasks = given.get("tasks")
        if not isinstance(tasks, list) or not 2 <= len(tasks) <= MOST_STEPS:
            raise BadInput(f"An effort takes a list of 2 to {MOST_STEPS} tasks.")
        effort = self._services.tasks.unused_effort(slug(str(given.get("name", ""))))
        steps = (tools.arguments_in(tools.EFFORT_STEP, task) for task in tasks)
        return [(start, checked(start, step | {"effort": effort})) for step in steps]

    def _suggest(self, steps: list[tuple[Command, Arguments]]) -> str:
        commands = [self._as_typed(*step, earlier) for earlier, step in enumerate(steps)]
        actor = self._caller.act.actor
        suggestion = Suggestion(
            commands,
            [seat.name for seat in self._caller.acting_as(Role.MEMBER).seats],
            *(actor.surface, actor.id, "" if self._question.private else self._caller.channel),
        )
        if suggestion not in self.suggestions:
            if len(self.suggestions) == MOST_SUGGESTIONS:
                raise BadInput(f"One answer holds at most {MOST_SUGGESTIONS} suggestions.")
            self.suggestions.append(suggestion)
        return "It has not run. It will be shown under your answer, for a person to confirm."

    def _as_typed(self, declared: Command, arguments: Arguments, earlier: int) -> str:
        """Refuses now what would plainly fail later, while the model can still put it right."""
        caller = self._caller
        if declared is start and arguments["after"] and arguments["project"]:
            # --project would put the tasks of other projects out of reach of --after.
            arguments = arguments | {"project": "", "projects": arguments["project"]}
        for name in names_in(str(arguments.get("projects", ""))):
            caller.within(name)
        if project := arguments.get("project"):
            caller = caller.within(str(project))
        caller = caller.acting_as(Role.MEMBER)
        starts_work = PROJECT in declared.params and declared.params[0].kind == "words"
        if starts_work and not arguments.get("projects"):
            caller.one_seat()
        if TASK in declared.params:
            caller.task(self._services.tasks, str(arguments[TASK.name]))
        if FINDING in declared.params:
            caller.finding(self._services.findings, str(arguments[FINDING.name]))
        if declared.name in ("approve", "decline"):
            proposal_named(caller, self._services.tasks.journal, str(arguments["id"]))
        for step in EARLIER_STEP.findall(str(arguments.get("after", ""))):
            if not 1 <= int(step) <= earlier:
                raise BadInput(f"#{step} is not an earlier task of this effort.")
        text = spelled(declared, arguments)
        if len(text) > COMMAND_CHARACTERS:
            raise BadInput(f"A suggested command may be {COMMAND_CHARACTERS:,} characters long.")
        if mask(text) != text or registry.parse(split(text)) != (declared, arguments):
            raise BadInput("That cannot be typed as a command. Put it more simply.")
        return text

    def _decide(self, arguments: Arguments) -> str:
        caller, findings = self._caller.acting_as(Role.MEMBER), self._services.findings
        finding, _ = caller.finding(findings, str(arguments["id"]))
        named = re.search(rf"(?<![\w/-]){finding.id}\b", self._question.words, re.IGNORECASE)
        if not named and self._question.subject != f"finding {finding.id}":
            raise BadInput(f"The request does not name {finding.id}. Recommend with verdict.")
        name, asker = f"the orchestrator (asked by {caller.name})", caller.act
        actor = Actor(ORCHESTRATOR, name, asker.actor.surface, ORCHESTRATOR)
        act = Act(actor, f"{asker.cause}:{finding.id}")
        with self._services.tasks.journal.transaction():
            (finding,) = findings.numbered([finding.number])
            if any(event.actor.route != ORCHESTRATOR for event in in_force(finding.history)):
                raise BadInput(f"A person has ruled on {finding.id}. Recommend with verdict.")
            card = registry.run(verdict, arguments, replace(caller, act=act), self._services).card
            (finding,) = findings.numbered([finding.number])
        if finding.verdict != arguments["verdict"]:
            raise BadInput(f"You have already ruled {finding.id} {finding.verdict} in this answer.")
        self.verdicts += [line for line in card.lines if line not in self.verdicts]
        return "Recorded as your own verdict."
