"""What a valid configuration still lacks before chat is of any use."""

from collections.abc import Iterator, Sequence

from bot.config.settings import Project


def gaps(project: Project, platforms: Sequence[str]) -> Iterator[str]:
    if not any(map(project.channels, platforms)):
        keys = " or ".join(f"{platform}_channel" for platform in platforms)
        yield f"{project.name} has no {keys} in the config, so it posts nothing."
    if project.public and not any(any(project.channels(one).values()) for one in platforms):
        yield (
            f"{project.name} has no members' channel, so watches and security findings"
            " are not posted."
        )
    if not (project.members or project.admins):
        yield f"{project.name} has no members in the config, so chat gives no verdicts."
