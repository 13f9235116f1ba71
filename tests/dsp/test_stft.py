import pytest
import scipy.signal

from squeakscope.dsp.block import Block
from squeakscope.dsp.stft import Stft
from squeakscope.dsp.ultrasound import block_floor, ultrasound_power
from tests.signals import RATE, add_sweep, noise, recording


def test_power_equals_scipys():
    sound = noise(0.2)
    peer = scipy.signal.ShortTimeFFT(scipy.signal.get_window("hann", 512), 256, RATE)
    ours = Stft(512, 256)(Block.read(recording(sound))).values
    theirs = peer.spectrogram(sound, p0=0, p1=len(ours), padding="even").T
    assert ours == pytest.approx(theirs, rel=1e-2, abs=1e-8)


def test_overlapping_blocks_agree_on_their_frames():
    audio = recording(noise(1))
    whole, part = (
        ultrasound_power(Block.read(audio, start_s)).between(0.5005, 0.6005) for start_s in (0, 0.3217)
    )
    assert part.start_s == pytest.approx(whole.start_s)
    assert part.values == pytest.approx(whole.values, rel=1e-3, abs=1e-9)


def test_a_brief_lull_does_not_lower_the_floor():
    sound = noise(5)
    sound[:50_000] *= 0.1
    assert block_floor(Block.read(recording(sound))) == pytest.approx(0.002**2 * 0.375 * 500, rel=0.15)


def test_the_floor_takes_in_a_machine_tone_but_not_a_call_that_nearly_fills_the_block():
    sound = add_sweep(add_sweep(noise(3.2), 0.1, 3, 22_000), 0, 3.2, 60_000)
    block = Block.read(recording(sound))
    floor = dict(zip(block.shared(ultrasound_power).frequencies_hz, block.shared(block_floor), strict=True))
    white = 0.002**2 * 0.375 * 500
    assert floor[40_000] == pytest.approx(white, rel=0.1)
    assert floor[22_000] == pytest.approx(white, rel=0.3)
    assert floor[60_000] == pytest.approx((0.02 * 500 / 4) ** 2, rel=0.05)
