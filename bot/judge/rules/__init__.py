"""Structural rules over the lines a change adds. docs/rules.md says what each one flags."""

from collections.abc import Sequence

from bot.judge.change import FileChange, Hit, Unread
from bot.judge.questions import rank
from bot.judge.rules import (
    committed_secret,
    dropped_error,
    shell_injection,
    skipped_test,
    sql_injection,
    stripped_test,
    swallowed_error,
    unsafe_eval,
)
from bot.judge.rules.languages import language_of
from bot.judge.rules.novelty import new_hits
from bot.judge.rules.versions import ChangedCode, ChangedFile

VERSION = 1
"""Raise it when the rules change, so that earlier readings are done again."""

LARGEST_CODE_FILE = 1_000_000

_RULES = (
    shell_injection.RULE,
    sql_injection.RULE,
    unsafe_eval.RULE,
    skipped_test.RULE,
    swallowed_error.RULE,
    dropped_error.RULE,
)


def read(files: Sequence[FileChange]) -> tuple[list[Hit], list[Unread]]:
    """What the rules flag, worst first, and the code they could not read."""
    texts: list[ChangedFile] = []
    code: list[ChangedCode] = []
    unread = []
    for change in files:
        language = None if change.generated else language_of(change.path, change.after)
        if language and max(len(change.before), len(change.after)) <= LARGEST_CODE_FILE:
            code.append(ChangedCode(change, language))
            continue
        texts.append(ChangedFile(change))
        if language:
            reason = f"it is over {LARGEST_CODE_FILE // 10**6} MB, so it was read only for secrets"
            unread.append(Unread(change.path, reason))

    hits = [*committed_secret.hits([*texts, *code])]
    hits += [*stripped_test.hits(code, texts), *dropped_error.no_longer_checked(code)]
    hits += swallowed_error.newly_silent(code)
    for rule in _RULES:
        hits += new_hits(rule, code)
    return sorted(hits, key=lambda hit: (rank(hit.question), hit.path, hit.line)), unread
