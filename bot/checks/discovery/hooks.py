"""Checks that a project runs before each commit or push."""

from posixpath import basename

from bot.checks.check import Step
from bot.checks.discovery import pre_commit
from bot.checks.discovery.documents import many, table, text
from bot.checks.discovery.files import Files
from bot.checks.discovery.jobs import Job
from bot.checks.discovery.listing import Listing
from bot.checks.discovery.reader import Reader
from bot.checks.discovery.unresolved import marked

_HOOKS = ("pre-commit", "pre-push")
_FOLDERS = (".husky", ".githooks", ".hooks", "githooks")
_LEFTHOOK = ("lefthook.yml", ".lefthook.yml", "lefthook.yaml")


def read(reader: Reader, listing: Listing) -> None:
    if pre_commit.FILE in reader.files and listing.programs.isdisjoint(pre_commit.PROGRAMS):
        job = Job(reader, listing, "", pre_commit.FILE)
        job.run(Step("pre-commit run --all-files"), "pre-commit")
    for source, hook, step in _hook_scripts(reader.files):
        listing.files.add(source)
        job = Job(reader, listing, f"{hook} hook", source)
        job.run(step)
        job.finish()


def _hook_scripts(files: Files) -> list[tuple[str, str, Step]]:
    paths = (f"{folder}/{hook}" for folder in _FOLDERS for hook in _HOOKS)
    found = [(path, basename(path), Step(files.text(path))) for path in paths if path in files]
    package, lefthook = files.json("package.json"), files.first("", *_LEFTHOOK)
    in_package = table(package, "simple-git-hooks") | table(package, "husky", "hooks")
    for hook in _HOOKS:
        if script := text(in_package.get(hook)):
            found.append(("package.json", hook, Step(script)))
        settings = table(files.yaml(lefthook), hook)
        for job in map(table, [*table(settings, "commands").values(), *many(settings.get("jobs"))]):
            script = text(job.get("run"))
            for blank in ("staged_files", "push_files", "all_files", "files"):
                script = script.replace("{" + blank + "}", marked(blank))
            found.append((lefthook, hook, Step(script, text(job.get("root")))))
    return found
