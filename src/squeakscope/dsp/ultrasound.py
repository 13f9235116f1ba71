"""The spectrogram and noise floor that the default detector and the measurements share."""

from squeakscope.core.arrays import Floats
from squeakscope.core.spectrogram import Spectrogram
from squeakscope.dsp.block import Block
from squeakscope.dsp.floor import noise_floor
from squeakscope.dsp.stft import Stft

FRAME_S = 0.002
FIRST_BIN, STOP_BIN = 16, 256
"""With 500 Hz bins: from 8 kHz, to show the lower harmonics of audible squeaks, up to 128 kHz."""


def ultrasound_stft(sample_rate: int) -> Stft:
    """Frames of 2 ms every 1 ms at any rate, so that audio is never resampled and bins stay near 500 Hz."""
    hop = max(round(sample_rate * FRAME_S / 2), 1)
    return Stft(2 * hop, hop, first_bin=FIRST_BIN, stop_bin=STOP_BIN)


def ultrasound_power(block: Block) -> Spectrogram:
    """Power from 8 kHz up to 128 kHz or the Nyquist frequency. Ask for it through `block.shared`."""
    return ultrasound_stft(block.sample_rate)(block)


def block_floor(block: Block) -> Floats:
    """The noise floor of `ultrasound_power`. Ask for it through `block.shared`."""
    return noise_floor(block.shared(ultrasound_power))
