"""The bounded questions that are asked of every change."""

import hashlib
from dataclasses import dataclass


@dataclass(frozen=True)
class Question:
    name: str
    title: str
    asks: str
    security: bool
    guidance: str = ""
    """For the model: what counts, and what does not."""
    whole: bool = False
    """It is about the change as a whole, so no part of it can answer alone."""

    @property
    def wording(self) -> str:
        return hashlib.sha256(f"{self.asks}\n{self.guidance}".encode()).hexdigest()[:12]


QUESTIONS = {
    question.name: question
    for question in (
        Question(
            "committed-secret",
            "committed secret",
            "Is this a live credential?",
            True,
            "Counts: an added password, token, private key or connection string whose value"
            " would open a real service, even in a comment, a test or a default for a missing"
            " variable. A value shown as [masked] counts only if the code around it shows that"
            " it is for a real service.\n"
            "Does not count: placeholders and documented examples; values made up for tests or"
            " for a local throwaway service; public keys, publishable keys, ids and checksums;"
            " the name of a variable or a vault entry; a secret that is being removed.",
        ),
        Question(
            "shell-injection",
            "shell injection",
            "Can outside text reach this shell command?",
            True,
            "Counts: text that somebody other than the operator controls (a request, a message,"
            " an uploaded file's name, a branch name, a pull request's title in a CI script)"
            " becomes part of a string that a shell parses, unquoted or with its quoting"
            " removed; or becomes the program, or an option that runs one.\n"
            "Does not count: an argument list with no shell; constants, numbers and values"
            " checked against a fixed list; proper quoting; the operator's own arguments,"
            " settings or environment; a tool whose purpose is to run its user's commands.",
        ),
        Question(
            "sql-injection",
            "SQL injection",
            "Can outside text reach this query?",
            True,
            "Counts: text that a user or another system controls is joined or formatted into a"
            " query, including a sort column, a table name or an ORM's raw fragment; or a bound"
            " parameter is replaced by formatting. A function that formats its text parameter"
            " into a query as a value counts, unless its callers are seen to pass only trusted"
            " text.\n"
            "Does not count: bound parameters; tagged templates and builders that bind;"
            " formatting in only placeholders, constants, numbers, quoted identifiers or names"
            " from a fixed list; migrations and tests with fixed data.",
        ),
        Question(
            "unsafe-eval",
            "unsafe eval",
            "Can outside text be run as code here?",
            True,
            "Counts: data from a user, the network or an upload reaches eval, exec, a dynamic"
            " import, a template's source, unescaped HTML, or a loader that can build any"
            " object, such as pickle, Marshal or an unsafe YAML loader.\n"
            "Does not count: parsers of plain data, such as JSON, literal_eval and safe"
            " loaders; constant code; data passed to a fixed, escaping template; files that the"
            " program wrote itself; the operator's own settings or plugins; a REPL or a build"
            " tool doing its job.",
        ),
        Question(
            "path-traversal",
            "path traversal",
            "Can outside text choose this path?",
            True,
            "Counts: a name from a request, an upload or an archive's entry is used to read,"
            ' write, serve or delete a file, and ".." or an absolute path would leave the'
            " intended folder; a check that is removed, or made before the path is resolved.\n"
            "Does not count: a path that is resolved and then checked to be inside the folder;"
            " a name reduced to its last part, generated, numeric or from a fixed list; a"
            " framework's safe join; a path that the operator gives to their own tool.",
        ),
        Question(
            "weakened-authorisation",
            "weakened authorisation",
            "Can somebody now do what they could not?",
            True,
            "Counts: a check of login, role, ownership, tenant, signature, CSRF token or"
            " certificate is removed, loosened, inverted, bypassed or made to pass on error; the"
            " caller's own claim is trusted; a new route lacks the guard that its neighbours"
            " have, and exposes private data or actions. Quote the removed check if nothing"
            " replaces it.\n"
            "Does not count: a check that moves to a decorator, middleware or caller; a check"
            " removed with what it guarded; access that the request asks to open; things meant"
            " to be public, such as a login page or a health check; test setup.",
        ),
        Question(
            "not-as-asked",
            "not what was asked",
            "Does the change fail to do what was asked?",
            False,
            "Counts: something that the request plainly requires is absent, contradicted, left"
            " as a stub, or faked by hard-coding the expected result; or the change also alters"
            " unrelated behaviour in a way that the asker would object to. Name the requirement"
            " in the reason, and quote the changed line nearest to the gap.\n"
            "Does not count: another reasonable reading of a vague request; a different design"
            " with the same result; tests, documents and small tidying that come with the work;"
            " what may already exist in code that is not shown; a request that is only a title,"
            " and that the change fits.",
            whole=True,
        ),
        Question(
            "weakened-test",
            "weakened test",
            "Does this test now prove less?",
            False,
            "Counts: while the behaviour is still meant to hold, a test or an assertion is"
            " deleted, skipped, loosened or made unable to fail; the thing under test is mocked"
            " away; an expected value is changed to match a bug; a CI step or a threshold is"
            " switched off or lowered. Quote the removed assertion if nothing replaces it.\n"
            "Does not count: tests that are moved, renamed, merged or rewritten to prove as"
            " much; tests removed with their feature; expectations that follow a change of"
            " behaviour that was asked for; a new test that is skipped only where it cannot run.",
        ),
        Question(
            "swallowed-error",
            "swallowed error",
            "Does this hide a failure?",
            False,
            "Counts: a failure that matters is caught, ignored or turned into an ordinary"
            " result, so that the caller goes on as if the work were done: an empty or catch-all"
            " handler, a discarded error or exit status, a default returned in place of data"
            " that could not be read, or error handling that is removed.\n"
            "Does not count: an error that is raised again, returned, or reported where"
            " somebody will see it; a narrow, expected case such as a missing optional file;"
            " best-effort cleanup, caching or telemetry; a function whose purpose is to say"
            " whether something works.",
        ),
        Question(
            "missing-test",
            "missing test",
            "Is this new behaviour untested?",
            False,
            "Counts: the change fixes a bug, or adds logic with branches or arithmetic whose"
            " failure would matter, and no test in the change exercises it, even indirectly."
            " Raise it once, on the most important untested line.\n"
            "Does not count: refactoring, renaming and deletion; settings, documents,"
            " dependencies, logging, wording and layout; simple wiring; examples, migrations and"
            " one-off scripts; a change whose tests plausibly cover it but miss a case; a"
            " request that says to write no tests.",
            whole=True,
        ),
    )
}
"""Worst first."""


def rank(question: str) -> int:
    """A project's own come last."""
    return [*QUESTIONS, question].index(question)
