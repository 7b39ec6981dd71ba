"""Values that only the forge knows: secrets, and expressions about a particular run."""

import re
from collections.abc import Mapping

from bot.checks.check import Step
from bot.checks.discovery.meaning import Kind
from bot.checks.scripts import VARIABLE
from bot.wording import clipped

_MARKED = re.compile(r"__unresolved_([0-9a-f]*)__")
_SECRET = re.compile(r"\bsecrets(?:\.|\[')(\w+)")
# These only report results, warm a cache or lift a rate limit.
_INCIDENTAL = re.compile(r"CODECOV|COVERALLS|TURBO_|NX_CLOUD|SCCACHE|^(GITHUB|GH)_TOKEN$")
_ABOUT_THE_RUN = re.compile(r"(?!.*\b(secrets|needs|steps|vars|inputs|matrix|env)\b)", re.DOTALL)
# What changes the interpreter would undo running once with the machine's own.
_DROPPED = re.compile(r"UV_(SYSTEM_)?PYTHON\w*|HOME|.*_CACHE(_DIR|_FOLDER)?|RUSTC_WRAPPER|.*\W.*|")
_FORGE_VARIABLE = re.compile(
    r"(CI|GITHUB|RUNNER)_(?!WORKSPACE|PROJECT_DIR|TEMP|OS|ENV|PATH|OUTPUT|STEP)"
)


def marked(expression: str) -> str:
    """Stands for the expression, as one plain word, so that the shell around it still parses."""
    return f"__unresolved_{expression.strip()[:200].encode().hex()}__"


def expressions_in(text: str) -> list[str]:
    return (
        re.findall(r"\$\{\{ (.*?) \}\}", readable(text), re.DOTALL) if _MARKED.search(text) else []
    )


def readable(text: str) -> str:
    def spelled(mark: re.Match[str]) -> str:
        digits = mark[1][: len(mark[1]) // 2 * 2]
        return "${{ " + bytes.fromhex(digits).decode(errors="replace") + " }}"

    return _MARKED.sub(spelled, text)


def brief(command: str) -> str:
    return clipped(" ".join(readable(command).split()), 60)


def usable(env: Mapping[str, str]) -> dict[str, str]:
    return {k: v for k, v in env.items() if not _MARKED.search(v) and not _DROPPED.fullmatch(k)}


def obstacle_in(step: Step) -> str:
    if name := next(filter(_FORGE_VARIABLE.match, _variables(step)), ""):
        return f"It has an unresolved variable, ${name}."
    if step.folder.startswith(("/", "..", "~", "$")):
        return f"It works in {readable(step.folder)}, outside the repository."
    return _reason(f"{step.command} {step.folder}")


def obstacle_in_env(step: Step, own_env: Mapping[str, str], kind: Kind) -> str:
    """Tests may read any variable. A linter needs those it names, and secrets set for it."""
    exported = dict(re.findall(r"(\w+)=(.*)", step.prelude))
    for name, value in {**step.env, **exported}.items():
        may_read = kind is Kind.TEST or (
            name in {*own_env, *exported} and _SECRET.search(readable(value))
        )
        matters = not _INCIDENTAL.search(name) and not all(
            map(_ABOUT_THE_RUN.match, expressions_in(value))
        )
        if (name in _variables(step) or (may_read and matters)) and (why := _reason(value)):
            return why
    return ""


def _variables(step: Step) -> list[str]:
    return [name.strip("{}") for name in VARIABLE.findall(step.command)]


def _reason(text: str) -> str:
    found = expressions_in(text)
    if secret := _SECRET.search(" ".join(found)):
        return f"It needs the secret {secret[1]}."
    return f"It has an unresolved expression, ${{{{ {clipped(found[0], 60)} }}}}." if found else ""
