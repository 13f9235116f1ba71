"""The track of the call in a box that a person drew, or another detector found."""

import math

import numpy as np

from squeakscope.core.arrays import Floats
from squeakscope.core.contour import Track
from squeakscope.dsp.block import Block
from squeakscope.dsp.drawing import AHEAD_FRAMES, CELLS, HEARD, Drawing, draw, features, probability
from squeakscope.dsp.ultrasound import block_background, ultrasound_power
from squeakscope.io.models import read_model, shipped_model
from squeakscope.measurement.paths import SURE, Peaks, Points, cell_hz
from squeakscope.measurement.voices import (
    Linker,
    Parting,
    are_several,
    hears_two,
    may_hold_several,
    part_voices,
)

_SLACK_HZ = 3000
_MIN_GAP_FRAMES = 100
# Someone has said that the box holds a call, so a fainter sign of it than usual will do.
_FAINTEST = 0.06
_LEAST_OWN = 8


def trace_box(block: Block, start_s: float, end_s: float, low_hz: float, high_hz: float) -> Track:
    """The shipped network's drawing of the box. The track stays near its band, or at a half or third of that."""
    power = block.shared(ultrasound_power)
    count = len(power.values)
    # The frames nearest to the box's ends are its first and last.
    first = min(max(math.floor((start_s - power.start_s) / power.hop_s + 0.5), 0), count)
    stop = min(max(math.floor((end_s - power.start_s) / power.hop_s + 0.5) + 1, first), count)
    frames = np.arange(max(first - AHEAD_FRAMES, 0), min(stop + AHEAD_FRAMES // 2, count))
    values = features(power.values, block.shared(block_background), frames)
    model = read_model(shipped_model("squeaknet"), "detector")
    around = draw(model.networks["network"], frames, values)
    before = min(first, AHEAD_FRAMES)
    drawing = around[before : before + stop - first]

    multiples = np.arange(1, 4)[:, None] * cell_hz(np.arange(CELLS, dtype=float), power)
    inside = (multiples >= low_hz - _SLACK_HZ) & (multiples <= high_hz + _SLACK_HZ)
    peaks = Peaks.of(drawing)
    allowed, overlaps, voices = (
        inside.max(axis=0),
        bool(hears_two(drawing, peaks, block.sample_rate).sum() >= 1),
        [],
    )
    # A line that runs on past both ends of the box, such as a machine's, is not meant if the box holds another.
    is_own = _usual_shares(around[:before]) * _usual_shares(around[before + len(drawing) :]) < 0.3
    if overlaps and not is_own.all() and probability(drawing.cells[:, inside[0] & is_own]).sum() > _LEAST_OWN:
        allowed &= is_own
    elif may_hold_several(drawing, peaks).sum() >= 1:
        parting = Parting(Linker.of(model.arrays), _MIN_GAP_FRAMES, block.sample_rate)
        stretch = np.zeros(len(drawing), np.int64)
        voices = part_voices(drawing, peaks, stretch, parting)
    if are_several(voices, drawing):
        fit = (inside[0] + 0.01 * allowed) * (is_own + 0.05)
        points = max(voices, key=lambda voice: fit[np.rint(voice.cells).astype(int)] @ voice.shares)
        overlaps = any(
            len(np.intersect1d(points.rows, voice.rows)) for voice in voices if voice is not points
        )
    else:
        peaks, heard = Peaks.of(drawing, allowed), drawing.outputs[:, HEARD]
        # Beside a clear call, what the network doubts is padding.
        points = Points.on(peaks, peaks.best_path(drawing.frames))[
            heard > np.minimum(heard.max(initial=-99) - 4, 0)
        ]
        points = points.sure(drawing, float(np.clip(points.shares.max(initial=0) / 2, _FAINTEST, SURE)))
    return points.tracks(drawing, power, np.array([0]), np.array([len(points)]), [overlaps])[0]


def _usual_shares(drawing: Drawing) -> Floats:
    """For each cell, how much of the time a fundamental lies in or beside it."""
    shares = probability(drawing.cells).sum(axis=0) / max(len(drawing), 1)
    return np.minimum(np.convolve(shares, np.ones(3), "same"), 1)
