"""Reading and replacing the small files that people edit by hand."""

import json
import os
from pathlib import Path
from tempfile import NamedTemporaryFile

from bot.errors import BadInput

MOST_BYTES = 1_000_000


def read_text(file: Path) -> str:
    """Notepad's byte order mark and PowerShell's UTF-16 read as plain UTF-8 does."""
    try:
        with file.open("rb") as opened:
            raw = opened.read(MOST_BYTES + 1)
        if len(raw) > MOST_BYTES:
            raise BadInput(f"{file} is over the limit of {MOST_BYTES // 10**6} MB.")
        return raw.decode(json.detect_encoding(raw))
    except OSError as error:
        raise BadInput(f"Cannot read {file}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise BadInput(f"{file} is not UTF-8 text. Save it as UTF-8.") from None


def replace_text(file: Path, text: str) -> None:
    """In one step, through any symlink. A new file is private, and an old one keeps its mode."""
    file = file.resolve()
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with NamedTemporaryFile(dir=file.parent, prefix=f".{file.name}-", delete=False) as draft:
        try:
            draft.write(text.encode())
            draft.flush()
            os.fsync(draft.fileno())
            if file.exists():
                os.fchmod(draft.fileno(), file.stat().st_mode)
            Path(draft.name).replace(file)
        finally:
            Path(draft.name).unlink(missing_ok=True)
