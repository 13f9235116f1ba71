"""From the network's drawing to calls and squeaks."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from squeakscope.core.arrays import Bools, Floats, Ints
from squeakscope.core.boxes import Boxes
from squeakscope.core.calls import SQUEAK_LABEL
from squeakscope.core.contour import Track
from squeakscope.core.runs import Runs
from squeakscope.core.spectrogram import Spectrogram
from squeakscope.dsp.drawing import ALARM, HARSH, HEARD, SQUEAK, TWO_VOICES, Drawing, probability
from squeakscope.dsp.floor import ALARM_HZ
from squeakscope.measurement.paths import Peaks, Points, cell_hz
from squeakscope.measurement.voices import Parting, are_several, hears_two, may_hold_several, part_voices

# A call's pieces are joined wherever it may be heard, and its edges need a little more.
_HEARD_LOGIT, _EDGE_LOGIT, _ALARM_LOGIT = -1.2, -0.5, -1.5
_PLACED, _BLIND_FRAMES = 0.03, 8
_HIGHEST_LOGIT = 8.0
SQUEAK_GAP_FRAMES = 30
_SQUEAK_FRAMES, _SURE_SQUEAK = 15, 0.9
_NO_TRACK = Track(np.empty(0), np.empty(0), np.empty(0))


@dataclass(frozen=True)
class Sounds:
    """Possible calls, not yet scored."""

    boxes: Boxes
    evidence: Floats
    """Sounds × EVIDENCE."""


def stretches_of_calling(drawing: Drawing, min_gap_frames: float) -> Runs:
    """In frames. Each holds one call, or several that overlap."""
    heard, frames = drawing.outputs[:, HEARD], drawing.frames
    if not len(frames):
        return Runs(frames, frames)
    # In the last frames before the gate shuts, the network allows for a call that is just beginning.
    goes_on = np.append(
        frames[_BLIND_FRAMES:] - frames[:-_BLIND_FRAMES] == _BLIND_FRAMES, [False] * _BLIND_FRAMES
    )
    on = (heard > np.where(goes_on[: len(heard)], _HEARD_LOGIT, 0)) | (
        drawing.outputs[:, ALARM] > _ALARM_LOGIT
    )
    return _runs(drawing.frames[on], min_gap_frames)


def stretches_of_squeaking(drawing: Drawing) -> Runs:
    return _runs(drawing.frames[drawing.outputs[:, SQUEAK] > 0], SQUEAK_GAP_FRAMES)


def _runs(frames: Ints, min_gap_frames: float) -> Runs:
    runs = Runs(frames, frames + 1)
    return runs.joined(max(min_gap_frames, 0.5)) if len(frames) else runs


@dataclass(frozen=True)
class Stretches:
    """The part of a drawing that lies in some stretches of calling."""

    drawing: Drawing
    peaks: Peaks
    rows: Runs
    """Of each stretch, without its doubtful ends."""

    @classmethod
    def of(cls, drawing: Drawing, stretches: Runs) -> Self:
        drawing = drawing[Runs(*drawing.frames.searchsorted([stretches.first, stretches.stop])).members]
        peaks = Peaks.of(drawing)
        rows = Runs(*drawing.frames.searchsorted([stretches.first, stretches.stop]))
        return cls(drawing, peaks, _trimmed(rows, drawing, peaks))

    def crowded(self) -> tuple[Ints, Ints]:
        """The rows of the stretches that may hold several calls, and the stretch of each."""
        chosen = np.flatnonzero(self.rows.total(may_hold_several(self.drawing, self.peaks)) >= 1)
        return self.rows[chosen].members, chosen.repeat(self.rows.frames[chosen])


class _Outlines(NamedTuple):
    """Calls as ranges of a drawing's rows, and of the points that were traced on it."""

    first: Ints
    stop: Ints
    first_point: Ints
    stop_point: Ints
    likelihood: Floats
    overlaps: Bools
    is_under: Bools
    """It overlaps a stronger call."""


def find_sounds(drawing: Drawing, runs: Runs, axes: Spectrogram, parting: Parting) -> Sounds:
    """The sounds in one or more stretches of calling, in order. Frame 0 is the first of `axes`."""
    stretches = Stretches.of(drawing, runs)
    drawing, rows = stretches.drawing, stretches.rows
    path = Points.on(stretches.peaks, stretches.peaks.best_path(drawing.frames))
    traced = [path.sure(drawing)]
    first_point, stop_point = traced[0].rows.searchsorted([rows.first, rows.stop])
    overlaps = rows.total(hears_two(drawing, stretches.peaks, parting.sample_rate)) >= 1
    is_under = np.zeros(len(rows), bool)
    whole = _Outlines(
        rows.first, rows.stop, first_point, stop_point, rows.total(path.shares), overlaps, is_under
    )
    is_whole, parts, count = np.ones(len(rows), bool), [], len(traced[0])
    for index, voices in _parted(stretches, parting).items():
        parts.append(_outlines(voices, rows.first[index], rows.stop[index], count))
        is_whole[index], count = False, parts[-1].stop_point[-1]
        traced += voices
    parts.append(_Outlines._make(column[is_whole] for column in whole))
    columns = [np.concatenate(column) for column in zip(*parts, strict=True)]
    order = columns[0].argsort(kind="stable")
    outlines = _Outlines._make(column[order] for column in columns)
    boxes = _boxes(drawing, outlines, Points.join(traced), axes)
    return Sounds(boxes, _evidence(drawing, outlines, boxes.low_hz < ALARM_HZ[1]))


