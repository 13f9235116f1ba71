"""Each denoiser does the job it is for."""

import cv2
import numpy as np
import pytest

from squeakscope.core.errors import AudioError
from squeakscope.core.recording import ArrayRecording
from squeakscope.core.spectrogram import Spectrogram
from squeakscope.denoising import DENOISERS
from squeakscope.denoising.bilateral import bilateral_filter
from squeakscope.denoising.noise_sample import find_noise
from squeakscope.dsp.block import Block
from squeakscope.dsp.ultrasound import ultrasound_power
from squeakscope.io.audio import write_audio
from tests.detection.sounds import RATE, add_whistle, block_of, noise, whistles

# Frames and bins of `ultrasound_power`, for a 60 kHz call from 0.1 to 0.2 s.
CALL, BACKGROUND = (slice(110, 190), 104), (slice(300, 500), slice(20, 200))


def denoise(name, block, transform=ultrasound_power, **values):
    return DENOISERS[name].run(block, transform, DENOISERS.choose(name, values=values).settings).values


def mean_db(power, where):
    return 10 * np.log10(power[where].mean())


def test_sdts_keeps_a_tone_and_fades_a_click():
    picture = np.zeros((40, 40), np.float32)
    picture[5:20, 10] = picture[30, 20:35] = 1
    kept = denoise(
        "sdts", block_of(noise(0.01)), lambda _: Spectrogram(picture, "magnitude", 0, 0.001, 0, 500)
    )
    assert kept[12, 10] == pytest.approx(0.812, abs=1e-3)
    assert kept[30, 27] == pytest.approx(0.320, abs=1e-3)


def test_sdts_favours_a_call_over_a_click_in_sound():
    samples = whistles([(0.1, 0.2)], 0.6)
    samples[100_000] += 0.5
    block, click = block_of(samples), (400, slice(None))
    before, after = ultrasound_power(block).values, denoise("sdts", block)
    assert mean_db(after, CALL) - mean_db(after, click) > mean_db(before, CALL) - mean_db(before, click) + 4


@pytest.mark.parametrize(("sigma_colour", "sigma_space"), [(150, 150), (0.7, 1.5)])
def test_bilateral_equals_opencv(sigma_colour, sigma_space):
    picture = np.random.default_rng(0).uniform(0, 5, (60, 70)).astype(np.float32)
    ours = bilateral_filter(picture, 2, 2, sigma_space / 2, np.full(70, sigma_colour))
    np.testing.assert_allclose(ours, cv2.bilateralFilter(picture, 5, sigma_colour, sigma_space), atol=2e-3)


def test_bilateral_smooths_noise_and_keeps_a_call_that_a_mean_would_blur():
    block = block_of(whistles([(0.1, 0.2)], 0.6))
    before, after = ultrasound_power(block).values, denoise("bilateral", block)
    assert np.sqrt(after[BACKGROUND]).std() < 0.55 * np.sqrt(before[BACKGROUND]).std()
    assert mean_db(after, CALL) == pytest.approx(mean_db(before, CALL), abs=0.1)
    assert mean_db(denoise("bilateral", block, edge_sd=1e6), CALL) < mean_db(before, CALL) - 3


def test_gate_turns_down_noise_and_a_machine_tone_more_than_a_call():
    samples = whistles([(0.1, 0.2)], 0.6)
    add_whistle(samples, 0, 0.6, 30_000)
    block, tone = block_of(samples), (slice(20, 580), 44)
    before, after = ultrasound_power(block).values, denoise("gate", block)
    call, background, machine = (
        mean_db(after, part) - mean_db(before, part) for part in (CALL, BACKGROUND, tone)
    )
    assert background < -9 and machine < -15 and call > background + 4
    np.testing.assert_allclose(denoise("gate", block, strength=0), before, rtol=1e-4)


@pytest.mark.parametrize(
    "sounds_s", [[(t, t + 0.05) for t in (0, 0.2, 0.4, 0.6, 0.8, 1.6, 1.8)], [(0, 0.9), (1.5, 2)]]
)
def test_the_noise_sample_avoids_calls_and_digital_silence(sounds_s):
    samples = np.r_[whistles(sounds_s, 2, amplitude=0.003), np.zeros(RATE)]
    add_whistle(samples, 0, 2, 30_000)
    assert 0.85 <= find_noise(ArrayRecording(samples, RATE), 0.3) <= 1.3


def test_gate_takes_the_users_time_range_or_file(tmp_path):
    block = block_of(whistles([(0.1, 0.2)], 0.6))
    write_audio(tmp_path / "whine.wav", whistles([(0, 0.4)], 0.4, amplitude=0.05), RATE)
    kept = mean_db(denoise("gate", block, noise_start_s=0.25), CALL)
    assert mean_db(denoise("gate", block, noise_start_s=0.11, noise_duration_s=0.08), CALL) < kept - 8
    assert mean_db(denoise("gate", block, noise_file=tmp_path / "whine.wav"), CALL) < kept - 8


def test_each_channel_has_its_own_noise():
    recording = ArrayRecording(np.stack([noise(0.6), 30 * noise(0.6)]), RATE)
    soft, loud = (mean_db(denoise("gate", Block.read(recording, channel=n)), BACKGROUND) for n in (1, 2))
    assert loud - soft == pytest.approx(20 * np.log10(30), abs=0.1)


def test_an_unsuitable_noise_sample_is_refused(tmp_path):
    block = block_of(noise(0.6))
    write_audio(tmp_path / "slow.wav", noise(0.4), RATE // 10)
    with pytest.raises(AudioError, match=r"no noise sample from 0\.5 to 0\.8 s"):
        denoise("gate", block, noise_start_s=0.5)
    with pytest.raises(AudioError, match=r"slow\.wav has 1 channel\(s\) at 25000 Hz"):
        denoise("gate", block, noise_file=tmp_path / "slow.wav")
    with pytest.raises(AudioError, match=r"absent\.wav"):
        denoise("gate", block, noise_file=tmp_path / "absent.wav")
    assert denoise("gate", block, noise_file=tmp_path / "slow.wav", noise_sample_rate=RATE).any()
