"""Measures the rules on real history: false findings in ordinary commits, and real fixes undone.

    python -m benchmarks.rules.measure CLONES held-out

CLONES holds one clone per repository, at `owner/name`. docs/rules.md gives the method.
"""

import statistics
import time
from collections import Counter
from pathlib import Path

from benchmarks.rules.sets import HERE, arguments, table
from bot.git.program import Git, GitError
from bot.judge.change import Hit, load_change
from bot.judge.questions import QUESTIONS
from bot.judge.rules.reading import read


def ordinary_commits(git: Git, head: str, count: str) -> list[str]:
    """The latest commits with one parent that no bot wrote, whatever they change."""
    return git.text(
        *("rev-list", "--min-parents=1", "--max-parents=1", f"--max-count={count}"),
        *("--perl-regexp", "--author=^(?!.*(?i:\\bbot\\b|weblate|github-actions))", head),
    ).split()


def judge(git: Git, start: str, end: str) -> tuple[list[Hit], float]:
    """The hits, and the processor time that the rules alone took."""
    files, _ = load_change(git, *git.text("rev-parse", start, end).split())
    started = time.process_time()
    hits, _ = read(files)
    return hits, time.process_time() - started


def measure_ordinary(clones: Path, folder: Path, show: bool) -> None:
    labelled = folder / "findings.csv"
    labels = {
        (row["commit"], row["path"], int(row["line"]), row["question"]): row["label"]
        for row in (table(labelled) if labelled.exists() else [])
    }
    counts: Counter[tuple[str, str]] = Counter()
    seconds = []
    for project in table(folder / "projects.csv"):
        git = Git(clones / project["repository"])
        for commit in ordinary_commits(git, project["head"], project["commits"]):
            try:
                hits, took = judge(git, f"{commit}^", commit)
            except GitError as error:  # A clone may lack its largest files.
                print("left out", project["repository"], commit[:12], error)
                continue
            seconds.append(took)
            for hit in hits:
                place = (commit[:12], hit.path, hit.line, hit.question)
                label = labels.get(place, "unlabelled")
                counts[hit.question, label] += 1
                if show or label == "unlabelled":
                    print(project["repository"], *place, label, sep=",")
                    print(hit.excerpt, end="\n\n")

    print(f"{len(seconds)} ordinary commits")
    for question in QUESTIONS:
        tally = (
            f"{counts[question, label]:3} {label}" for label in ("real", "false", "unlabelled")
        )
        print(f"  {question:17}", *tally)
    wrong = sum(count for (_, label), count in counts.items() if label != "real")
    for name, count in (("findings", counts.total()), ("false or unlabelled", wrong)):
        print(f"  {name}: {count}, or {100 * count / len(seconds):.2f} per 100 commits")
    median, slowest = statistics.median(seconds), max(seconds)
    print(f"  time per commit: median {median * 1000:.1f} ms, slowest {slowest:.1f} s")


def measure_fixes(clones: Path, folder: Path) -> None:
    tried: Counter[str] = Counter()
    caught: Counter[str] = Counter()
    for fix in table(folder / "fixes.csv"):
        hits, _ = judge(Git(clones / fix["repository"]), fix["commit"], f"{fix['commit']}^")
        question, paths = fix["question"], fix["paths"].split("|")
        groups = (question, fix["kind"], "all")
        tried.update(groups)
        if any(hit.question == question and hit.path in paths for hit in hits):
            caught.update(groups)
        else:
            print("missed", fix["repository"], fix["commit"], question, fix["kind"])

    print(f"{tried['all']} fixes in reverse")
    for group in (*QUESTIONS, "rewrite", "guard", "all"):
        if tried[group]:
            share = caught[group] / tried[group]
            print(f"  {group:17} {caught[group]:3} of {tried[group]:3}  {share:.0%}")


def main() -> None:
    parser = arguments("Measure the rules on real history.")
    parser.add_argument("--only", choices=("ordinary", "fixes"))
    parser.add_argument("--show", action="store_true", help="print labelled findings too")
    options = parser.parse_args()
    if options.only != "fixes":
        measure_ordinary(options.clones, HERE / options.set, options.show)
    if options.only != "ordinary":
        measure_fixes(options.clones, HERE / options.set)


if __name__ == "__main__":
    main()
