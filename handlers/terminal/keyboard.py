"""Lines from the person at the terminal, or from whatever is piped in."""

import asyncio
import sys
import threading
from collections.abc import AsyncGenerator, Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import CompleteEvent, Completer, Completion, ThreadedCompleter
from prompt_toolkit.document import Document
from prompt_toolkit.history import FileHistory
from prompt_toolkit.patch_stdout import patch_stdout

from bot.secrets import mask

Suggest = Callable[[list[str]], Iterable[str]]
"""What may follow the words typed so far."""


class _MaskedHistory(FileHistory):
    def store_string(self, string: str) -> None:
        super().store_string(mask(string))


class _Words(Completer):
    def __init__(self, suggest: Suggest) -> None:
        self._suggest = suggest

    def get_completions(self, document: Document, event: CompleteEvent) -> Iterator[Completion]:
        *finished, begun = document.text_before_cursor.split(" ")
        for word in self._suggest([word for word in finished if word]):
            if word.casefold().startswith(begun.casefold()):
                yield Completion(word, -len(begun))


async def typed_lines(history: Path, suggest: Suggest) -> AsyncGenerator[str, None]:
    """Ends at Ctrl-C or Ctrl-D. What is printed meanwhile appears above the prompt."""
    session: PromptSession[str] = PromptSession(
        "land> ",
        history=_MaskedHistory(history),
        completer=ThreadedCompleter(_Words(suggest)),
        complete_while_typing=False,
    )
    while True:
        try:
            with patch_stdout(raw=True):
                typed = await session.prompt_async(handle_sigint=False, set_exception_handler=False)
        except (KeyboardInterrupt, EOFError):
            return
        yield typed


async def piped_lines() -> AsyncGenerator[str, None]:
    loop = asyncio.get_running_loop()
    lines: asyncio.Queue[str | None] = asyncio.Queue()

    def read() -> None:
        # Unbuffered, because a buffered reader's lock would hold up the interpreter's exit.
        with suppress(RuntimeError), open(sys.stdin.fileno(), "rb", 0, closefd=False) as pipe:
            for line in pipe:
                loop.call_soon_threadsafe(lines.put_nowait, line.decode(errors="replace"))
            loop.call_soon_threadsafe(lines.put_nowait, None)

    threading.Thread(target=read, daemon=True).start()
    while (line := await lines.get()) is not None:
        yield line