def _trimmed(rows: Runs, drawing: Drawing, peaks: Peaks) -> Runs:
    heard = drawing.outputs[:, HEARD]
    # A faint end counts only if the network can say roughly where it lies.
    is_clear = (heard > 0) | ((heard > _EDGE_LOGIT) & (peaks.shares[:, 0] > _PLACED))
    clear = np.r_[-1, np.flatnonzero(is_clear | (drawing.outputs[:, ALARM] > 0)), len(drawing)]
    first, stop = clear[np.searchsorted(clear, rows.first)], clear[np.searchsorted(clear, rows.stop) - 1] + 1
    return Runs(np.where(first < stop, first, rows.first), np.where(first < stop, stop, rows.stop))


def _parted(stretches: Stretches, parting: Parting) -> dict[int, list[Points]]:
    """The calls of each stretch that holds several."""
    rows, stretch_of_row = stretches.crowded()
    voices: dict[int, list[Points]] = {}
    if len(rows):
        for voice in part_voices(stretches.drawing[rows], stretches.peaks[rows], stretch_of_row, parting):
            own = voices.setdefault(int(stretch_of_row[voice.rows[0]]), [])
            own.append(Points(rows[voice.rows], voice.cells, voice.shares))
    return {index: own for index, own in voices.items() if are_several(own, stretches.drawing)}


def _outlines(voices: list[Points], first_row: int, stop_row: int, first_point: int) -> _Outlines:
    """Of the calls of one stretch, whose points lie end to end."""
    first, stop, counts = np.array([[voice.rows[0], voice.rows[-1] + 1, len(voice)] for voice in voices]).T
    # The faint ends of the stretch go to the calls that are nearest to them.
    first[first.argmin()], stop[stop.argmax()] = first_row, stop_row
    meets = (first[:, None] < stop) & (stop[:, None] > first)
    likelihood, stop_point = np.array([voice.shares.sum() for voice in voices]), first_point + counts.cumsum()
    is_under = (meets & (likelihood[:, None] < likelihood)).sum(axis=1) > 0
    return _Outlines(
        first, stop, stop_point - counts, stop_point, likelihood, meets.sum(axis=1) > 1, is_under
    )


def _boxes(drawing: Drawing, outlines: _Outlines, points: Points, axes: Spectrogram) -> Boxes:
    own, hz = Runs(outlines.first_point, outlines.stop_point), cell_hz(points.cells, axes)
    low_hz, high_hz = np.where(own.frames > 0, [own.minimum(hz), own.maximum(hz)], np.nan)
    frames = Runs(drawing.frames[outlines.first], drawing.frames[outlines.stop - 1] + 1)
    tracks = points.tracks(drawing, axes, own.first, own.stop, outlines.overlaps.tolist())
    return Boxes.of(*frames.times_s(axes), low_hz, high_hz, track=tracks)


def _evidence(drawing: Drawing, outlines: _Outlines, is_low: Bools) -> Floats:
    rows, outputs = Runs(outlines.first, outlines.stop), drawing.outputs
    heard, two = np.minimum(outputs[:, [HEARD, TWO_VOICES]], _HIGHEST_LOGIT).T
    log_likelihood = np.log(np.minimum(outlines.likelihood, 100) + 0.1)
    harshness = rows.total(probability(outputs[:, HARSH])) / rows.frames
    ones, own = np.ones(len(rows)), [np.log(np.minimum(rows.frames, 100)), log_likelihood, harshness]
    alarm = rows.total(probability(outputs[:, ALARM])) / rows.frames
    alone = [ones, rows.maximum(heard), rows.total(heard) / rows.frames, *own]
    under = [ones, *own, rows.maximum(two), rows.total(two) / rows.frames]
    under_alarm = [alarm, alarm * log_likelihood, alarm * is_low]
    return np.column_stack([*alone, *(np.array(under + under_alarm) * outlines.is_under)])


def find_squeaks(drawing: Drawing, stretches: Runs, axes: Spectrogram) -> Boxes:
    """A squeak's harmonics fill the band, so its box does."""
    stretches = stretches.lasting(_SQUEAK_FRAMES)
    rows = Runs(*np.searchsorted(drawing.frames, [stretches.first, stretches.stop]))
    score = probability(rows.maximum(drawing.outputs[:, SQUEAK]))
    low_hz, high_hz = axes.frequencies_hz[[0, -1]]
    boxes = Boxes.of(*stretches.times_s(axes), low_hz, high_hz, score, SQUEAK_LABEL, _NO_TRACK)
    return boxes[score >= _SURE_SQUEAK]
