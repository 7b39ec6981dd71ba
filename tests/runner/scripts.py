"""Pieces of the shell scripts that stand in for agents."""

import pytest


def under(*sandboxes):
    return pytest.mark.parametrize("runner", sandboxes, indirect=True)


def refused(*commands):
    """A script that fails, naming the command, if any of these succeeds."""
    return "".join(
        f"if ({command}) >/dev/null 2>&1; then cat <<'END'\nallowed: {command}\nEND\nexit 1; fi\n"
        for command in commands
    )


def commit(name, text="new"):
    return f"echo {text} > {name}; git add {name}; git commit -qm 'Write {name}'\n"


def put(file, text="secret", executable=False):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    file.chmod(0o755 if executable else 0o644)
    return file


def trailers(repo, revision):
    """As git's own parser reads them."""
    shown = "--format=%(trailers:key=Landdesk-Task,valueonly,separator=%x2C)."
    return [line.removesuffix(".") for line in repo.git("log", shown, revision).splitlines()]
