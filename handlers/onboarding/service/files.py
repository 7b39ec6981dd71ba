"""Fills in a service's file with what this shell knows: the program, the config and PATH."""

import os
import plistlib
import re
import shutil
import sys
import sysconfig
from collections.abc import Mapping, Sequence
from pathlib import Path

from bot.config import tokens
from bot.config.file import default_file, load, named_file, state_folder
from bot.errors import BadInput, LanddeskError
from bot.runner.mirrors import without_login

_HERE = Path(__file__).parent
_CARRIED = re.compile(
    r"PATH|LANDDESK_HOME|XDG_(STATE|CONFIG|DATA)_HOME|CLAUDE_CONFIG_DIR|CODEX_HOME|GITLAB_HOST"
    r"|SLACK_API_URL|SSL_CERT_(FILE|DIR)|(?i:(https?|no)_proxy)"
)
_INSTALLING = {
    "systemd": "landdesk service > ~/.config/systemd/user/landdesk.service"
    " && systemctl --user enable --now landdesk && loginctl enable-linger",
    "launchd": "landdesk service > ~/Library/LaunchAgents/landdesk.plist"
    " && launchctl bootstrap gui/$UID ~/Library/LaunchAgents/landdesk.plist",
}


def print_service(manager: str, repo: str | None, config_file: str | None) -> None:
    manager = manager or ("launchd" if sys.platform == "darwin" else "systemd")
    state, file = state_folder(), (named_file(config_file) or default_file()).absolute()
    if not file.exists() or not load(file).projects:
        raise BadInput(f"There is no project in {file}. Run landdesk init in a repository first.")
    saved = tokens.saved(state)
    if not any(saved.keys() >= set(names) for names in tokens.CHAT_TOKENS.values()):
        raise BadInput(
            f"A service finds its tokens in {tokens.token_file(state)}, which has none for Slack"
            " or Discord. Run landdesk init --save-tokens, with --chat slack or --chat discord."
        )
    argv = [_program(), "run", "--config", str(file)]
    argv += ["--repo", str(Path(repo).expanduser().absolute())] if repo else []
    env = {name: value for name, value in os.environ.items() if _CARRIED.fullmatch(name) and value}
    env |= {name: without_login(env[name]) for name in env if name.lower().endswith("_proxy")}
    env |= {"LANDDESK_HOME": str(state)} if "LANDDESK_HOME" in env else {}
    sys.stdout.write(unit(argv, env) if manager == "systemd" else plist(argv, env, state))
    if sys.stdout.isatty():
        folder = re.findall(r"> (\S+)/", _INSTALLING[manager])[0]
        print(f"\nTo install it: mkdir -p {folder} && {_INSTALLING[manager]}", file=sys.stderr)


def unit(argv: Sequence[str], env: Mapping[str, str]) -> str:
    # Variables are expanded in the arguments, and not in the program's own path.
    words = [argv[0], *(word.replace("$", "$$") for word in argv[1:])]
    filled = {
        "ExecStart": [" ".join(map(_quoted, words))],
        "Environment": [_quoted(f"{name}={value}") for name, value in env.items()],
    }
    lines = []
    for line in (_HERE / "landdesk.service").read_text("utf-8").splitlines()[1:]:
        key = line.partition("=")[0]
        lines += [f"{key}={value}" for value in filled[key]] if key in filled else [line]
    return "\n".join([*lines, ""])


def plist(argv: Sequence[str], env: Mapping[str, str], state: Path) -> str:
    log = str(state / "launchd.log")
    job = plistlib.loads((_HERE / "landdesk.plist").read_bytes())
    job |= {"ProgramArguments": list(argv), "EnvironmentVariables": dict(env)}
    return plistlib.dumps(job | {"StandardOutPath": log, "StandardErrorPath": log}).decode()


def _quoted(word: str) -> str:
    escapes = {"\\": "\\\\", '"': '\\"', "%": "%%", "\n": "\\n"}
    return '"' + "".join(escapes.get(letter, letter) for letter in word) + '"'


def _program() -> str:
    beside_python = shutil.which("landdesk", path=sysconfig.get_path("scripts"))
    if not (found := beside_python or shutil.which("landdesk")):
        raise LanddeskError("The landdesk program is not on PATH. Install the package first.")
    return str(Path(found).absolute())
