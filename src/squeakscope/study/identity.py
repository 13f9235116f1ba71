"""What tells one file from another, and one recording from another whatever file holds it."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import xxhash
from numpy.typing import NDArray

from squeakscope.core.errors import AudioError
from squeakscope.core.recording import Recording
from squeakscope.io.atomic import open_patiently
from squeakscope.io.audio import open_recording
from squeakscope.io.audio.wav import WavRecording

_CHUNK_BYTES = 1 << 20
_CHUNK_SAMPLES = 1 << 18


@dataclass(frozen=True)
class Identity:
    """The samples decide. Size and time only say when the file must be read again. Blank means unknown."""

    size: int | None = None
    modified_ns: int | None = None
    checksum: str = ""
    """Of every byte."""
    samples: str = ""
    """The sound's shape, a colon, and a checksum of its samples. Tags and the file's format leave it alone."""

    @property
    def without_checksums(self) -> Identity:
        return Identity(self.size, self.modified_ns)

    @property
    def shape(self) -> str:
        return self.samples.partition(":")[0]

    @property
    def sample_rate(self) -> int | None:
        """As the file gives it."""
        return int(self.shape.partition("@")[2]) if self.samples else None

    def is_same_sound(self, other: Identity) -> bool:
        return self.checksum == other.checksum != "" or self.samples == other.samples != ""


def size_and_time(path: Path) -> Identity:
    """Size and time, without reading the file."""
    try:
        status = path.stat()
    except OSError:
        return Identity()
    return Identity(status.st_size, status.st_mtime_ns)


def identify(path: Path) -> Identity:
    """Size and time, and the 128-bit XXH3 checksum of every byte."""
    identity = size_and_time(path)
    digest, chunk = xxhash.xxh3_128(), memoryview(bytearray(_CHUNK_BYTES))
    try:
        with open_patiently(path) as file:
            while count := file.readinto(chunk):
                digest.update(chunk[:count])
    except OSError:
        return identity
    return replace(identity, checksum=digest.hexdigest())


def identify_audio(path: Path) -> Identity:
    """As `identify`, with the samples too if they can be read."""
    identity, digest = identify(path), xxhash.xxh3_128()
    with suppress(AudioError):
        recording = open_recording(path)
        for samples in _plain_samples(recording):
            digest.update(np.ascontiguousarray(samples).data.cast("B"))
        return replace(identity, samples=f"{_shape(recording)}:{digest.hexdigest()}")
    return identity


def sound_shape(path: Path) -> str:
    """The `shape` that `identify_audio` would give, from the header alone."""
    with suppress(AudioError):
        return _shape(open_recording(path))
    return ""


@lru_cache(maxsize=1024)
def holds(path: Path, seen: Identity, known: Identity) -> bool:
    """Whether the file, as it was when it was seen, holds the known sound."""
    if seen == known.without_checksums or (
        seen.size == known.size and identify(path).checksum == known.checksum
    ):
        return True
    return sound_shape(path) == known.shape != "" and identify_audio(path).is_same_sound(known)


def _shape(recording: Recording) -> str:
    return f"{recording.channels}x{recording.length_samples}@{recording.sample_rate}"


def _plain_samples(recording: Recording) -> Iterator[NDArray[Any]]:
    """Interleaved samples, as 16-bit integers wherever those hold them exactly. Such a WAV needs no converting."""
    if type(recording) is WavRecording and recording.layout.sample_bytes == 2:
        yield from (stored for _, stored in recording.stored_pieces(0, recording.length_samples))
        return
    for first in range(0, recording.length_samples, _CHUNK_SAMPLES):
        scaled = recording.read(first, min(first + _CHUNK_SAMPLES, recording.length_samples)).T * 32768
        integers = scaled.clip(-32768, 32767).astype("<i2")
        yield integers if (integers == scaled).all() else scaled
