"""Teaching the linker which pieces of line belong to one call, from drawings of simulated scenes."""

import warnings
from collections.abc import Sequence
from itertools import islice

import numpy as np
from numpy.random import Generator
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from squeakscope.core.arrays import Bools, Floats, Ints
from squeakscope.core.spectrogram import Spectrogram
from squeakscope.detection.squeaknet.calls import Stretches, stretches_of_calling
from squeakscope.detection.squeaknet.canvas import Canvas
from squeakscope.detection.squeaknet.network import Network
from squeakscope.detection.squeaknet.pauses import by_breaths
from squeakscope.detection.squeaknet.settings import SqueaknetSettings
from squeakscope.dsp.drawing import Drawing
from squeakscope.dsp.ultrasound import block_background, ultrasound_power
from squeakscope.measurement.pairs import Pairs
from squeakscope.measurement.paths import cell_hz
from squeakscope.measurement.pieces import Pieces
from squeakscope.measurement.voices import Linker
from squeakscope.training.squeaknet.frames import Marked, MarkedCall, course_hz
from squeakscope.training.squeaknet.material import CROWDED, simulated

_SCENES, _FEWEST_PAIRS = 8, 5000
_HIDDEN, _EPOCHS = (96, 48), 12
_ON_THE_LINE_HZ, _HARSH_HZ = 2000, 12_000
# The owner of a piece that follows no fundamental, or two alike.
_STRAY, _SHARED = -1, -2


def judged_pairs(network: Network, rng: Generator) -> list[tuple[Floats, Bools]]:
    """For each of a few scenes, the evidence for its pairs of pieces, and whether they belong to one call."""
    scenes = islice(simulated(rng, mix=CROWDED), _SCENES)
    return [judged for scene in scenes if scene.calls and (judged := _judged(network, scene))]


def fit_linker(judged: Sequence[tuple[Floats, Bools]], seed: int) -> Linker | None:
    """None if the network has learnt too little to draw enough pairs."""
    if sum(len(evidence) for evidence, _ in judged) < _FEWEST_PAIRS:
        return None
    evidence, is_one_call = map(np.concatenate, zip(*judged, strict=True))
    mean, spread = evidence.mean(axis=0), evidence.std(axis=0) + 1e-3
    model = MLPClassifier(_HIDDEN, alpha=0.3, batch_size=512, max_iter=_EPOCHS, random_state=seed)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit((evidence - mean) / spread, is_one_call)
    weights, biases = model.coefs_, model.intercepts_
    weights[0], biases[0] = weights[0] / spread[:, None], biases[0] - (mean / spread) @ weights[0]
    return Linker(tuple(np.vstack(layer, dtype=np.float32) for layer in zip(weights, biases, strict=True)))


def _judged(network: Network, scene: Marked) -> tuple[Floats, Bools] | None:
    power = scene.block.shared(ultrasound_power)
    canvas = Canvas(network, power.values.shape[1])
    canvas.add(power.values, scene.block.shared(block_background))
    drawing = by_breaths(canvas.drawing)
    runs = stretches_of_calling(drawing, SqueaknetSettings().min_gap_s / power.hop_s)
    if not len(runs):
        return None
    stretches = Stretches.of(drawing, runs)
    rows, stretch_of_row = stretches.crowded()
    drawing = stretches.drawing[rows]
    pieces = Pieces.of(drawing, stretches.peaks[rows], stretch_of_row)
    if not len(pieces):
        return None
    pairs = Pairs.of(pieces, drawing, scene.block.sample_rate)
    owners = _owners(pieces, drawing, power, scene.calls)
    one, other = owners[pairs.earlier], owners[pairs.later]
    # A stray line is a harmonic, another mode or an echo. It must not become a call, so it joins what it lies over.
    is_stray = (one == _STRAY) | (other == _STRAY)
    is_told = (one != _SHARED) & (other != _SHARED) & ((pairs.gap_frames < 2) | ~is_stray)
    return pairs.evidence[is_told], ((one == other) | is_stray)[is_told]


def _owners(pieces: Pieces, drawing: Drawing, axes: Spectrogram, calls: Sequence[MarkedCall]) -> Ints:
    """For each piece, the call whose fundamental it follows."""
    times_s, hz = axes.times_s[drawing.frames[pieces.points.rows]], cell_hz(pieces.points.cells, axes)
    misses = np.ones((len(calls) + 1, len(hz)))
    for miss, call in zip(misses, calls, strict=False):
        harshness = 0 if call.harshness is None else np.interp(times_s, call.contour.time_s, call.harshness)
        slack_hz = _ON_THE_LINE_HZ + _HARSH_HZ * harshness
        miss[:] = np.fmin(np.abs(hz - course_hz(call.contour, times_s)) / (2 * slack_hz), 1)
    misses = np.add.reduceat(misses, pieces.first, axis=1) / pieces.counts
    least, next_least = np.sort(misses, axis=0)[:2]
    return np.where(least > 0.8, _STRAY, np.where(next_least < least + 0.1, _SHARED, misses.argmin(axis=0)))
