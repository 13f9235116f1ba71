"""From samples to events: the onset of each call, and the call once it is over."""

import math
from collections import deque

import numpy as np

from squeakscope.core.arrays import Floats
from squeakscope.core.calls import CALL_COLUMNS, KEPT
from squeakscope.core.schemes import type_names
from squeakscope.dsp.block import Block
from squeakscope.pipeline.found import Found
from squeakscope.pipeline.recipe import Recipe
from squeakscope.pipeline.streaming import CallStream
from squeakscope.realtime.ring import Ring
from squeakscope.realtime.sources import LOST, Event

LONGEST_PIECE_S = 2.0
"""Sound that has piled up is taken in pieces this long, which is many times quicker."""
STEP_S = 0.012
"""The detector is fed at multiples of this time."""
# While an announced call sounds, neither its end nor the next onset can be told this soon.
_STEPS_IN_A_CALL = 2
# The detector first needs this much sound to tell the background.
_FIRST_STEP_S = 0.25
_ROUNDING_S = 1e-6
# A call's start may move this far between its onset and its end. A call this near to a loss may be cut by it.
_NEAR_S = 0.02


class Follower:
    """Feeds a `CallStream` from a ring of the latest sound."""

    def __init__(self, ring: Ring, recipe: Recipe, recording: str, channel: int = 1) -> None:
        self._ring, self._stream = ring, CallStream(recipe)
        self._constants = {"recording": recording, "channel": channel}
        self._fed_s, self._due_s = 0.0, _FIRST_STEP_S
        self._onsets_s: deque[float] = deque(maxlen=1000)
        # What sounds from the very first moment may be a machine, so its onset waits until it is known for a call.
        self._announced_s = _NEAR_S
        self._last_end_s, self._count = math.nan, 0
        self._losses_s: deque[tuple[float, float]] = deque(maxlen=1000)

    def note_loss(self, start_s: float, end_s: float) -> None:
        self._losses_s.append((start_s, end_s))

    def take(self, samples: Floats) -> list[Event]:
        """Any number of samples up to LONGEST_PIECE_S."""
        self._ring.append(samples)
        until_s = self._ring.duration_s + _ROUNDING_S
        if until_s < self._due_s:
            return []
        events = self._calls(self._feed(until_s))
        begun = self._stream.detector.unfinished(self._announced_s)
        for start_s, end_s in zip(begun.start_s.tolist(), begun.end_s.tolist(), strict=True):
            events.append({"event": "onset", "start_s": round(start_s, 6)})
            self._onsets_s.append(start_s)
            self._announced_s = max(self._announced_s, end_s)
        steps = _STEPS_IN_A_CALL if self._stream.detector.is_still_hearing(self._announced_s) else 1
        # Steps keep to one grid, so that none falls short of the frames that the detector takes together.
        self._fed_s, self._due_s = until_s, (math.floor(until_s / STEP_S) + steps) * STEP_S
        return events

    def finish(self) -> list[Event]:
        return self._calls(self._feed(math.inf)) if self._ring.duration_s > STEP_S else []

    def _feed(self, until_s: float) -> Found:
        # The detector leaves up to one of its own steps for later.
        return self._stream.feed(Block.read(self._ring, self._fed_s - STEP_S), until_s)

    def _calls(self, found: Found) -> list[Event]:
        """Every call has an onset before it, even one that was recognised only as it ended."""
        events: list[Event] = []
        for index in np.argsort(found.columns["start_s"], kind="stable") if len(found) else ():
            row = {name: column[index : index + 1].tolist()[0] for name, column in found.columns.items()}
            if row["status"] != KEPT:
                continue
            while self._onsets_s and self._onsets_s[0] < row["start_s"] - _NEAR_S:
                self._onsets_s.popleft()
            if self._onsets_s and self._onsets_s[0] < row["end_s"]:
                self._onsets_s.popleft()
            else:
                events.append({"event": "onset", "start_s": round(row["start_s"], 6)})
            events.append(self._call(row))
        return events

    def _call(self, row: Event) -> Event:
        self._count += 1
        start_s, end_s = row["start_s"], row["end_s"]
        row |= self._constants | {"call_id": self._count, "interval_s": start_s - self._last_end_s}
        self._last_end_s = end_s
        if any(
            first_s - _NEAR_S < end_s and start_s < last_s + _NEAR_S for first_s, last_s in self._losses_s
        ):
            row["flags"] = f"{row['flags']};{LOST}".lstrip(";")
        call = {name: _plain(row[name]) for name in CALL_COLUMNS}
        return {"event": "call", **call, "label_name": type_names([row["label"]])[row["label"]]}


def _plain(value: object) -> object:
    """As JSON can hold it."""
    if isinstance(value, float):
        return round(value, 6) if math.isfinite(value) else None
    return value
