"""What the two passes of one reading share."""

from collections.abc import Sequence

from bot.agents.claude import Claude
from bot.git.diffs import Entry
from bot.journal.cache import Cache
from bot.judge.model.asking import Asker
from bot.judge.model.files import listing
from bot.judge.model.memory import Memory, content_of
from bot.judge.model.prompts import WORDING, Prompts
from bot.judge.model.raised import Brief
from bot.judge.model.redacting import Redactor


class Sitting:
    def __init__(self, claude: Claude, cache: Cache, brief: Brief, files: Sequence[Entry]) -> None:
        asked = [q for q in brief.questions if brief.request.strip() or q.name != "not-as-asked"]
        self.questions = {question.name: question for question in asked}
        self.by_file = [question for question in asked if not question.whole]
        self.whole = [question for question in asked if question.whole]
        self.whole_key = (
            [(question.name, question.wording) for question in self.whole],
            list(map(content_of, files)),
            brief.only,
        )
        """What an answer about the whole change depends on."""
        self.asker = Asker(claude)
        self.memory = Memory(cache, claude.model, WORDING, brief.request)
        self.prompts = Prompts(brief.request, listing(files), brief.dismissed)
        self.redactor = Redactor()
