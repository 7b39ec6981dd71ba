"""Runs inside a room. For each session id on its input, prints the requests it has not printed."""

import json
import sqlite3
import sys
from contextlib import closing, suppress
from pathlib import Path

_REQUESTS = """
    WITH RECURSIVE family(id) AS (
        SELECT ? UNION SELECT session.id FROM session JOIN family ON parent_id = family.id
    )
    SELECT id, data FROM message
    WHERE session_id IN family AND json_extract(data, '$.finish') IS NOT NULL ORDER BY id
"""


def main() -> None:
    database = Path.home() / ".local/share/opencode/opencode.db"
    printed = set()
    for session in filter(None, map(str.strip, sys.stdin)):
        with (
            suppress(sqlite3.Error),
            closing(sqlite3.connect(f"{database.as_uri()}?mode=ro", uri=True)) as connection,
        ):
            for name, data in connection.execute(_REQUESTS, [session]).fetchall():
                if name not in printed:
                    printed.add(name)
                    saved = json.loads(data)
                    request = {key: saved.get(key) for key in ("tokens", "cost")}
                    print(json.dumps({"model": saved.get("modelID"), **request}), flush=True)


if __name__ == "__main__":
    main()
