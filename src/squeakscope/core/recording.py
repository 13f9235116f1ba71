"""A recording, read lazily by range."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence

import numpy as np

from squeakscope.core.arrays import Floats
from squeakscope.core.errors import AudioError
from squeakscope.core.wording import counted

MAX_ARRAY_CHANNELS = 64


class Recording(ABC):
    """Sound in one or more channels. Holds no open file, so it can be shared by threads and pickled."""

    name: str
    """What messages call it: the path, for a file."""
    sample_rate: int
    """The true rate in hertz, after any time expansion is undone."""
    header_rate: int | None = None
    """The rate that the file gives, by which other programs draw its axes."""
    length_samples: int
    channels: int
    flags: tuple[str, ...] = ()
    """What was odd about the file, such as `truncated`."""
    neighbours: Callable[[], Sequence[Recording]] | None = None
    """For a file, opens a few that lie beside it and were recorded at the same rate."""

    @property
    def duration_s(self) -> float:
        return self.length_samples / self.sample_rate

    def __repr__(self) -> str:
        facts = [f"{self.duration_s:.4g} s", f"{self.sample_rate} Hz", counted(self.channels, "channel")]
        return f"<Recording {self.name}: {', '.join([*facts, *self.flags])}>"

    def stretch(self, start_s: float, end_s: float | None, channel: int = 1) -> tuple[float, float]:
        """A stretch that a user asked for, cut to the recording. One that holds no sound is refused."""
        if not 1 <= channel <= self.channels:
            raise AudioError(f"{self.name}: has no channel {channel}. Choose from 1 to {self.channels}.")
        first_s, last_s = max(start_s, 0.0), self.duration_s if end_s is None else min(end_s, self.duration_s)
        if not first_s < last_s:
            raise AudioError(
                f"{self.name}: has no sound from {start_s:g} to {last_s if end_s is None else end_s:g} s. "
                f"Give a start and a later end, in seconds, within its {self.duration_s:.6g} s."
            )
        return first_s, last_s

    @abstractmethod
    def read(self, start_sample: int, stop_sample: int) -> Floats:
        """Float32 samples in ±1, channels × samples, each channel contiguous. Treat them as read-only.

        The range lies within 0 and `length_samples`.
        """

    def read_span(self, start_s: float, end_s: float, channel: int = 1) -> Floats:
        """The samples of one channel (counted from 1) between two times, cut to the recording."""
        start = min(max(round(start_s * self.sample_rate), 0), self.length_samples)
        stop = min(max(round(end_s * self.sample_rate), start), self.length_samples)
        return self.read(start, stop)[channel - 1]


class ArrayRecording(Recording):
    """Sound already in memory: one channel, or several with time along the longer axis."""

    def __init__(self, samples: Floats, sample_rate: int, name: str = "audio") -> None:
        rows = np.atleast_2d(samples)
        by_frame = len(rows) > max(rows.shape[1], MAX_ARRAY_CHANNELS)
        self.samples = np.ascontiguousarray(rows.T if by_frame else rows, dtype=np.float32)
        self.sample_rate = sample_rate
        self.name = name
        self.channels, self.length_samples = self.samples.shape

    def read(self, start_sample: int, stop_sample: int) -> Floats:
        return self.samples[:, start_sample:stop_sample]
