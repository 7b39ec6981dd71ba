"""Where a project is hosted: its main remote, and the forge behind that."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from bot.config.settings import Project
from bot.errors import LanddeskError
from bot.forges.board import Board
from bot.forges.forge import Ci, Forge
from bot.forges.locate import Location, NoForge, connect, locate
from bot.forges.polling import Poll
from bot.git.program import stopping
from bot.git.repository import Repository
from bot.journal.database import Journal
from bot.work.remotes import Remote, fetch_all, read_remotes, remote_urls


@dataclass(frozen=True)
class Hosting:
    project: Project
    repository: Repository
    journal: Journal
    board: Board

    def remote(self) -> Remote:
        """Raises NoForge when there is none."""
        listed = self.repository.refs()
        return read_remotes(self.journal, self.repository, dict([self._main()]), listed)[0]

    def location(self) -> Location:
        return locate(self.project.forge, self._main()[1])

    def forge(self) -> Forge:
        return connect(self.location(), self.journal)

    def ci(self, commit: str) -> Ci:
        """What a watch learns, the desk shows too."""
        self.board.keep_ci(commit, ci := self.forge().ci(commit))
        return ci

    def lacks(self) -> str:
        """Why the forge cannot be asked anything. Finding out costs no request."""
        try:
            self.forge()
        except LanddeskError as error:
            return str(error)
        return ""

    def poll(self, pushed_heads: Callable[[], Collection[str]], everything: bool) -> None:
        if self.project.forge.kind == "none":
            self.board.clear()
            return
        if not (self.project.forge.kind or self.board.open_pulls()) and self.lacks():
            return
        try:
            poll = Poll(self.forge(), self.board)
            poll.pulls(lambda: fetch_all(self.journal, self.project, self.repository, True))
            try:
                poll.forks(self.repository, self._main()[0])
            finally:
                poll.details(pushed_heads(), everything)
        except LanddeskError as error:
            if not stopping():
                self.board.polled(f"Pull requests and CI may be behind: {error}")
        else:
            self.board.polled("")

    def _main(self) -> tuple[str, str]:
        urls = remote_urls(self.project, self.repository.settings())
        if not urls:
            raise NoForge(f"{self.project.name} has no remote.")
        return next(iter(urls.items()))
