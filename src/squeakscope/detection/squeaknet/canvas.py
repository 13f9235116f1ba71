"""The network's drawing of audio that arrives piece by piece. Each frame is gated and drawn as it comes."""

import numpy as np

from squeakscope.core.arrays import Bools, Floats
from squeakscope.detection.squeaknet.gate import MARGIN_STEPS, Gate, near
from squeakscope.detection.squeaknet.network import Network
from squeakscope.dsp.drawing import AHEAD_FRAMES, BINS, PAST_FRAMES, STEP_FRAMES, Drawing, Levels, features
from squeakscope.dsp.running_floor import Floor

_MARGIN_FRAMES = MARGIN_STEPS * STEP_FRAMES


class Canvas:
    """Frames are numbered from the first that it is given."""

    def __init__(self, network: Network, bins: int) -> None:
        self._network, self._gate = network, Gate(bins)
        self._next = 0
        self.drawing = Drawing.empty()
        # The gate's latest steps, and the features of the latest frames, which it may yet open on.
        self._tracked: Bools = np.zeros(2 * MARGIN_STEPS, bool)
        self._latest: Levels = np.empty((0, BINS), np.uint8)
        # The last frames that the network was shown. What it drew of the last `_unsettled` may yet change.
        self._shown: Levels = np.empty((0, BINS), np.uint8)
        self._last_shown, self._unsettled = -1, 0

    def add(self, power: Floats, floor: Floor) -> None:
        """Show the network the frames that pass the gate, set end to end."""
        count, held = len(power), len(self._latest)
        self._tracked = np.concatenate(
            [self._tracked[-2 * MARGIN_STEPS :], self._gate.find_tracks(power, floor)]
        )
        chosen = np.flatnonzero(near(self._tracked)[2 * _MARGIN_FRAMES - held :][: held + count]) - held
        chosen = chosen[self._next + chosen > self._last_shown]
        if len(chosen):
            earlier = self._latest[chosen[chosen < 0]]
            values = np.concatenate([self._shown, earlier, features(power, floor, chosen[len(earlier) :])])
            settled = len(self.drawing) - self._unsettled
            frames = np.concatenate([self.drawing.frames[settled:], self._next + chosen])
            drawn = self._network.draw(frames, values, len(self._shown) - self._unsettled)
            self.drawing = Drawing.join([self.drawing[:settled], drawn]) if settled else drawn
            self._unsettled = min(len(drawn), AHEAD_FRAMES)
            self._shown, self._last_shown = values[-PAST_FRAMES - self._unsettled :].copy(), int(frames[-1])
        latest = np.arange(max(count - _MARGIN_FRAMES, 0), count)
        self._latest = np.concatenate([self._latest, features(power, floor, latest)])[-_MARGIN_FRAMES:]
        self._next += count
        if self._last_shown < self._next - _MARGIN_FRAMES - 1:
            self._unsettled = 0

    @property
    def settled_frame(self) -> int:
        """Nothing before this frame will change."""
        if self._unsettled:
            return int(self.drawing.frames[-self._unsettled])
        return self._next - _MARGIN_FRAMES

    def since(self, frame: int) -> Drawing:
        return self.drawing[int(self.drawing.frames.searchsorted(frame)) :]

    def forget_before(self, frame: int) -> None:
        self.drawing = self.since(frame)
