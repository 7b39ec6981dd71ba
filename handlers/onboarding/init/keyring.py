"""Finds or asks for each token, verifies it, and holds the new ones until init writes."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field

from bot.config import tokens
from bot.errors import BadInput, LanddeskError
from bot.secrets import mask
from handlers.onboarding.interview import Interview, say


@dataclass
class Keyring:
    interview: Interview
    saved: dict[str, str]
    to_save: dict[str, str] = field(default_factory=dict)
    _from_environment: dict[str, str] = field(default_factory=dict)

    def obtain(
        self, name: str, verify: Callable[[str], str], instructions: str, optional: bool = False
    ) -> bool:
        """`verify` says whose the token is, or raises. False if it was skipped."""
        if token := tokens.cleaned(os.environ.get(name, "")) or self.saved.get(name, ""):
            if self._accepted(name, token, verify):
                self.note(name, token)
                return True
        elif not self.interview.at_a_terminal:
            if optional:
                return False
            raise BadInput(f"There is no terminal to ask in, so set {name}. {instructions}")
        say(instructions)
        prompt = f"Paste {name} (hidden{'; Enter skips it' * optional})"
        while (pasted := self.interview.line(prompt, hidden=True)) or not optional:
            pasted = tokens.cleaned(pasted.removeprefix("export ").removeprefix(f"{name}="))
            if pasted and self._accepted(name, pasted, verify):
                if token and token != self.saved.get(name):
                    say(f"Unset {name} in your shell, or its old value will be used instead.")
                self.to_save[name] = pasted
                return True
        return False

    def note(self, name: str, token: str) -> None:
        """One that is in use, and that a service would not find in its environment."""
        if token != self.saved.get(name) and tokens.can_hold(name):
            self._from_environment[name] = token

    def offer_to_save(self) -> None:
        names = ", ".join(self._from_environment)
        question = f"Copy {names} from your environment to the private file, for a service to find?"
        if names and (
            self.interview.given("save-tokens")
            or self.interview.confirm(question, self.interview.at_a_terminal)
        ):
            self.to_save |= self._from_environment
        for name in self._from_environment.keys() & self.saved.keys() - self.to_save.keys():
            say(f"The token file keeps its other {name}. To replace that, pass --save-tokens.")

    def _accepted(self, name: str, token: str, verify: Callable[[str], str]) -> bool:
        try:
            if not tokens.is_whole(token):
                raise BadInput(f"{name} has a space or a character that no token has.")
            say(f"{name} works. {verify(token)}")
        except LanddeskError as problem:
            if not self.interview.at_a_terminal:
                raise
            say(mask(str(problem)))
            return False
        return True
