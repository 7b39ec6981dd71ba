"""What a command is, as far as checking is concerned."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import IntEnum


class Kind(IntEnum):
    """Several commands together are of the highest kind among them."""

    NOTHING = 0
    PREPARATION = 1
    INSTALL = 2
    BUILD = 3
    """A check, and also something that later checks need."""
    LINT = 4
    TEST = 5


@dataclass(frozen=True)
class Meaning:
    kind: Kind = Kind.NOTHING
    refusal: str = ""
    """What it does that is never run, such as "uses sudo"."""
    service: str = ""
    """The program with which it starts or uses a service."""
    unknown: str = ""
    """The first program in it that is not recognised."""
    programs: frozenset[str] = frozenset()
    files: frozenset[str] = frozenset()
    """The scripts and settings in the repository that say what it does."""

    @property
    def obstacle(self) -> str:
        if self.refusal:
            return f"It {self.refusal}, which is never run."
        if self.service:
            return f"It needs a service ({self.service})."
        return f"`{self.unknown}` is not recognised as a check." if self.unknown else ""


def together(meanings: Iterable[Meaning]) -> Meaning:
    whole = Meaning()
    for part in meanings:
        whole = Meaning(
            max(whole.kind, part.kind),
            whole.refusal or part.refusal,
            whole.service or part.service,
            whole.unknown or part.unknown,
            whole.programs | part.programs,
            whole.files | part.files,
        )
    return whole


def _words(words: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])({words})(?![a-z])", re.IGNORECASE)


_SHIPPING = _words("deploy(ment)?|publish|release|upload|push|bump")
_CHANGING = _words(
    "fix|write|prepare|destroy|stop|update|watch|serve|start|clean|generate|bench(marks?)?|fuzz"
)
# "Check" and "CI" also name bots that label pull requests.
_PLAINLY_A_CHECK = _words(
    r"((unit|py)?test(s|ing)?|e2e|integration|specs?|lint(er|ing)?|type-?check|mypy|clippy)"
    r"(?![ _-](env|data|results?|reports?|title|summary|prs?\b))"
)
_NAMES = {
    Kind.INSTALL: _words("install|deps|dependencies|setup|bootstrap|venv|init|download"),
    Kind.LINT: _words(
        r"(es|style|py|markdown)?lint(s|ers?|ing)?|(type|spell|shell|fmt|format)-?check(ing)?"
        r"|types|typing|mypy|pyright|tsc|vet|clippy|flake8|ruff|pre-commit|style|static"
        r"|(fmt|format|prettier)\W?check|check\W?(fmt|format|formatting)"
    ),
    Kind.BUILD: _words("build|compile"),
    Kind.TEST: _words(
        r"(run|unit|py|doc|vi)?test(s|ing)?|unit|specs?|e2e|integration|coverage|cov|jest|mocha"
        r"|checks?|verify|validate|ci"
    ),
}


def is_shipping(name: str) -> bool:
    return bool(_SHIPPING.search(name))


def kind_named(name: str) -> Kind:
    """What a script, target, job or step says that it is."""
    if is_shipping(name) or _CHANGING.search(name):
        return Kind.NOTHING
    return next((kind for kind, words in _NAMES.items() if words.search(name)), Kind.NOTHING)


def is_exam(name: str) -> bool:
    """Whether a job or a step that cannot be read must be taken for a check."""
    return bool(_PLAINLY_A_CHECK.search(name) and kind_named(name) >= Kind.LINT)


def named(name: str, contents: Meaning) -> Meaning:
    """A script's name vouches for what is not recognised in it, but never for what is refused."""
    kind = kind_named(name)
    unrecognised = replace(contents, kind=Kind.NOTHING, unknown=name)
    if kind is Kind.INSTALL and contents.kind is not Kind.INSTALL:
        return unrecognised
    if kind is Kind.TEST and contents.kind is Kind.LINT and not contents.unknown:
        return contents
    if kind:
        return replace(contents, kind=max(kind, contents.kind), unknown="")
    return (
        unrecognised
        if contents.unknown or is_shipping(name) or _CHANGING.search(name)
        else contents
    )
