"""The look of every figure, and how figures are saved. Matplotlib's global settings are left as they were."""

import io
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.legend import Legend
from matplotlib.patches import Rectangle
from matplotlib.rcsetup import cycler
from matplotlib.text import Text
from matplotlib.ticker import LogFormatterSciNotation, NullFormatter, StrMethodFormatter

from squeakscope.core.recording import Recording
from squeakscope.dsp.stft import Stft
from squeakscope.io.atomic import atomic_path

PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
"""Okabe and Ito's colours, safe for the common kinds of colour blindness, with grey in place of yellow."""
INK, MUTED = "#222222", "#777777"
PAGE_WIDTH_IN = 7.2
"""A journal's two columns."""
FONT_PT = 8

_SETTINGS: dict[Any, Any] = {
    "font.family": "sans-serif",
    "font.sans-serif": ["Arial", "Helvetica", "Liberation Sans", "DejaVu Sans"],
    "font.size": FONT_PT,
    "axes.prop_cycle": cycler(color=PALETTE),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.7,
    "svg.fonttype": "none",
    "svg.hashsalt": "squeakscope",
    "pdf.fonttype": 42,
}
_SETTINGS_LOCK = threading.RLock()
_DPI = 200
_MOST_FRAMES = 2000


class _Axes(Axes):
    """Axes whose later titles, notes and legends have the house sizes too."""

    def set_title(self, label: str, *args: Any, **options: Any) -> Text:
        return super().set_title(label, *args, **_sized(options, FONT_PT + 1))

    def text(self, *args: Any, **options: Any) -> Text:
        return super().text(*args, **_sized(options, FONT_PT))

    def legend(self, *args: Any, **options: Any) -> Legend:
        return super().legend(*args, **_sized({"frameon": False} | options, FONT_PT))


def new_figure(
    rows: int = 1,
    columns: int = 1,
    *,
    width_in: float = PAGE_WIDTH_IN,
    height_in: float | None = None,
    layout: str | None = "constrained",
    **subplots: Any,
) -> tuple[Figure, Any]:
    """A figure and its axes, as `pyplot.subplots` gives them; other options, such as `sharex`, are its too.

    Without a `layout`, drawing takes about half as long, and `gridspec_kw` must leave room for the labels.
    """
    with _styled():
        figure = Figure(figsize=(width_in, height_in or 0.4 + 2.0 * rows), layout=layout)  # type: ignore[arg-type]
        options = {"axes_class": _Axes} | subplots.pop("subplot_kw", {})
        axes = figure.subplots(rows, columns, subplot_kw=options, **subplots)
        for panel in figure.axes:
            panel.tick_params(labelsize=FONT_PT, width=0.7, length=3)
    return figure, axes


def colour(index: int) -> str:
    """The palette's colour for a series, starting again when it runs out."""
    return PALETTE[index % len(PALETTE)]


