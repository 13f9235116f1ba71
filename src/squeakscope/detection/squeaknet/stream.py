"""Squeaknet on audio that arrives piece by piece. Each frame is looked at once, and calls come out as they end."""

from dataclasses import replace

import numpy as np

from squeakscope.core.arrays import Bools, Floats
from squeakscope.core.boxes import Boxes
from squeakscope.core.runs import Runs
from squeakscope.detection.squeaknet import calls
from squeakscope.detection.squeaknet.canvas import Canvas
from squeakscope.detection.squeaknet.network import Network, load_model
from squeakscope.detection.squeaknet.pauses import by_breaths
from squeakscope.detection.squeaknet.settings import SqueaknetSettings
from squeakscope.dsp.block import Block
from squeakscope.dsp.drawing import ALARM, STEP_FRAMES, Drawing, probability
from squeakscope.dsp.floor import LONGEST_CALL_S
from squeakscope.dsp.running_floor import Floor
from squeakscope.dsp.ultrasound import block_background, running_floor, ultrasound_power
from squeakscope.measurement.pairs import HIDDEN_FRAMES
from squeakscope.measurement.voices import Parting

# A chorus that never pauses is cut after so many frames, which bounds memory.
_LONGEST_STRETCH_FRAMES = 20_000
_TONE_EDGE_S = 0.05
_NO_BOXES, _NO_RUNS = Boxes.of([], []), Runs.where(np.zeros(0, bool))


