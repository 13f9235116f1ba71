"""Where live sound comes from: what every source does, a pipe, and a file that another recorder is writing."""

import logging
import threading
import time
from abc import ABC, abstractmethod
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import numpy as np

from squeakscope.core.arrays import Floats
from squeakscope.core.errors import AudioError
from squeakscope.io.atomic import open_patiently
from squeakscope.io.audio import open_recording
from squeakscope.io.audio.growing import from_pcm
from squeakscope.io.audio.header import WavLayout, read_layout
from squeakscope.io.audio.wav import WavRecording

type Event = dict[str, Any]

NOTHING: Floats = np.empty(0, np.float32)
WAIT_S = 0.1
LOST = "lost_samples"

_PIPE_BYTES, _HELD_S = 1 << 16, 8
_POLL_S = 0.002
# A file has ended when it has not grown for this long: with a finished header, and without.
_FINISHED_IDLE_S, _UNFINISHED_IDLE_S = 5.0, 10.0
_LONG_FINISHED_S, _APPEARS_WITHIN_S = 600.0, 10.0
_LOG = logging.getLogger(__name__)


def warning(kind: str, start_s: float, message: str, **more: float) -> Event:
    return {"event": "warning", "kind": kind, "start_s": start_s, **more, "message": message}


class Source(ABC):
    """One channel of sound, to be read once from `start` to `close`."""

    def __init__(self, name: str, sample_rate: int) -> None:
        self.name, self.sample_rate = name, sample_rate
        self.warnings: deque[Event] = deque()
        self.is_stopped = False

    @abstractmethod
    def read(self, most_samples: int) -> Floats | None:
        """The next samples, as soon as there are any. Empty after WAIT_S without, and None at the end."""

    def start(self) -> None:  # noqa: B027
        """Begin to take sound."""

    def stop(self) -> None:
        """From any thread: take no more. `read` may still give what was taken."""
        self.is_stopped = True

    def close(self) -> None:
        self.stop()


class Pipe(Source):
    """16-bit little-endian samples. A thread empties the pipe, so that its writer is not kept waiting."""

    def __init__(self, stream: IO[bytes], name: str, sample_rate: int) -> None:
        super().__init__(name, sample_rate)
        self._stream, self._held, self._has_ended = stream, bytearray(), False
        self._changed = threading.Condition()

    def start(self) -> None:
        threading.Thread(target=self._take, name="squeakscope-pipe", daemon=True).start()

    def read(self, most_samples: int) -> Floats | None:
        with self._changed:
            self._changed.wait_for(lambda: len(self._held) > 1 or self._has_ended, WAIT_S)
            count = 2 * min(len(self._held) // 2, most_samples)
            if not count:
                return None if self._has_ended or self.is_stopped else NOTHING
            samples = from_pcm(self._held[:count])
            del self._held[:count]
            self._changed.notify_all()
        return samples

    def _take(self) -> None:
        read = getattr(self._stream, "read1", self._stream.read)
        try:
            with suppress(OSError, ValueError):
                while (more := read(_PIPE_BYTES)) and not self.is_stopped:
                    with self._changed:
                        self._held += more
                        self._changed.notify_all()
                        while len(self._held) > 2 * _HELD_S * self.sample_rate and not self.is_stopped:
                            self._changed.wait(WAIT_S)
        finally:
            with self._changed:
                self._has_ended = True
                self._changed.notify_all()


class GrowingFile(Source):
    """A WAV file from its first sample on. It is open only for moments, so its recorder is never hindered."""

    def __init__(self, path: Path, sample_rate: int | None, channel: int | None) -> None:
        self.path, self._layout = path, _first_layout(path)
        super().__init__(str(path), open_recording(path, sample_rate).sample_rate)
        self._channel, channels = channel or 1, self._layout.channels
        if self._channel > channels:
            raise AudioError(f"{path}: has no channel {channel}. Choose a channel from 1 to {channels}.")
        if channel is None and channels > 1:
            message = (
                f"{path}: only the first of its {channels} channels is heard. Choose another with --channel."
            )
            self.warnings.append(warning("one_channel", 0.0, message))
        self._next, self._size_bytes = 0, 0
        self._grew_s = time.perf_counter()
        if not self._layout.truncated and time.time() - path.stat().st_mtime > _LONG_FINISHED_S:
            self._size_bytes, self._grew_s = path.stat().st_size, -np.inf

    def read(self, most_samples: int) -> Floats | None:
        try:
            return self._read(most_samples)
        except OSError, AudioError:
            message = f"{self.name}: was moved or replaced, so listening ended."
            self.warnings.append(warning("source_lost", self._next / self.sample_rate, message))
            return None

    def _read(self, most_samples: int) -> Floats | None:
        until_s = time.perf_counter() + WAIT_S
        while not self.is_stopped and self._layout.length_samples <= self._next:
            now_s, size_bytes = time.perf_counter(), self.path.stat().st_size
            if size_bytes != self._size_bytes:
                if size_bytes < self._layout.offset_bytes + self._next * self._layout.sample_bytes:
                    raise AudioError(f"{self.name}: became shorter.")
                self._layout = _layout(self.path) or self._layout
                self._size_bytes, self._grew_s = size_bytes, now_s
            elif now_s - self._grew_s > _FINISHED_IDLE_S and self._has_ended(now_s - self._grew_s):
                return None
            elif now_s > until_s:
                return NOTHING
            else:
                time.sleep(_POLL_S)
        if self.is_stopped:
            return None
        first, self._next = self._next, min(self._layout.length_samples, self._next + most_samples)
        return WavRecording(self.path, self._layout).read(first, self._next)[self._channel - 1]

    def _has_ended(self, idle_s: float) -> bool:
        """A recorder finishes its header last, which leaves the file's size as it was."""
        self._layout = _layout(self.path) or self._layout
        is_read = self._layout.length_samples <= self._next
        return is_read and (idle_s > _UNFINISHED_IDLE_S or not self._layout.truncated)


def _layout(path: Path) -> WavLayout | None:
    with open_patiently(path) as file:
        return read_layout(file)


def _first_layout(path: Path) -> WavLayout:
    """The recorder may be started a moment after us."""
    until_s, is_told = time.perf_counter() + _APPEARS_WITHIN_S, False
    while path.parent.is_dir() and (not path.exists() or path.stat().st_size < _PIPE_BYTES):
        if time.perf_counter() > until_s or (path.is_file() and _layout(path)) or path.is_dir():
            break
        if not is_told:
            _LOG.info("Waiting for the recorder to begin %s.", path)
        is_told = True
        time.sleep(WAIT_S / 5)
    open_recording(path)
    if (layout := _layout(path)) is None:
        raise AudioError(f"{path}: only an uncompressed WAV file can be followed. Use `detect` on this one.")
    return layout
