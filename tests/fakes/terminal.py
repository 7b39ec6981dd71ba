"""A person at a real pseudo-terminal, with the same actions as on a chat platform."""

import asyncio
import os
import pty
import re
import termios

from tests.fakes.chat import Seen, eventually

_ERASE = "\x1b[J"
_ESCAPE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|\r")
_LABELS = {"real": "Real", "not-real": "Not real"}


class FakeTerminal:
    name = channel = "terminal"
    ana = "Ana"

    def __init__(self):
        self.env = {"TERM": "xterm", "NO_COLOR": "1", "PROMPT_TOOLKIT_NO_CPR": "1"}
        self.env["LOGNAME"] = self.ana
        self.seen = []
        self.raw = ""
        self._unread, self._block = b"", []
        self._prompts = 0

    async def start(self):
        self._ours, self.theirs = pty.openpty()
        termios.tcsetwinsize(self.theirs, (50, 200))
        self._settings = termios.tcgetattr(self.theirs)
        self._settings[3] &= ~termios.ECHO
        asyncio.get_running_loop().add_reader(self._ours, self._read)

    def fresh_screen(self):
        """For a new process. One that was killed leaves its prompt and its mode behind."""
        termios.tcsetattr(self.theirs, termios.TCSANOW, self._settings)
        os.write(self.theirs, b"\n")
        return self.theirs

    async def stop(self):
        asyncio.get_running_loop().remove_reader(self._ours)
        os.close(self._ours)
        os.close(self.theirs)

    async def connection(self):
        """Waits for a prompt: the terminal leaves line mode while one is up."""
        await eventually(lambda: not termios.tcgetattr(self.theirs)[3] & termios.ICANON)

    async def press(self, keys):
        await self.connection()
        os.write(self._ours, keys.encode())

    async def command(self, user, text):
        entered = self._prompts
        await self.press(f"{text or '/land'}\r")
        await eventually(lambda: self._prompts > entered)

    async def reply(self, user, message, text):
        await self.command(user, f"reply {message.id} {text}")

    async def click(self, user, message, label):
        typed = re.search(r"→ (.*)", message.text)[1].split("  ·  ")
        await self.command(user, typed[message.buttons.index(label)])

    def _read(self):
        chunk = os.read(self._ours, 65536)
        self.raw += chunk.decode(errors="replace")
        *lines, self._unread = (self._unread + chunk).split(b"\n")
        for raw in lines:
            shown = _ESCAPE.sub("", raw.decode().rpartition(_ERASE)[2])
            if "land>" in raw.decode() and (not shown or shown.startswith("land>")):
                self._prompts += 1
            elif shown:
                self._block.append(shown)
            elif self._block:
                self._add("\n".join(self._block))
                self._block = []

    def _add(self, text):
        if text.startswith("↻ "):
            edited = self._edited(text[2:].split("\n")[0])
            edited.text += "\n" + text
            edited.edits += 1
        else:
            buttons = [_LABELS[word] for word in re.findall(r"verdict F\d+ ([a-z-]+)", text)]
            self.seen.append(Seen(text.split()[0], self.channel, text, buttons=buttons))

    def _edited(self, title):
        """The message whose title is most like this one. A cleared warning's is new."""
        alike = [seen for seen in self.seen if seen.id == title.split()[0]]
        alike = alike or [seen for seen in self.seen if seen.id == "⇄"]
        return max(alike, key=lambda seen: sum(map(str.__eq__, seen.text, title)))
