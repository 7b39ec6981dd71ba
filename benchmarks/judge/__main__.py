"""Reports the precision and recall of the rules and the model on the labelled changes.

    python -m benchmarks.judge [--model M] [--url GATEWAY] [--ceiling DOLLARS] [--rules-only]

Exit status is 0 when every case was judged, 1 when some were not, and 2 for bad input.
"""

import argparse
import math
import os
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.judge import labelled
from benchmarks.judge.labelled import Case, Place
from benchmarks.judge.scoring import Reading, report, together
from bot.agents.allowance import Allowance
from bot.config.settings import JudgeSettings
from bot.git.program import Git
from bot.journal.cache import Cache
from bot.judge.change import load_change
from bot.judge.model.raised import Brief
from bot.judge.questions import QUESTIONS
from bot.judge.rules import reading as rules

CASES_AT_ONCE = 4

Span = tuple[str, str]


def by_rules(git: Git, case: Case, span: Span) -> Reading:
    files, too_large = load_change(git, *span)
    hits, unread = rules.read(files)
    flagged = [Place(hit.question, hit.path, hit.line) for hit in hits]
    return Reading(case, flagged, next((file.reason for file in too_large + unread), ""))


def by_model(
    git: Git, changes: Sequence[tuple[Case, Span]], settings: JudgeSettings, allowance: Allowance
) -> list[Reading]:
    from bot.agents.claude import Claude
    from bot.judge.model import reading as model

    claude, cache = Claude(settings, allowance), Cache(git.folder)

    def read(change: tuple[Case, Span]) -> Reading:
        case, span = change
        judged = model.read(claude, git, cache, *span, Brief(case.request, [*QUESTIONS.values()]))
        flagged = [Place(raised.question, raised.path, raised.line) for raised in judged.raised]
        return Reading(case, flagged, judged.failure or next((f.reason for f in judged.unread), ""))

    with ThreadPoolExecutor(CASES_AT_ONCE) as pool:
        return list(pool.map(read, changes))


def cost(allowance: Allowance) -> str:
    spent = f"${allowance.used:.2f} of the ${allowance.ceiling:.2f} ceiling"
    if allowance.unpriced:
        return f"Cost: unpriced; at the dearest known prices, {spent}"
    return f"Cost: {spent}"


def options_in(arguments: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "python -m benchmarks.judge", description="Measure the judge on the labelled changes."
    )
    parser.add_argument("--model", default=JudgeSettings.model, help="default: %(default)s")
    parser.add_argument("--url", default="", metavar="GATEWAY", help="default: Anthropic's API")
    parser.add_argument(
        "--ceiling", type=float, default=10, metavar="DOLLARS", help="for all cases; default: 10"
    )
    parser.add_argument("--rules-only", action="store_true", help="needs no key and costs nothing")
    options = parser.parse_args(arguments)
    if not 0 < options.ceiling < math.inf:
        parser.error("--ceiling must be a number of dollars above 0")
    if not options.rules_only and not os.environ.get(JudgeSettings.key_env, "").strip():
        parser.error(f"set {JudgeSettings.key_env} to measure the model, or pass --rules-only")
    return options


def main(arguments: Sequence[str], cases: Sequence[Case]) -> int:
    options = options_in(arguments)
    allowance = Allowance(options.ceiling)
    clean = sum(not case.expected for case in cases)
    print(f"{len(cases)} model-labelled changes, {clean} of them clean", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        git = Git(Path(folder))
        changes = list(zip(cases, labelled.commit(git, cases), strict=True))
        readers = {"Rules": [by_rules(git, *change) for change in changes]}
        if not options.rules_only:
            settings = JudgeSettings(on=True, model=options.model, url=options.url)
            model = by_model(git, changes, settings, allowance)
            readers[f"Model {options.model}"] = model
            readers["Together"] = list(map(together, readers["Rules"], model))
    for reader, readings in readers.items():
        print("", *report(reader, readings), sep="\n")
    if not options.rules_only:
        print("", cost(allowance), sep="\n")
    return int(any(r.not_judged for readings in readers.values() for r in readings))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:], labelled.load()))
