"""Open, find and write recordings."""

import os
import re
import stat
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from squeakscope.core.arrays import Floats
from squeakscope.core.errors import AudioError, OutputError, SettingsError
from squeakscope.core.recording import Recording
from squeakscope.io.atomic import atomic_path, open_patiently
from squeakscope.io.audio.audiomoth import expand_silences
from squeakscope.io.audio.files import AUDIO_SUFFIXES, files_beside, find_recordings
from squeakscope.io.audio.growing import LOST_FIELD
from squeakscope.io.audio.header import read_layout
from squeakscope.io.audio.memory import find_array, is_in_memory, open_array
from squeakscope.io.audio.wav import WavRecording, unreadable

__all__ = ["AUDIO_SUFFIXES", "Sound", "find_recordings", "open_recording", "trigger_events", "write_audio"]

type Sound = str | Path | NDArray[Any] | Recording

MAX_CHANNELS = 128
MAX_TRIGGER_EVENTS_PER_S = 100
# No recorder expands time into a file whose header gives an ultrasonic rate.
_ULTRASONIC_RATE = 96_000


def open_recording(path: Sound, sample_rate: int | None = None) -> Recording:
    """Open a recording. A file's samples are read only when they are asked for.

    Parameters
    ----------
    path : path, array or Recording
        An audio file, or samples: one channel, or several with time along the longer axis, as soundfile, SciPy
        and librosa give them. Floats lie within ±1, and int16 or int32 are scaled to that.
    sample_rate : int, optional
        In hertz. An array needs it. For a file it overrides the header and any GUANO metadata.

    Returns
    -------
    Recording
        With `sample_rate`, `channels`, `duration_s`, `read_span(start_s, end_s, channel)`, and `flags`, which
        may be `truncated`, `time_expanded`, `lost_samples`, `triggered` and `never_triggered`.

    Examples
    --------
    >>> recording = squeakscope.open_recording("mouse.wav")
    >>> recording
    <Recording mouse.wav: 2 s, 250000 Hz, 1 channel>
    >>> len(recording.read_span(0.5, 1.0))
    125000
    """
    if sample_rate is not None and not sample_rate >= 1:
        raise SettingsError(f"The sample rate is {sample_rate}. Give it in hertz, such as 250000.")
    if isinstance(path, Recording):
        if sample_rate not in (None, path.sample_rate):
            raise SettingsError(
                f"{path.name}: is already open at {path.sample_rate} Hz. Give `open_recording` the rate."
            )
        return path
    if isinstance(path, np.ndarray):
        return open_array(path, sample_rate)
    if not isinstance(path, str | os.PathLike):
        raise AudioError(
            f"A {type(path).__name__} is not sound. Give a file, or a NumPy array and its sample_rate."
        )
    if is_in_memory(path):
        return find_array(str(path))
    path = Path(path)
    try:
        recording = _open(path)
    except OSError as error:
        raise unreadable(path, error) from error
    if recording.channels > MAX_CHANNELS:
        raise AudioError(
            f"{path}: its header gives {recording.channels:,} channels, but {MAX_CHANNELS} is the limit. "
            "It is probably damaged: copy it again."
        )
    if sample_rate is not None:
        recording.sample_rate = int(sample_rate)
    recording.neighbours = partial(_open_neighbours, path.absolute(), sample_rate, recording.sample_rate)
    return recording


def _open_neighbours(path: Path, given_rate: int | None, rate: int) -> list[Recording]:
    opened = []
    for neighbour in files_beside(path):
        # A file that cannot be read is reported when its own turn comes.
        with suppress(AudioError):
            opened.append(open_recording(neighbour, given_rate))
    return [recording for recording in opened if recording.sample_rate == rate]


def write_audio(path: str | Path, samples: Floats, sample_rate: int, subtype: str = "PCM_16") -> None:
    """Write samples in ±1 (one channel, or channels × samples) atomically, in the format of the suffix."""
    import soundfile

    frames = np.atleast_2d(samples).T
    if subtype == "PCM_16":
        frames = np.clip(np.rint(frames * 32768.0), -32768, 32767).astype(np.int16)
    with atomic_path(path) as scratch:
        try:
            soundfile.write(scratch, frames, int(sample_rate), subtype)
        except (soundfile.SoundFileError, TypeError, ValueError) as error:
            raise OutputError(
                f"{path}: cannot be written as audio. Use a .wav or .flac name, in a folder with free space."
            ) from error


def trigger_events(path: str | Path, sample_rate: int | None = None, channel: int = 1) -> Floats:
    """The times, in seconds, at which the digital input of an Avisoft UltraSoundGate became active.

    The input is the lowest bit of each 16-bit sample, active low. One that is active from the first
    sample has no onset. A file whose lowest bit is sound, and so changes all the time, is refused.
    """
    recording = open_recording(path, sample_rate)
    no_trigger = AudioError(
        f"{path}: holds no Avisoft trigger in the lowest bit of channel {channel}. "
        "Use the recorder's original 16-bit file, or give the events in a table."
    )
    if not 1 <= channel <= recording.channels:
        raise no_trigger
    onsets, count, was_active = [np.empty(0, np.int64)], 0, True
    for first in range(0, recording.length_samples, 1 << 20):
        stop = min(first + (1 << 20), recording.length_samples)
        scaled = recording.read(first, stop)[channel - 1].clip(-1, 1) * 32768
        integers = scaled.astype(np.int32)
        active = np.append(was_active, integers & 1 == 0)
        onsets.append(first + np.flatnonzero(active[1:] & ~active[:-1]))
        count, was_active = count + len(onsets[-1]), active[-1]
        if count > MAX_TRIGGER_EVENTS_PER_S * max(recording.duration_s, 1) or (integers != scaled).any():
            raise no_trigger
    return np.concatenate(onsets) / recording.sample_rate


def _open(path: Path) -> Recording:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise AudioError(f"{path}: is not a file. Give a recording.")
    if not status.st_size:
        raise AudioError(f"{path}: is empty. Copy it again, or leave it out.")
    with open_patiently(path) as file:
        layout = read_layout(file)
    if layout is None:
        from squeakscope.io.audio.coded import CodedRecording

        return CodedRecording(path)
    recording = expand_silences(WavRecording(path, layout))
    if (true_rate := _true_rate(layout.sample_rate, layout.guano)) != layout.sample_rate:
        recording.sample_rate = true_rate
        recording.flags += ("time_expanded",)
    if re.search(rf"(?m)^{re.escape(LOST_FIELD)}: [1-9]".encode(), layout.guano):
        recording.flags += ("lost_samples",)
    return recording


def _true_rate(header_rate: int, guano: bytes) -> int:
    """GUANO's `Samplerate` is the rate before time expansion, and `TE` the factor."""
    fields = dict(re.findall(rb"(?m)^\s?(TE|Samplerate) *: *(\d{1,9}(?:\.\d+)?)[\s\0]*?$", guano))
    stated, factor = round(float(fields.get(b"Samplerate", 0))), float(fields.get(b"TE", 1))
    if header_rate >= _ULTRASONIC_RATE:
        return stated if factor > 1 and stated > header_rate else header_rate
    return stated if stated > header_rate else round(header_rate * max(factor, 1))
