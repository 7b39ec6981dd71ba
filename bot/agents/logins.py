"""Where each harness keeps its login, and which part of it an agent may borrow."""

import base64
import math
import os
from abc import ABC, abstractmethod
from contextlib import suppress
from pathlib import Path

from bot.agents.events import Json, amount, parse
from bot.agents.turn import Billing


class Login(ABC):
    name: str
    """Its file, from a home folder."""
    moved_by: tuple[str, str]
    """A variable by which the user may have moved a folder, and that folder."""
    token_host: str
    """The host that the harness asks for a new token."""

    def source(self) -> Path:
        variable, usual = self.moved_by
        folder = os.environ.get(variable) or Path.home() / usual
        return Path(folder, Path(self.name).relative_to(usual))

    def read(self) -> Json:
        with suppress(OSError):
            return parse(self.source().read_bytes())
        return {}

    @abstractmethod
    def loan(self, saved: Json) -> Json:
        """With no refresh token: it outlives the task, and using it logs the user out."""

    @abstractmethod
    def expiry(self, saved: Json) -> float:
        """Infinite when there is nothing to renew."""

    @abstractmethod
    def expired(self, saved: Json) -> Json:
        """The same, marked so that the harness renews it at once."""

    @abstractmethod
    def billing(self, saved: Json) -> Billing: ...

    def account(self, saved: Json) -> str:
        """Whose it is, as far as the harness has noted that."""
        return ""


class ClaudeLogin(Login):
    name = ".claude/.credentials.json"
    moved_by = ("CLAUDE_CONFIG_DIR", ".claude")
    token_host = "platform.claude.com"

    def loan(self, saved: Json) -> Json:
        # The file also holds the logins of the user's MCP servers.
        match saved:
            case {"claudeAiOauth": dict(tokens)}:
                return {"claudeAiOauth": {**tokens, "refreshToken": ""}}
        return {}

    def expiry(self, saved: Json) -> float:
        match saved:
            case {"claudeAiOauth": {"expiresAt": int(milliseconds) | float(milliseconds)}}:
                return milliseconds / 1000
        return math.inf

    def expired(self, saved: Json) -> Json:
        return {**saved, "claudeAiOauth": {**saved["claudeAiOauth"], "expiresAt": 1}}

    def billing(self, saved: Json) -> Billing:
        return "plan" if self.loan(saved) else "unknown"

    def account(self, saved: Json) -> str:
        match self._settings():
            case {"oauthAccount": {"emailAddress": str(address)}}:
                return address
        return ""

    def console_key(self) -> str:
        """Logging in to a Console account saves a key among the settings, and no token."""
        return str(self._settings().get("primaryApiKey") or "")

    def _settings(self) -> Json:
        folder = os.environ.get(self.moved_by[0]) or Path.home()
        with suppress(OSError):
            return parse(Path(folder, ".claude.json").read_bytes())
        return {}


class CodexLogin(Login):
    name = ".codex/auth.json"
    moved_by = ("CODEX_HOME", ".codex")
    token_host = "auth.openai.com"

    def loan(self, saved: Json) -> Json:
        if self.billing(saved) != "plan":
            return saved
        return {**saved, "OPENAI_API_KEY": None, "tokens": {**saved["tokens"], "refresh_token": ""}}

    def expiry(self, saved: Json) -> float:
        return amount(self._claims(saved, "access_token").get("exp")) or math.inf

    def account(self, saved: Json) -> str:
        return str(self._claims(saved, "id_token").get("email") or "")

    def _claims(self, saved: Json, token: str) -> Json:
        if self.billing(saved) == "plan":
            with suppress(ValueError, IndexError):
                claims = str(saved["tokens"].get(token)).split(".")[1]
                return parse(base64.urlsafe_b64decode(claims + "=="))
        return {}

    def expired(self, saved: Json) -> Json:
        # With no expiry to read in the token, Codex goes by the date of the last renewal.
        tokens = {**saved["tokens"], "access_token": "expired"}
        return {**saved, "tokens": tokens, "last_refresh": "2000-01-01T00:00:00Z"}

    def billing(self, saved: Json) -> Billing:
        if isinstance(saved.get("tokens"), dict) and saved.get("auth_mode") != "apikey":
            return "plan"
        return "billed" if saved.get("OPENAI_API_KEY") else "unknown"


class OpenCodeLogin(Login):
    """One entry per provider. When the model names its provider, only that one is lent."""

    name = ".local/share/opencode/auth.json"
    moved_by = ("XDG_DATA_HOME", ".local/share")
    token_host = CodexLogin.token_host

    def __init__(self, provider: str) -> None:
        self._provider = provider

    def _entries(self, saved: Json) -> dict[str, Json]:
        wanted = [self._provider] if self._provider else saved
        return {name: saved[name] for name in wanted if isinstance(saved.get(name), dict)}

    def _expiring(self, saved: Json) -> dict[str, Json]:
        entries = self._entries(saved).items()
        return {n: e for n, e in entries if isinstance(e.get("expires"), int) and e["expires"]}

    def account(self, saved: Json) -> str:
        return ", ".join(self._entries(saved))

    def loan(self, saved: Json) -> Json:
        stripped = {name: {**entry, "refresh": ""} for name, entry in self._expiring(saved).items()}
        return self._entries(saved) | stripped

    def expiry(self, saved: Json) -> float:
        return min((e["expires"] / 1000 for e in self._expiring(saved).values()), default=math.inf)

    def expired(self, saved: Json) -> Json:
        soonest = min(self._expiring(saved), key=lambda name: saved[name]["expires"])
        return {**saved, soonest: {**saved[soonest], "expires": 1}}

    def billing(self, saved: Json) -> Billing:
        kinds = {str(entry.get("type")) for entry in self._entries(saved).values()}
        return "plan" if kinds == {"oauth"} else "billed" if kinds == {"api"} else "unknown"
