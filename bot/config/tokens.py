"""The private file of tokens. It is in the state folder, which no sandbox shows."""

import os
import re
import shlex
from collections.abc import Mapping
from pathlib import Path

from bot.config.text import read_text, replace_text
from bot.errors import BadInput

SLACK_BOT, SLACK_APP, DISCORD = "SLACK_BOT_TOKEN", "SLACK_APP_TOKEN", "DISCORD_BOT_TOKEN"
CHAT_TOKENS = {"slack": (SLACK_BOT, SLACK_APP), "discord": (DISCORD,)}
_CHAT = (SLACK_BOT, SLACK_APP, DISCORD)

_ENTRY = re.compile(r"(?:export\s+)?([A-Za-z_]\w*)\s*=(.*?)(?:\s#.*)?", re.ASCII)
# Other variables, such as a mirror's address, are passed on to agents.
_SECRET_NAME = re.compile(r"TOKEN|KEY|SECRET|(?:^|_)PAT(?:_|$)")
_HEADING = "# Landdesk's tokens, as NAME=VALUE. A variable in the environment wins."


def token_file(state: Path) -> Path:
    return state / "tokens"


def cleaned(pasted: str) -> str:
    """Without the quotes and invisible marks that come along with a copy."""
    return pasted.strip(" \t\r\n\"'“”‘’`\u00a0\u200b\u2060\ufeff")


def is_whole(token: str) -> bool:
    return bool(re.fullmatch(r"[!-~]+", token))


def saved(state: Path) -> dict[str, str]:
    file = token_file(state)
    entries = (_entry(file, number, line) for number, line in enumerate(_lines(file), 1))
    return {name: token for name, token in entries if token}


def adopt(state: Path) -> None:
    """Makes saved tokens count as variables. Chat's stay out of reach of git and its helpers."""
    for name, token in saved(state).items():
        if name not in _CHAT and not os.environ.get(name, "").strip():
            os.environ[name] = token


def overruled(in_file: Mapping[str, str]) -> list[str]:
    return [n for n, token in in_file.items() if cleaned(os.environ.get(n, "")) not in ("", token)]


def take_chat_tokens(in_file: Mapping[str, str]) -> dict[str, str]:
    """Takes them out of the environment, for the same reason."""
    found = {name: cleaned(os.environ.pop(name, "")) or in_file.get(name, "") for name in _CHAT}
    return {name: token for name, token in found.items() if token}


def can_hold(name: str) -> bool:
    return bool(_SECRET_NAME.search(name))


def save(state: Path, tokens: Mapping[str, str]) -> None:
    """Keeps every other line."""
    file = token_file(state)
    lines = enumerate(_lines(file) or [_HEADING], 1)
    kept = [line for number, line in lines if _entry(file, number, line)[0] not in tokens]
    added = [f"{name}={token}" for name, token in tokens.items()]
    replace_text(file, "\n".join([*kept, *added, ""]))


def _lines(file: Path) -> list[str]:
    if not os.path.lexists(file):
        return []
    text, status, quoted = read_text(file), file.stat(), shlex.quote(str(file))
    if status.st_uid not in (os.getuid(), 0):
        raise BadInput(f"{file} belongs to another user. Run: sudo chown {os.getuid()} {quoted}")
    if status.st_mode & 0o077:
        raise BadInput(f"Other users can open {file}, so it is not used. Run: chmod 600 {quoted}")
    return text.splitlines()


def _entry(file: Path, number: int, line: str) -> tuple[str, str]:
    """No error quotes the line, since any part of it may be a token."""
    line = line.replace("\u00a0", " ").strip()
    if not line or line.startswith("#"):
        return "", ""
    place = f"Line {number} of {file}"
    if not (found := _ENTRY.fullmatch(line)):
        raise BadInput(f"{place} is not a token. Write it as NAME=VALUE.")
    name, token = found[1].upper(), cleaned(found[2])
    if not can_hold(name):
        raise BadInput(f"{place} does not name a token. Use a name with TOKEN, KEY or SECRET.")
    if token and not is_whole(token):
        raise BadInput(f"{place} has a space or a character that no token has. Copy it again.")
    return name, token