class SqueaknetStream:
    """A `detection.Stream`. Frames are numbered from the first of its first block."""

    def __init__(self, settings: SqueaknetSettings, network: Network | None = None) -> None:
        self._settings, self._network = settings, network or Network.of(load_model(settings.model))
        self._next = 0
        # The stretches of calling that are not over, and the drawing in which they lie.
        self._open, self._drawing = _NO_RUNS, Drawing.empty()
        self._calls_from = self._squeaks_from = 0
        self.settled_s = -np.inf
        self._tones: Floats | None = None
        self._tone_changes: list[tuple[float, Bools]] = []

    def feed(self, block: Block, until_s: float) -> Boxes:
        sounds, squeaks = self.take(block, until_s)
        if sounds is None:
            return squeaks
        boxes = self._calls(sounds, block.end_s)
        return Boxes.join([boxes, squeaks]) if len(squeaks) else boxes

    def take(self, block: Block, until_s: float) -> tuple[calls.Sounds | None, Boxes]:
        """As `feed`, but with every possible call, unscored, and the squeaks apart."""
        power = block.shared(ultrasound_power)
        if not self._next:
            self._axes = power.with_values(power.values[:0].copy())
            self._floor, self._canvas = running_floor(block), Canvas(self._network, power.values.shape[1])
            min_gap_frames = self._settings.min_gap_s / power.hop_s
            self._parting = Parting(self._network.linker, min_gap_frames, block.sample_rate)
        first = self._next - round((power.start_s - self._axes.start_s) / power.hop_s)
        is_last = until_s == np.inf
        count = len(power.values) - first
        if not is_last:
            count = (
                min(int((until_s - power.start_s) / power.hop_s) - first, count) // STEP_FRAMES * STEP_FRAMES
            )
        if count > 0:
            new = slice(first, first + count)
            floor = self._floor.follow(power.with_values(power.values[new]))
            rows = floor.rows[(np.arange(len(power.values)) - first).clip(0, count - 1)]
            block.provide(block_background, replace(floor, rows=rows))
            self._note_tones(floor)
            self._canvas.add(block.denoised(ultrasound_power).values[new], floor)
            self._next += count
        return self._finish(is_last) if self._next else (None, _NO_BOXES)

    def unfinished(self, after_s: float) -> Boxes:
        stretches = self._open[self._open.times_s(self._axes)[0] > after_s] if len(self._open) else self._open
        if not len(stretches):
            return _NO_BOXES
        return self._calls(self._sounds(stretches), np.inf)

    def is_still_hearing(self, begun_by_s: float) -> bool:
        is_on = self._open.stop >= self._next - STEP_FRAMES
        return bool(is_on.any() and self._open[is_on].times_s(self._axes)[0][0] <= begun_by_s)

    def _sounds(self, stretches: Runs) -> calls.Sounds:
        return calls.find_sounds(self._drawing, stretches, self._axes, self._parting)

    def _finish(self, is_last: bool) -> tuple[calls.Sounds | None, Boxes]:
        """The sounds that nothing to come can change. The drawing is kept only for the others."""
        canvas, axes, min_gap_frames = self._canvas, self._axes, self._parting.min_gap_frames
        settled = self._next if is_last else canvas.settled_frame
        self._drawing = by_breaths(canvas.since(self._calls_from))
        stretches = calls.stretches_of_calling(self._drawing, min_gap_frames)
        # An alarm call is waited for longer, since it may come back from under a noise.
        has_alarm = np.count_nonzero(canvas.since(settled - 2 * HIDDEN_FRAMES).outputs[:, ALARM] > 0) > 100
        gap_frames = max(min_gap_frames, HIDDEN_FRAMES if has_alarm else 0)
        calling, self._calls_from = _ended(stretches, settled, 0 if is_last else gap_frames)
        self._open = stretches[len(calling) :]
        sounds = self._sounds(calling) if len(calling) else None

        stretches = calls.stretches_of_squeaking(canvas.since(self._squeaks_from))
        squeaking, self._squeaks_from = _ended(stretches, settled, 0 if is_last else calls.SQUEAK_GAP_FRAMES)
        squeaks = calls.find_squeaks(canvas.drawing, squeaking, axes) if len(squeaking) else _NO_BOXES

        open_from = min(self._calls_from, self._squeaks_from)
        canvas.forget_before(open_from)
        self.settled_s = axes.start_s + axes.hop_s * (open_from - 0.5)
        return sounds, squeaks

    def _calls(self, sounds: calls.Sounds, end_s: float) -> Boxes:
        settings, score = self._settings, probability(sounds.evidence @ self._network.score_weights)
        boxes = replace(sounds.boxes, score=score, end_s=np.minimum(sounds.boxes.end_s, end_s))
        is_wanted = (score >= settings.threshold) & (boxes.duration_s >= settings.min_duration_s - 1e-9)
        is_wanted &= ~((boxes.high_hz < settings.low_hz) | (boxes.low_hz > settings.high_hz))
        return boxes[is_wanted & (boxes.duration_s <= LONGEST_CALL_S) & ~self._are_tones(boxes)]

    def _note_tones(self, floor: Floor) -> None:
        """Remember when, and in which bins, a machine's tone enters or leaves the floor."""
        now_s = self._axes.start_s + self._axes.hop_s * self._next
        if self._tones is not None and (changed := (floor.tones > 0) != (self._tones > 0)).any():
            since_s = now_s - _LONGEST_STRETCH_FRAMES * self._axes.hop_s
            self._tone_changes = [change for change in self._tone_changes if change[0] > since_s]
            self._tone_changes.append((now_s, changed))
        self._tones = floor.tones

    def _are_tones(self, boxes: Boxes) -> Bools:
        """A sound that stops as its line becomes part of the floor, or starts as it ceases to be, is that tone."""
        are_tones = np.zeros(len(boxes), bool)
        for time_s, changed in self._tone_changes:
            at_edge = np.minimum(np.abs(boxes.start_s - time_s), np.abs(boxes.end_s - time_s)) < _TONE_EDGE_S
            for row in np.flatnonzero(at_edge & np.isfinite(boxes.low_hz)):
                column = (np.median(boxes.track[row].frequency_hz) - self._axes.low_hz) / self._axes.bin_hz
                are_tones[row] |= changed[min(max(round(column), 0), len(changed) - 1)]
        return are_tones


def _ended(stretches: Runs, settled: int, gap_frames: float) -> tuple[Runs, int]:
    """The stretches that are over, and the frame from which others are to be sought."""
    is_over = stretches.stop + gap_frames <= settled
    if is_over.all():
        return stretches, settled
    first_open = int(stretches.first[is_over.argmin()])
    if settled - first_open < _LONGEST_STRETCH_FRAMES:
        return stretches[is_over], min(first_open, settled)
    begun = stretches[stretches.first < settled]
    return Runs(begun.first, np.minimum(begun.stop, settled)), settled
