"""Runs every rule over a change."""

from collections.abc import Sequence
from dataclasses import replace

from bot.judge.change import FileChange, Hit, Unread
from bot.judge.questions import rank
from bot.judge.rules import (
    committed_secret,
    disabled_test,
    dropped_error,
    lost_check,
    lost_defence,
    lost_escaping,
    lost_handling,
    shell_injection,
    shell_tests,
    silenced_command,
    skipped_test,
    sql_injection,
    stripped_test,
    swallowed_assertion,
    swallowed_error,
    unsafe_eval,
)
from bot.judge.rules.languages import is_bundle, language_of
from bot.judge.rules.novelty import new_hits
from bot.judge.rules.versions import ChangedCode, ChangedFile

LARGEST_CODE_FILE = 1_000_000

_RULES = (
    shell_injection.RULE,
    sql_injection.RULE,
    unsafe_eval.RULE,
    skipped_test.RULE,
    swallowed_error.RULE,
    swallowed_assertion.RULE,
    dropped_error.RULE,
    dropped_error.TEST_RULE,
)


def read(files: Sequence[FileChange]) -> tuple[list[Hit], list[Unread]]:
    """What the rules flag, worst first, and the code they could not read."""
    texts: list[ChangedFile] = []
    code: list[ChangedCode] = []
    unread = []
    for change in files:
        text = change.after or change.before
        if is_bundle(change.path, text):
            change = replace(change, generated=True)
        language = None if change.generated else language_of(change.path, text)
        if language and max(len(change.before), len(change.after)) <= LARGEST_CODE_FILE:
            code.append(ChangedCode(change, language))
            continue
        texts.append(ChangedFile(change))
        if language and change.after:
            reason = f"it is over {LARGEST_CODE_FILE // 10**6} MB, so it was read only for secrets"
            unread.append(Unread(change.path, reason))

    hits = [*committed_secret.hits([*texts, *code])]
    hits += [*stripped_test.hits(code, texts), *shell_tests.hits([*texts, *code])]
    hits += [*dropped_error.no_longer_checked(code), *silenced_command.hits(code)]
    for rule in _RULES:
        hits += new_hits(rule, code)
    # These see from the old version what the rules above may have seen in the new one.
    flagged = {(hit.question, hit.path, hit.scope) for hit in hits}
    losses = (lost_escaping, lost_defence, lost_handling, lost_check, disabled_test)
    for hit in (hit for rule in losses for hit in rule.hits(code)):
        if (hit.question, hit.path, hit.scope) not in flagged:
            flagged.add((hit.question, hit.path, hit.scope))
            hits.append(hit)
    return sorted(hits, key=lambda hit: (rank(hit.question), hit.path, hit.line)), unread
