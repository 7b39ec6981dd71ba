"""Collects checks from every source, each once and under a name of its own."""

from collections import Counter
from dataclasses import replace

from bot.checks.check import Check
from bot.checks.discovery.files import TooMuch
from bot.checks.discovery.meaning import Kind

MOST_CHECKS = 500


class Listing:
    def __init__(self) -> None:
        self._checks: dict[tuple[object, ...], Check] = {}
        self.files: set[str] = set()
        self.programs: set[str] = set()
        self.has_exam = False
        """Whether a test or a linter that counts has been listed."""

    def add(self, check: Check, kind: Kind) -> None:
        self.has_exam |= kind >= Kind.LINT and check.required
        # The same tests with other settings are other tests.
        env = sorted(check.env.items()) if kind is Kind.TEST else None
        blocked = "" if check.runs_here else check.reason
        key = check.command, check.folder, str(env), blocked, check.recognised
        if earlier := self._checks.get(key):
            filters = earlier.filters and check.filters and (*earlier.filters, *check.filters)
            required = earlier.required or check.required
            check = replace(earlier, filters=tuple(dict.fromkeys(filters)), required=required)
        elif len(self._checks) >= MOST_CHECKS:
            if not check.recognised and not check.required:
                return
            raise TooMuch(f"{MOST_CHECKS} checks")
        self._checks[key] = check

    def checks(self) -> tuple[Check, ...]:
        seen: Counter[str] = Counter()
        named = []
        for check in sorted(self._checks.values(), key=lambda c: (not c.runs_here, not c.required)):
            name = check.name
            while seen[name]:
                seen[check.name] += 1
                name = f"{check.name} ({seen[check.name]})"
            seen[name] += 1
            named.append(replace(check, name=name))
        return tuple(named)
