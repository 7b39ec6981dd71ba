"""The configuration's keys and their defaults."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, fields
from datetime import tzinfo
from pathlib import Path
from typing import Any, ClassVar, Literal

Mode = Literal["now", "digest", "off"]

TERMINAL = "terminal"
"""The name of that surface, and of its only channel."""


class _Table:
    # Plain dataclasses, so that a command with no file to check never imports pydantic.
    __pydantic_config__: ClassVar[Any] = {
        "extra": "forbid",
        "coerce_numbers_to_str": True,
        "str_strip_whitespace": True,
        "allow_inf_nan": False,
    }


@dataclass(frozen=True)
class Notices(_Table):
    finding: Mode = "now"
    collision: Mode = "now"
    owner: Mode = "now"
    problem: Mode = "now"


@dataclass(frozen=True, kw_only=True)
class Inherited(_Table):
    """Set at the top of the file for every project, or in one project's table."""

    members: tuple[str, ...] = ()
    admins: tuple[str, ...] = ()
    timezone: str = ""
    digest: str = "0 9 * * 1-5"
    weekly: str = "0 9 * * 1"
    notices: Notices = Notices()
    settle_seconds: float = 120
    look_seconds: float = 10
    fetch_seconds: float = 60
    workspace: Literal["worktree", "checkout"] = "worktree"
    agent: str = ""
    task_dollars: float = 10
    task_minutes: float = 60
    check_minutes: float = 30
    hosts: tuple[str, ...] = ()
    mounts: tuple[str, ...] = ()

    @property
    def zone(self) -> tzinfo:
        from zoneinfo import ZoneInfo

        from tzlocal import get_localzone

        return ZoneInfo(self.timezone) if self.timezone else get_localzone()


@dataclass(frozen=True)
class CheckSettings(_Table):
    command: str
    setup: str = ""
    teardown: str = ""
    env: Mapping[str, str] = field(default_factory=dict)
    required: bool = True


@dataclass(frozen=True)
class ForgeSettings(_Table):
    """Needed only for a forge that is not at a well-known address."""

    kind: Literal["", "github", "gitlab", "gitea", "forgejo", "none"] = ""
    url: str = ""
    """Its web address, without the repository's path. By default, taken from the remote."""
    token_env: str = ""


@dataclass(frozen=True)
class WatchSettings(_Table):
    schedule: str = ""
    agent: str = ""


@dataclass(frozen=True)
class SentrySettings(WatchSettings):
    organization: str = ""
    project: str = ""
    url: str = "https://sentry.io"
    token_env: str = "SENTRY_AUTH_TOKEN"


@dataclass(frozen=True)
class DependenciesSettings(WatchSettings):
    level: Literal["patch", "minor"] = "patch"


@dataclass(frozen=True)
class VulnerabilitiesSettings(WatchSettings):
    url: str = "https://api.osv.dev"


@dataclass(frozen=True)
class CirclesSettings(WatchSettings):
    repeats: int = 5
    silent_minutes: float = 15


@dataclass(frozen=True)
class Watches(_Table):
    ci: WatchSettings = WatchSettings()
    sentry: SentrySettings = SentrySettings()
    dependencies: DependenciesSettings = DependenciesSettings()
    vulnerabilities: VulnerabilitiesSettings = VulnerabilitiesSettings()
    reviews: WatchSettings = WatchSettings()
    circles: CirclesSettings = CirclesSettings()


@dataclass(frozen=True)
class QuestionSettings(_Table):
    on: bool = True
    asks: str = ""
    title: str = ""
    security: bool = False


@dataclass(frozen=True)
class Project(Inherited):
    repo: str
    name: str = ""
    base: str = ""
    remotes: tuple[str, ...] | None = None
    ignore: tuple[str, ...] = ()
    checks: Mapping[str, CheckSettings] | None = None
    """None: they are discovered."""
    copy: tuple[str, ...] = ()
    setup: str = ""
    daily_dollars: float | None = None
    forge: ForgeSettings = ForgeSettings()
    auto_publish: bool = False
    watches: Watches = Watches()
    judged: bool | None = None
    """False keeps its code from the model. Once loaded, it is true only if the judge is on."""
    questions: Mapping[str, QuestionSettings] = field(default_factory=dict)
    public: bool = False
    slack_channel: str = ""
    slack_members_channel: str = ""
    discord_channel: str = ""
    discord_members_channel: str = ""

    def channels(self, surface: str) -> dict[str, bool]:
        """Its channels on one surface, and whether each may show everything."""
        main, members = {
            "slack": (self.slack_channel, self.slack_members_channel),
            "discord": (self.discord_channel, self.discord_members_channel),
            TERMINAL: ("", TERMINAL),
        }[surface]
        return {c: whole for c, whole in ((members, True), (main, not self.public)) if c}


@dataclass(frozen=True)
class Person(_Table):
    slack: str = ""
    discord: str = ""
    forge: str = ""
    emails: tuple[str, ...] = ()

    def chat_id(self, surface: str) -> str:
        return {"slack": self.slack, "discord": self.discord}.get(surface, "")

    def wrote(self, email: str) -> bool:
        mailbox, _, host = email.casefold().partition("@")
        at_forge = "noreply" in host and mailbox.rpartition("+")[2] == self.forge.casefold()
        return at_forge or email.casefold() in map(str.casefold, self.emails)


@dataclass(frozen=True)
class Agent(_Table):
    harness: Literal["command", "claude-code", "codex", "acp", "anthropic"]
    command: tuple[str, ...] = ()
    model: str = ""
    key_env: str = ""
    """The variable that holds the model key it is given."""
    env: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class ModelSettings(_Table):
    on: bool = False
    model: str = "claude-sonnet-5-6"
    provider: Literal["anthropic", "bedrock", "vertex"] = "anthropic"
    url: str = ""
    """A gateway's address."""
    key_env: str = "ANTHROPIC_API_KEY"


@dataclass(frozen=True)
class JudgeSettings(ModelSettings):
    dollars: float = 3
    """The ceiling on one reading."""


@dataclass(frozen=True)
class OrchestratorSettings(ModelSettings):
    dollars: float = 0.5
    """The ceiling on one answer."""
    gives_verdicts: bool = False


@dataclass(frozen=True)
class Config(Inherited):
    sandbox: Literal["auto", "off"] = "auto"
    projects: Mapping[str, Project] = field(default_factory=dict)
    people: Mapping[str, Person] = field(default_factory=dict)
    agents: Mapping[str, Agent] = field(default_factory=dict)
    personas: Mapping[str, str] = field(default_factory=dict)
    templates: Mapping[str, str] = field(default_factory=dict)
    judge: JudgeSettings = JudgeSettings()
    orchestrator: OrchestratorSettings = OrchestratorSettings()
    daily_dollars: float = 50
    max_agents: int = 4
    max_checks: int = 2

    def project_of(self, folders: Collection[Path]) -> Project | None:
        """The listed project whose repository is in one of these."""
        return next((one for one in self.projects.values() if Path(one.repo) in folders), None)

    def project_at(self, repo: Path) -> Project:
        """A project that the file does not list."""
        inherited = {key.name: getattr(self, key.name) for key in fields(Inherited)}
        return Project(
            str(repo), repo.name.removesuffix(".git") or "repo", judged=self.judge.on, **inherited
        )


def surface_of(chat_id: str) -> str:
    """Slack's ids are capitals and digits, and Discord's are digits."""
    if chat_id.isdecimal():
        return "discord"
    return "slack" if chat_id.isalnum() and chat_id.isupper() else ""
