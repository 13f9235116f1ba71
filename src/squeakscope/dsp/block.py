"""A stretch of one channel: what detectors, denoisers and classifiers work on."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

from squeakscope.core.arrays import Floats
from squeakscope.core.recording import Recording
from squeakscope.core.spectrogram import Spectrogram

# Makes a spectrogram of a block. It must be hashable: a module-level function or a frozen dataclass.
Transform = Callable[["Block"], Spectrogram]


@dataclass(frozen=True, eq=False)
class Block:
    """Samples with their place in the recording, and whatever has been computed from them."""

    recording: Recording
    channel: int
    start_sample: int
    samples: Floats
    denoise: Callable[[Block, Transform], Spectrogram] | None = None
    _computed: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def read(
        cls, recording: Recording, start_s: float = 0, end_s: float | None = None, channel: int = 1
    ) -> Self:
        """The stretch between two times, cut to the recording; by default all of it."""
        samples = recording.read_span(start_s, recording.duration_s if end_s is None else end_s, channel)
        start = min(max(round(start_s * recording.sample_rate), 0), recording.length_samples)
        return cls(recording, channel, start, samples)

    @cached_property
    def sample_rate(self) -> int:
        return self.recording.sample_rate

    @cached_property
    def start_s(self) -> float:
        return self.start_sample / self.sample_rate

    @cached_property
    def end_s(self) -> float:
        return (self.start_sample + len(self.samples)) / self.sample_rate

    def shared[T](self, compute: Callable[[Block], T]) -> T:
        """`compute(block)`, worked out once for all the stages that ask. Do not modify the result."""
        if compute not in self._computed:
            self._computed[compute] = compute(self)
        return self._computed[compute]

    def provide[T](self, compute: Callable[[Block], T], value: T) -> None:
        """Have `shared(compute)` give a value that was worked out from more than this block."""
        self._computed[compute] = value

    def denoised(self, transform: Transform) -> Spectrogram:
        """The spectrogram that a detector should search: through the chosen denoiser, if there is one."""
        return self.denoise(self, transform) if self.denoise else self.shared(transform)