def svg_text(figure: Figure) -> str:
    """The figure as an `<svg>` element with editable text: a whole file, or a part of a page."""
    text = io.StringIO()
    _render(figure, text, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return "<svg" + text.getvalue().partition("<svg")[2]


def save_figure(figure: Figure, path: str | Path) -> None:
    """Write SVG, PDF or PNG, by the suffix."""
    with atomic_path(path) as scratch:
        if scratch.suffix.lower() == ".svg":
            scratch.write_text(svg_text(figure), encoding="utf-8")
        else:
            _render(figure, scratch)


def draw_spectrogram(
    axes: Axes,
    recording: Recording,
    start_s: float,
    end_s: float,
    channel: int = 1,
    *,
    low_hz: float = 0.0,
    high_hz: float | None = None,
    window_samples: int | None = None,
    range_db: float | None = None,
    colours: str = "gray_r",
) -> AxesImage:
    """Draw a stretch of sound, in seconds of the recording and kilohertz.

    By default the window is near 2 ms for ultrasound and never under 256 samples, and the shades run from
    the median level to the loudest. `range_db` shows that many decibels below the loudest instead. In a long
    stretch each column is the loudest of several frames, so short calls stay visible.
    """
    rate = recording.sample_rate
    window = window_samples or max(256, 2 ** round(np.log2(0.002 * rate)))
    bin_hz = rate / window
    high_hz = min(high_hz or rate / 2, rate / 2)
    first_bin, stop_bin = int(min(low_hz, high_hz) / bin_hz), int(np.ceil(high_hz / bin_hz)) + 1
    first_s, last_s = max(start_s, 0.0), min(end_s, recording.duration_s)
    hop = int(np.clip((last_s - first_s) * rate / _MOST_FRAMES, max(window // 8, 1), window // 2))
    pool = max(round((last_s - first_s) * rate / hop / _MOST_FRAMES), 1)
    stft = Stft(window, hop, first_bin=first_bin, stop_bin=stop_bin)
    step_s = hop * pool * max(20_000 // pool, 1) / rate
    columns = []
    for piece_s in np.arange(first_s, last_s, step_s):
        power = stft.power(recording.read_span(piece_s, min(piece_s + step_s, last_s), channel))
        columns.append(np.maximum.reduceat(power, np.arange(0, len(power), pool)))
    power = np.concatenate(columns) if sum(map(len, columns)) else np.zeros((1, stop_bin - first_bin))
    level_db = 10 * np.log10(np.maximum(power, 1e-20))
    loudest = level_db.max()
    quietest = loudest - range_db if range_db else max(np.median(level_db), loudest - 70)
    edge_s = first_s - hop / rate / 2
    image = axes.imshow(
        level_db.T,
        cmap=colours,
        vmin=quietest,
        vmax=max(loudest, quietest + 25),
        origin="lower",
        aspect="auto",
        extent=(
            edge_s,
            edge_s + len(power) * hop * pool / rate,
            (first_bin - 0.5) * bin_hz / 1000,
            (first_bin + power.shape[1] - 0.5) * bin_hz / 1000,
        ),
    )
    axes.set(xlim=(start_s, end_s), ylim=(low_hz / 1000, high_hz / 1000))
    axes.set(xlabel="Time (s)", ylabel="Frequency (kHz)")
    return image


def draw_boxes(axes: Axes, calls: pd.DataFrame, *, color: str = PALETTE[1], labels: bool = True) -> None:
    """Outline the calls in view over a spectrogram. One without frequencies spans the whole height."""
    (first_s, last_s), (bottom, top) = axes.get_xlim(), axes.get_ylim()
    shown = calls[(calls["end_s"] > first_s) & (calls["start_s"] < last_s)]
    shown = shown.reindex(columns=["start_s", "end_s", "low_hz", "high_hz", "label"])
    shown = shown.fillna({"low_hz": bottom * 1000, "high_hz": top * 1000})
    for start_s, end_s, low_hz, high_hz, label in shown.itertuples(index=False):
        size = (end_s - start_s, (high_hz - low_hz) / 1000)
        axes.add_artist(Rectangle((start_s, low_hz / 1000), *size, fill=False, color=color, linewidth=0.8))
        if labels and isinstance(label, str) and label:
            inside = high_hz / 1000 > top - 0.08 * (top - bottom)
            place = (max(start_s, first_s), min(high_hz / 1000, top))
            axes.text(*place, label, color=color, va="top" if inside else "bottom", clip_on=True)


def _sized(options: dict[str, Any], points: float) -> dict[str, Any]:
    return options if "size" in options else {"fontsize": points} | options


@contextmanager
def _styled() -> Iterator[None]:
    with _SETTINGS_LOCK, matplotlib.rc_context(_SETTINGS):
        yield


def _render(figure: Figure, target: Any, **options: Any) -> None:
    with _styled(), warnings.catch_warnings():
        # The reader's own fonts draw an SVG's text; ours only measure it.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        for axis in (axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)):
            # Logarithmic ticks are mathtext by default, which is turned off below.
            if isinstance(axis.get_major_formatter(), LogFormatterSciNotation):
                axis.set_major_formatter(StrMethodFormatter("{x:g}"))
            if isinstance(axis.get_minor_formatter(), LogFormatterSciNotation):
                axis.set_minor_formatter(NullFormatter())
        for text in figure.findobj(Text):
            text.set_parse_math(False)
        figure.savefig(target, dpi=_DPI, **options)
