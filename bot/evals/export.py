"""A scorecard as JSON and as CSV."""

import csv
import io
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from bot.evals.scorecard import BILLINGS, Cost, Outside, Score, Share

_FORMULA_SIGNS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def row(score: Score) -> dict[str, Any]:
    costs = {kind: score.costs.get(kind, Cost(0, None, None, 0)) for kind in BILLINGS}
    return {
        "name": score.name,
        "cost": {kind: cost._asdict() for kind, cost in costs.items()},
        "landed_cost_unknown": score.landed_cost_unknown,
        "lost_cost_unknown": score.lost_cost_unknown,
        "started": score.started,
        "finished": score.finished,
        "landed": score.landed.some,
        "landed_rate": score.landed.rate,
        "reverted": score.reverted,
        "first_checks": _share("green", score.first_checks),
        "first_ci": _share("green", score.first_ci),
        "findings": {"raised": score.findings, **_share("real", score.real)},
        "races": _share("won", score.races),
        "seconds_to_done": score.to_done._asdict(),
        "seconds_to_land": score.to_land._asdict(),
        "waiting_on_people": score.waiting_on_people._asdict(),
        "waiting_on_agent": score.waiting_on_agent._asdict(),
    }


def as_csv(scores: Sequence[Score], elsewhere: Sequence[Outside], blank: Score) -> str:
    """`blank` gives the columns. Unknown is an empty cell."""
    text = io.StringIO()
    writer = csv.DictWriter(text, ["source", *dict(_cells(row(blank)))])
    writer.writeheader()
    for source, rows in (
        ("task", map(row, scores)),
        ("elsewhere", map(Outside._asdict, elsewhere)),
    ):
        writer.writerows({"source": source, **dict(_cells(one))} for one in rows)
    return text.getvalue()


def _share(name: str, share: Share) -> dict[str, Any]:
    return {name: share.some, "of": share.of, "rate": share.rate}


def _cells(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, object]]:
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from _cells(value, f"{prefix}{key}_")
        elif isinstance(value, str):
            yield prefix + key, _inert(value)
        else:
            yield prefix + key, round(value, 4) if isinstance(value, float) else value


def _inert(text: str) -> str:
    """Anybody chooses an author's name. In some locales a spreadsheet splits at semicolons."""
    parts = " ".join(text.split()).split(";")
    return ";".join("'" * part.lstrip(' "').startswith(_FORMULA_SIGNS) + part for part in parts)
