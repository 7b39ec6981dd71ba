"""Which records belong to which repository, whatever a shell or a config file calls it."""

from collections.abc import Callable
from pathlib import Path

from bot.journal.database import Journal


def project_id(journal: Journal, git_dir: Path, name: str, holds: Callable[[str], object]) -> int:
    """A repository that moved is known by its name, or by the commit of its latest finding."""
    with journal.transaction():
        known = journal.run("SELECT id FROM projects WHERE git_dir = ?", str(git_dir)) or [
            row
            for row in journal.run(
                "SELECT *, (SELECT head FROM findings WHERE project = projects.id"
                " ORDER BY number DESC) AS head FROM projects ORDER BY name != ?",
                name,
            )
            if not Path(row["git_dir"]).exists()
            and (row["name"] == name or (row["head"] and holds(row["head"])))
        ]
        if known and (old := dict(known[0]).get("git_dir")):
            # Without the mark of its last fetch, every remote branch would look deleted.
            journal.run(
                "UPDATE OR REPLACE marks SET key = replace(key, ?1, ?2) WHERE instr(key, ?1)",
                *(f" {old} ", f" {git_dir} "),
            )
        number: int = journal.run(
            "INSERT INTO projects VALUES (?1, ?2, ?3) ON CONFLICT (id)"
            " DO UPDATE SET git_dir = ?2, name = ?3 RETURNING id",
            *(known[0]["id"] if known else None, str(git_dir), name),
        )[0]["id"]
    return number


def ids_named(journal: Journal, name: str) -> list[int]:
    """Empty when the name is ambiguous."""
    rows = journal.run("SELECT id FROM projects WHERE name = ?", name)
    return [rows[0]["id"]] if len(rows) == 1 else []
