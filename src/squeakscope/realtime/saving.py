"""Saving a source's sound as it comes, however slowly it is then analysed."""

import threading
from pathlib import Path

import numpy as np

from squeakscope.core.arrays import Floats
from squeakscope.io.audio.growing import GrowingWav
from squeakscope.realtime.following import STEP_S
from squeakscope.realtime.sources import LOST, NOTHING, WAIT_S, Source


class Saved(Source):
    """A thread moves the sound to a file, and `read` follows that file. So a backlog takes no memory."""

    def __init__(self, source: Source, path: Path, note: str, most_samples: int) -> None:
        super().__init__(source.name, source.sample_rate)
        self.path, self._source, self._note, self._most_samples = path, source, note, most_samples
        self.failure: Exception | None = None
        """Why the recording ended early."""
        self._wav: GrowingWav | None = None
        self._thread: threading.Thread | None = None
        self._next, self._has_ended, self._changed = 0, False, threading.Condition()

    @property
    def length_samples(self) -> int:
        return self._wav.length_samples if self._wav else 0

    def start(self) -> None:
        self._wav = GrowingWav(self.path, self.sample_rate, self._note)
        self._source.start()
        self._thread = threading.Thread(
            target=self._save, args=(self._wav,), name="squeakscope-save", daemon=True
        )
        self._thread.start()

    def read(self, most_samples: int) -> Floats | None:
        with self._changed:
            self._changed.wait_for(lambda: self.length_samples > self._next or self._has_ended, WAIT_S)
            has_ended = self._has_ended
        first, self._next = self._next, min(self.length_samples, self._next + most_samples)
        if self._wav and self._next > first:
            return self._wav.read(first, self._next)
        return None if has_ended else NOTHING

    def stop(self) -> None:
        self._source.stop()

    def close(self) -> None:
        self.stop()
        if self._thread:
            self._thread.join()
        else:
            self._source.close()
        if self._wav:
            self._wav.close()

    def _save(self, wav: GrowingWav) -> None:
        try:
            while (left := self._most_samples - wav.length_samples) > 0:
                samples = self._next_step(wav.length_samples, min(left, self.sample_rate))
                while self._source.warnings:
                    self.warnings.append(warning := self._source.warnings.popleft())
                    if warning["kind"] == LOST:
                        wav.lost_samples += round((warning["end_s"] - warning["start_s"]) * self.sample_rate)
                if samples is None:
                    break
                if len(samples):
                    wav.append(samples)
                    with self._changed:
                        self._changed.notify()
        except Exception as error:  # It is raised again in the thread that listens.
            self.failure = error
        finally:
            with self._changed:
                self._has_ended = True
                self._changed.notify()
            self._source.close()

    def _next_step(self, saved: int, most_samples: int) -> Floats | None:
        """As `Source.read`, but on to the detector's next step. Writing and waking for each small piece is costly."""
        step = round(STEP_S * self.sample_rate)
        held = self._source.read(most_samples)
        while held is not None and 0 < len(held) < min(step - saved % step, most_samples):
            more = self._source.read(most_samples - len(held))
            if more is None or not len(more):
                break
            held = np.concatenate([held, more])
        return held
