"""The default detector: a small network over the noise-normalised spectrogram, behind a cheap gate."""

from functools import partial
from pathlib import Path

import numpy as np
from pydantic import Field

from squeakscope.core.arrays import Floats, Ints
from squeakscope.core.boxes import Boxes
from squeakscope.core.errors import ModelError
from squeakscope.core.spectrogram import Spectrogram
from squeakscope.detection import Detector
from squeakscope.detection.band import BandSettings, high_hz_field
from squeakscope.detection.runs import MARGIN_S, MAX_GAP_S, Runs, begun_earlier
from squeakscope.detection.squeaknet.breaths import boxes_by_breath
from squeakscope.detection.squeaknet.front_end import CELL_BINS, CELL_FRAMES, FRONT_END, features
from squeakscope.detection.squeaknet.gate import open_frames
from squeakscope.detection.squeaknet.parting import part_alarms
from squeakscope.dsp.block import Block
from squeakscope.dsp.floor import LONGEST_CALL_S, SHORTEST_TONE_S, noise_floor
from squeakscope.dsp.network import onnx_session
from squeakscope.dsp.ultrasound import block_floor, ultrasound_power
from squeakscope.io.models import Model, read_model, shipped_model
from squeakscope.measurement.alarms import alarm_line

EDGE_FRAMES = 16
"""Silence put before and after a block's frames."""
# The network runs on pieces small enough for the processor's cache, which overlap by most of its reach
# where they cut through sound.
_PIECE_FRAMES, _CONTEXT_FRAMES = 1536, 48
_SETTLING_S = 0.05


class SqueaknetSettings(BandSettings):
    high_hz: float = high_hz_field(125_000)
    threshold: float = Field(
        0.9,
        gt=0,
        lt=1,
        description="The least score of a call. Lower finds fainter calls, and more that are false.",
        json_schema_extra={"search": [0.5, 0.995]},
    )
    min_gap_s: float = Field(
        0.02,
        ge=0,
        le=MAX_GAP_S,
        description="Sounds with a shorter silence between them are one call.",
        json_schema_extra={"search": [0.005, 0.05]},
    )
    min_duration_s: float = Field(0.002, ge=0, le=5, description="Shorter calls are dropped.")
    model: Path | None = Field(
        None, description="A file from `train detector`, in place of the shipped weights."
    )


def load_model(path: Path | None) -> Model:
    model = read_model(path or shipped_model("squeaknet"), "detector", "squeaknet")
    if model.about.get("front_end") != FRONT_END or "network" not in model.networks:
        raise ModelError(
            f"{path}: its network or front end is not one that this version runs. Train it again."
        )
    return model


def find_calls(block: Block, settings: SqueaknetSettings) -> Boxes:
    power, floor = block.denoised(ultrasound_power), block.shared(block_floor)
    search = partial(_search, floor=floor, settings=settings)
    boxes = part_alarms(search(power), power, floor, block.sample_rate, search)
    boxes = boxes_by_breath(boxes, power, floor, settings.min_gap_s)
    # A machine that starts or stops within the block is not in its floor, and passes for an overlong call.
    # That stretch is searched again over a floor of its own, for the calls that the tone hid.
    is_tail = begun_earlier(boxes, block, settings.min_gap_s)
    is_tone = (boxes.duration_s > LONGEST_CALL_S) | (is_tail & (boxes.duration_s > SHORTEST_TONE_S))
    parts = [boxes[~is_tone & ~is_tail]]
    for start_s, end_s in zip(boxes.start_s[is_tone], boxes.end_s[is_tone], strict=True):
        stretch = power.between(start_s + _SETTLING_S, end_s - _SETTLING_S)
        if end_s - start_s <= LONGEST_CALL_S and alarm_line(stretch, floor) is not None:
            continue  # The end of an alarm call, from which the other calls have been parted.
        hidden = _search(stretch, noise_floor(stretch), settings)
        parts.append(hidden[~hidden.overlaps_in_time(parts[0])])
    boxes = Boxes.join(parts)
    np.minimum(boxes.end_s, block.end_s, out=boxes.end_s)
    return boxes[boxes.duration_s <= LONGEST_CALL_S]


def _search(power: Spectrogram, floor: Floats, settings: SqueaknetSettings) -> Boxes:
    model = load_model(settings.model)
    frames = np.flatnonzero(open_frames(power.values, floor))
    if not len(frames):
        return Boxes.of([], [])
    heard, cells = _run_network(model, power.values, floor, frames)
    probability = np.zeros(len(power.values), np.float32)
    probability[frames] = heard
    pieces = Runs.where(probability >= min(0.5, settings.threshold))
    runs = pieces.joined(settings.min_gap_s / power.hop_s).lasting(settings.min_duration_s / power.hop_s)
    score = runs.maximum(probability)
    runs, score = runs[score >= settings.threshold], score[score >= settings.threshold]
    first, stop = np.searchsorted(frames, [runs.first, runs.stop])
    low_hz, high_hz = _bands_hz(cells, first, stop, power)
    boxes = Boxes.of(*runs.times_s(power), low_hz, high_hz, score)
    return boxes[(high_hz > settings.low_hz) & (low_hz < settings.high_hz)]


def _run_network(model: Model, power: Floats, floor: Floats, frames: Ints) -> tuple[Floats, Floats]:
    """For the frames set end to end: the probability of a call in each, and of its fundamental in each cell."""
    session = onnx_session(model.networks["network"])
    heard, cells = [], []
    joints = np.flatnonzero(np.diff(frames, prepend=-2, append=-2) != 1)
    first = 0
    while first < len(frames):
        # A piece ends where the gate was shut if it can, because no context is needed across such a joint.
        near = joints[(joints > first) & (joints <= first + _PIECE_FRAMES)]
        stop = int(near[-1]) if len(near) else first + _PIECE_FRAMES
        before, after = (0 if edge in joints else _CONTEXT_FRAMES for edge in (first, stop))
        piece = frames[first - before : stop + after]
        silence = EDGE_FRAMES if first == 0 else 0
        length = silence + len(piece) + (EDGE_FRAMES if stop + after >= len(frames) else 0)
        values = features(power, floor, piece, silence, length + -length % CELL_FRAMES)
        in_frames, in_cells = session.run(None, {"features": values[None, None]})
        lead, count = silence + before, stop - first
        heard.append(in_frames[0, lead : lead + count])
        cells.append(in_cells[0, lead // CELL_FRAMES :][: -(-count // CELL_FRAMES)])
        first = stop
    return np.concatenate(heard), np.concatenate(cells)


def _bands_hz(cells: Floats, first: Ints, stop: Ints, power: Spectrogram) -> tuple[Floats, Floats]:
    """The range of cells in which each call's fundamental probably lies."""
    likely = np.zeros((len(first), cells.shape[1]), np.float32)
    for row in range(len(first)):
        likely[row] = cells[first[row] // CELL_FRAMES : (stop[row] - 1) // CELL_FRAMES + 1].max(axis=0)
    inside = likely >= 0.35 * likely.max(axis=1, keepdims=True)
    edges_hz = power.low_hz + power.bin_hz * (CELL_BINS * np.arange(cells.shape[1] + 1) - 0.5)
    return edges_hz[inside.argmax(axis=1)], edges_hz[cells.shape[1] - inside[:, ::-1].argmax(axis=1)]


METHOD = Detector(
    run=find_calls,
    settings=SqueaknetSettings,
    summary="A small convolutional network over the noise-normalised spectrogram, trained on simulated calls.",
    band_hz=BandSettings.band_hz,
    margin_s=MARGIN_S,
    rough_band=True,
)
