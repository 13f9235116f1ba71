"""A stretch of background noise: the one that the user names, or one found without labels.

It belongs to the recording, not to a block, so that results do not depend on where blocks fall.
"""

from pathlib import Path
from weakref import WeakKeyDictionary

import numpy as np
from pydantic import Field

from squeakscope.core.errors import AudioError
from squeakscope.core.recording import Recording
from squeakscope.core.settings import Settings
from squeakscope.dsp.block import Block
from squeakscope.dsp.ultrasound import ultrasound_power
from squeakscope.io.audio import open_recording

_CANDIDATES = 32
# A sound is looked for in averages of this many 1 ms frames.
_CHUNK_FRAMES = 8

# Saves each block from repeating the search. An entry lasts as long as its recording.
_found: WeakKeyDictionary[Recording, dict[tuple[int, float], float]] = WeakKeyDictionary()


class NoiseSampleSettings(Settings):
    noise_start_s: float | None = Field(
        None, ge=0, description="Where the noise sample starts. If empty, a stretch without calls is found."
    )
    noise_duration_s: float = Field(0.3, ge=0.02, le=10, description="The length of the noise sample.")
    noise_file: Path | None = Field(
        None, description="The recording to take the noise sample from. If empty, each supplies its own."
    )
    noise_sample_rate: int | None = Field(
        None, ge=1, description="The true sample rate of the noise file, if its header is wrong."
    )


def noise_sample(block: Block, settings: NoiseSampleSettings) -> Block:
    """The noise to compare a block with, from the same channel unless the noise file has only one."""
    recording, channel = block.recording, block.channel
    if settings.noise_file is not None:
        recording = open_recording(settings.noise_file, settings.noise_sample_rate)
        channel = channel if recording.channels > 1 else 1
        if recording.sample_rate != block.sample_rate or channel > recording.channels:
            raise AudioError(
                f"{block.recording.name}: the noise file {recording.name} has {recording.channels} "
                f"channel(s) at {recording.sample_rate} Hz, but channel {block.channel} at "
                f"{block.sample_rate} Hz is needed. Record the noise with the same equipment, "
                "or give its true rate as noise_sample_rate."
            )
    start_s, duration_s = settings.noise_start_s, settings.noise_duration_s
    if start_s is None:
        known = _found.setdefault(recording, {})
        if (channel, duration_s) not in known:
            known[channel, duration_s] = find_noise(recording, duration_s, channel)
        start_s = known[channel, duration_s]
    elif round((start_s + duration_s) * recording.sample_rate) > recording.length_samples:
        raise AudioError(
            f"{recording.name}: lasts {recording.duration_s:.3f} s, so it has no noise sample from "
            f"{start_s:g} to {start_s + duration_s:g} s. Lower noise_start_s or noise_duration_s."
        )
    return Block.read(recording, start_s, start_s + duration_s, channel)


def find_noise(recording: Recording, duration_s: float, channel: int = 1) -> float:
    """The start of the plainest of some stretches spread over the recording, passing over digital silence.

    That is the stretch whose strongest sound stands least above the level that its frequency has when quiet.
    """
    latest_s = max(recording.duration_s - duration_s, 0)
    starts_s, means, peaks = [], [], []
    for start_s in np.linspace(0, latest_s, min(int(4 * latest_s / duration_s) + 1, _CANDIDATES)):
        power = ultrasound_power(Block.read(recording, start_s, start_s + duration_s, channel)).values
        chunks = len(power) // _CHUNK_FRAMES
        if chunks and power.any(axis=1).all():
            starts_s.append(float(start_s))
            means.append(power.mean(axis=0))
            peaks.append(
                power[: chunks * _CHUNK_FRAMES].reshape(chunks, _CHUNK_FRAMES, -1).mean(axis=1).max(axis=0)
            )
    if not starts_s:
        return 0.0
    return starts_s[np.argmin((np.array(peaks) / np.maximum(np.min(means, axis=0), 1e-20)).max(axis=1))]
