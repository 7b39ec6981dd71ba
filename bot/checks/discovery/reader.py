"""Says what a command does, following it into the scripts and targets that it calls."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from posixpath import basename, dirname

from bot.checks.discovery import commands, makefiles, packages, tox
from bot.checks.discovery.files import Files, joined
from bot.checks.discovery.meaning import Kind, Meaning, named, together
from bot.checks.discovery.shell import Statement, Words, statements

DEEPEST = 20

_SHELLS = ("sh", "bash", "zsh", "dash", "source", ".")
_INTERPRETERS = (*_SHELLS, "python", "node", "tsx", "ts-node", "ruby", "perl", "php")
_SETTINGS_OPTION = re.compile(r"(-c|-p|--config(-file)?|--rcfile|--project|--ignore-path)(=|$)")
_ONE_TEST = re.compile(
    r"(^|/)(test_[^/]+|[^/]+[._](test|spec)\.\w+|tests?/(?!run)[^/]+\.[cm]?[jt]s)$"
)
# How a program in another language spells a command: ["git", "push"] or "git push".
_QUOTED_COMMAND = re.compile(
    r"""(?:run|call|system|Popen|exec\w*|spawn\w*|sh)\(\s*\[?\s*f?["'`](.*)"""
)


class Reader:
    def __init__(self, files: Files) -> None:
        self.files = files
        self._known: dict[tuple[str, ...], Meaning] = {}
        self._depth = 0

    def script(self, script: str, folder: str) -> Meaning:
        self.files.spend(len(script) // 500)
        return self.once(("script", script, folder), lambda: self._all(statements(script), folder))

    def statement(self, statement: Statement, folder: str) -> Meaning:
        return self._all([statement], folder)

    def once(self, key: tuple[str, ...], read: Callable[[], Meaning]) -> Meaning:
        """Scripts may call each other in a circle, or the same one many times."""
        if key not in self._known:
            if self._depth > DEEPEST:
                return Meaning(refusal=f"calls scripts more than {DEEPEST} deep")
            self._known[key] = Meaning()
            self._depth += 1
            try:
                self._known[key] = read()
            finally:
                self._depth -= 1
        return self._known[key]

    def command(self, words: Words, folder: str) -> Meaning:
        self.files.spend()
        return self.once(("command", folder, *words), lambda: self._command(words, folder))

    def _all(self, script: Iterable[Statement], folder: str) -> Meaning:
        parts = []
        for words in (words for statement in script for words in statement.commands if words):
            if words[0] in ("cd", "pushd") and len(words) == 2 and "$" not in words[1]:
                folder = joined(folder, words[1])
            parts.append(self.command(words, folder))
        return together(parts)

    def _command(self, words: Words, folder: str) -> Meaning:
        name = commands.program(words[0])
        inner = commands.launched(words)
        if inner:
            found = self.command(inner, folder)
            own = {joined(folder, inner[0] + ".py")} if name == "python" else set()
            found = replace(found, programs=found.programs | {name}, files=found.files | own)
        elif words[0] == "sudo" and words[1:]:
            found = self.command(words[1:], folder)
        else:
            found = (
                self._own_script(words, folder)
                or packages.read(self, words, folder)
                or commands.recognise(words)
                or makefiles.read(self, words, folder)
                or tox.read(self, words, folder)
                or Meaning(unknown=" ".join([name, *filter(str.isalpha, words[1:2])]))
            )
        options = [
            w for w in zip(words, (*words[1:], ""), strict=True) if _SETTINGS_OPTION.match(w[0])
        ]
        settings = {joined(folder, option.partition("=")[2] or value) for option, value in options}
        return replace(
            found,
            refusal=commands.refusal(words) or found.refusal,
            files=found.files | {path for path in settings if path in self.files},
        )

    def _own_script(self, words: Words, folder: str) -> Meaning | None:
        """A script in the repository, called directly or through an interpreter."""
        runner = commands.program(words[0]) if words[0] != "." else "."
        if runner in _INTERPRETERS:
            options = [word for word in words[1:3] if word.startswith("-")]
            if {"-n", "--test", "--check"} & set(options) or (runner, *options) in (
                ("node", "-c"),
                ("php", "-l"),
            ):
                return None
            words = tuple(word for word in words[1:] if not word.startswith("-"))
            if runner in _SHELLS and words and any(re.fullmatch(r"-\w*c", o) for o in options):
                return self.script(words[0], folder)
        elif "/" not in words[0] and not words[0].endswith(".py"):
            return None
        if not words or not (path := self._located(words[0], folder)):
            return None
        if basename(path) in ("gradlew", "mvnw"):
            return replace(
                commands.recognise(words) or Meaning(unknown=path), files=frozenset({path})
            )
        contents = self.once(("file", path, folder), lambda: self._contents(path, runner, folder))
        # `manage.py test` is named by its first argument.
        arguments = [word for word in words[1:2] if word.isalpha()]
        is_test = bool(_ONE_TEST.search(path)) or basename(dirname(path)) in ("test", "tests")
        title = " ".join([basename(path), *arguments, *["test"] * is_test])
        found = named(title, contents)
        return replace(
            found,
            unknown=found.unknown and path,
            files=found.files if _ONE_TEST.search(path) else found.files | {path},
        )

    def _located(self, word: str, folder: str) -> str:
        """Scripts reach their neighbours through variables, which are taken for a usual folder."""
        if "$" not in word or joined(folder, word) in self.files:
            return self.files.first(folder, word, word + ".js")
        tail = re.sub(r".*\$(\w+|\{.*\}|\(.*\))[^/]*/", "", word)
        return self.files.first(folder, *(f"{f}/{tail}" for f in (".", "scripts", "script", "ci")))

    def _contents(self, path: str, runner: str, folder: str) -> Meaning:
        text = self.files.text(path)
        if path in self.files.problems:
            return Meaning(refusal=f"calls {path}, a script too large to read")
        first_line = text.partition("\n")[0]
        if (
            runner in _SHELLS
            or path.endswith(".sh")
            or re.match(r"#!.*\b(ba|z|da)?sh\b", first_line)
        ):
            return self.script(text, folder)
        calls = (tuple(re.findall(r"[\w./-]+", call)) for call in _QUOTED_COMMAND.findall(text))
        refusals = (commands.refusal(call) for call in calls if call and not _ONE_TEST.search(path))
        is_python = path.endswith(".py") or "python" in first_line
        return Meaning(
            Kind.NOTHING,
            refusal=next(filter(None, refusals), ""),
            unknown=path,
            programs=frozenset({"python" if is_python else runner}),
        )
