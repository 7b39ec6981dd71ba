"""A scorecard as a picture that can be read at a phone's width."""

import base64
import io
import threading
import warnings
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from bot.evals.scorecard import Score
from bot.secrets import mask
from bot.tasks.spend import money
from bot.wording import clipped
from handlers.cards.card import Image
from handlers.cards.scorecards import BILLING_NAMES, name_of, share

MOST_BARS = 6
_WIDTH, _MARGIN, _HEADING, _BAR = 3.6, 0.12, 0.56, 0.44
"""In inches. At a phone's 360 pixels, 10-point text is then 14 pixels high."""
_DARK, _LIGHT, _INK, _FAINT = "#1f5fa8", "#b9d0ea", "#1b1b1b", "#555555"
_one_at_a_time = threading.Lock()
"""Matplotlib's fonts are shared between threads."""


class _Bar(NamedTuple):
    name: str
    label: str
    dark: float
    whole: float


class _Panel(NamedTuple):
    title: str
    legend: str
    bars: tuple[_Bar, ...]


def chart(scores: Sequence[Score]) -> Image | None:
    if not (panels := _panels([one for one in scores if one.started][:MOST_BARS])):
        return None
    with _one_at_a_time, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The table has the name.
        png = _drawn(tuple(panels))
    described = " ".join(
        f"{panel.title}: {'; '.join(f'{bar.name} {bar.label}' for bar in panel.bars)}."
        for panel in panels
    )
    return Image("scorecard.png", base64.b64encode(png).decode(), described)


def _panels(scores: Sequence[Score]) -> list[_Panel]:
    """Each kind of billing has its own scale, so that none is compared with another."""
    panels = []
    for kind, billing in BILLING_NAMES.items():
        bars = []
        for one in scores:
            cost = one.costs.get(kind)
            if cost and cost.per_landed is not None and cost.with_lost is not None:
                at_least = "≥" * bool(one.lost_cost_unknown)
                label = f"{money(cost.per_landed)} · {at_least}{money(cost.with_lost)}"
                bars.append(_Bar(mask(name_of(one)), label, cost.per_landed, cost.with_lost))
            elif cost and cost.lost_dollars:
                label = f"none landed · {money(cost.lost_dollars)} lost"
                bars.append(_Bar(mask(name_of(one)), label, 0, cost.lost_dollars))
        legend = "Dark: landed alone. Light: with lost runs."
        panels.append(_Panel(f"Per landed task, {billing}", legend, tuple(bars)))
    bars = [_Bar(mask(name_of(s)), share(s.landed), *s.landed) for s in scores]
    panels.append(_Panel("Landed", "Dark: landed. Light: started.", tuple(bars)))
    return [panel for panel in panels if panel.bars]


@lru_cache(maxsize=4)
def _drawn(panels: tuple[_Panel, ...]) -> bytes:
    from matplotlib.figure import Figure
    from matplotlib.patches import Rectangle

    height = sum(_HEADING + _BAR * len(panel.bars) for panel in panels) + _MARGIN
    figure = Figure(figsize=(_WIDTH, height), dpi=240, facecolor="white")
    inches, room = figure.dpi_scale_trans, _WIDTH - 2 * _MARGIN

    def write(text: str, y: float, size: float, x: float = _MARGIN, **style: str) -> float:
        """Returns its width. A name with dollar signs is text, never mathematics."""
        drawn = figure.text(x, y, text, style, size=size, transform=inches, parse_math=False)
        return drawn.get_window_extent().width / figure.dpi

    top = height
    for panel in panels:
        write(panel.title, top - 0.3, 11, weight="bold", color=_INK)
        write(panel.legend, top - 0.48, 9, color=_FAINT)
        top -= _HEADING
        longest = max(bar.whole for bar in panel.bars) or 1
        for bar in panel.bars:
            taken = write(bar.label, top - 0.17, 10, _WIDTH - _MARGIN, ha="right", color=_INK)
            length = len(bar.name)
            while write(clipped(bar.name, length), top - 0.17, 10) > room - taken - 0.1:
                figure.texts.pop()
                if (length := min(length - 1, 36)) < 2:
                    break
            for amount, colour in ((bar.whole, _LIGHT), (bar.dark, _DARK)):
                corner, width = (_MARGIN, top - 0.38), room * amount / longest
                figure.add_artist(Rectangle(corner, width, 0.15, fc=colour, transform=inches))
            top -= _BAR
    figure.savefig(png := io.BytesIO(), format="png")
    return png.getvalue()
