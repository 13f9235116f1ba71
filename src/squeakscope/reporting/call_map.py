"""The map of calls, coloured by type, cluster, recording or anything else."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from squeakscope.core.arrays import Floats
from squeakscope.reporting.style import FONT_PT, PALETTE, new_figure

_COLOURS, _REST_COLOUR = PALETTE[:-1], "#C8C8C8"
_MARKERS = ("o", "^", "s")
_MOST_POINTS = 30_000
_LONGEST_NAME = 40
# The names are drawn in turn, a part at a time, so that none buries the others.
_LAYERS = 4


def call_map(points: Floats, names: Iterable[Any], title: str = "") -> Figure:
    """A scatter of calls × (x, y), with a colour and marker for each of the 21 commonest names.

    Rows with NaN are left out. Of more than 30,000 calls a random sample is drawn; the legend counts all.
    """
    placed = np.isfinite(points).all(axis=1)
    given = pd.Series(list(names), dtype=object)[placed].fillna("").replace("", "(blank)").astype(str)
    counts = given.value_counts()
    named = sorted(counts.index[: len(_COLOURS) * len(_MARKERS)], key=lambda name: (len(name), name))
    series = [
        (name, counts[name], _COLOURS[index % len(_COLOURS)], _MARKERS[index // len(_COLOURS)])
        for index, name in enumerate(named)
    ]
    if rest := len(counts) - len(named):
        series.append((f"{rest} others", counts.iloc[len(named) :].sum(), _REST_COLOUR, "o"))
    drawn = np.random.default_rng(0).permutation(len(given))[:_MOST_POINTS]
    codes, shown = pd.Index(named).get_indexer(given.iloc[drawn]) % len(series), points[placed][drawn]
    figure, axes = new_figure(height_in=5.2)
    size = float(np.clip(12_000 / max(len(shown), 1), 1.5, 24))
    for rows in np.array_split(np.arange(len(shown)), _LAYERS):
        for code, (_, _, colour, marker) in reversed(list(enumerate(series))):
            x, y = shown[rows[codes[rows] == code]].T
            axes.scatter(
                x, y, size, colour, marker=marker, linewidths=0, alpha=0.8, rasterized=len(shown) > 5000
            )
    axes.set(xticks=[], yticks=[], xlabel="t-SNE 1", ylabel="t-SNE 2")
    axes.set_aspect("equal", "datalim")
    axes.legend(
        [
            Line2D([], [], color=colour, marker=marker, linestyle="", markersize=5)
            for *_, colour, marker in series
        ],
        [f"{_shortened(name)} (n = {count:,})" for name, count, *_ in series],
        title=title,
        title_fontsize=FONT_PT,
        alignment="left",
        loc="upper left",
        bbox_to_anchor=(1, 1),
    )
    return figure


def _shortened(name: str) -> str:
    """Paths differ at their ends. Matplotlib hides a legend entry that begins with an underscore."""
    return name.lstrip("_") if len(name) <= _LONGEST_NAME else "…" + name[-_LONGEST_NAME:]
