"""What every denoiser in the table must do."""

from dataclasses import replace

import numpy as np
import pytest

from squeakscope.core.recording import ArrayRecording
from squeakscope.denoising import DENOISERS
from squeakscope.dsp.block import Block
from squeakscope.dsp.multitaper import Multitaper
from squeakscope.dsp.ultrasound import ultrasound_power
from squeakscope.io.settings_file import write_settings
from squeakscope.pipeline.recipe import build_recipe
from tests.detection.sounds import RATE, block_of, noise, whistles

pytestmark = [
    pytest.mark.parametrize("name", DENOISERS.names),
    pytest.mark.filterwarnings("error::RuntimeWarning"),
]


def decibels(block):
    return ultrasound_power(block).to("db")


TRANSFORMS = pytest.mark.parametrize("transform", [ultrasound_power, Multitaper(125), decibels])


def denoise(name, block, transform=ultrasound_power):
    return DENOISERS[name].run(block, transform, DENOISERS.choose(name).settings)


@TRANSFORMS
@pytest.mark.parametrize("length", [0, 1, 3, 600, 5000])
@pytest.mark.parametrize("gain", [0, 1])
def test_axes_and_scale_are_kept_at_any_length_and_in_silence(name, transform, length, gain):
    block = block_of(gain * noise(0.1)[:length])
    before, after = transform(block), denoise(name, block, transform)
    assert replace(after, values=None) == replace(before, values=None)
    assert (after.values.shape, after.values.dtype) == (before.values.shape, np.float32)
    assert np.isfinite(after.values).all()
    assert after.scale == "db" or (after.values >= 0).all()


def test_the_scale_makes_no_difference(name):
    block = block_of(whistles([(0.1, 0.15)], 0.6))
    from_decibels = denoise(name, block, decibels).to("power")
    np.testing.assert_allclose(from_decibels.values, denoise(name, block).values, rtol=1e-3, atol=1e-8)


def test_gain_makes_no_difference(name):
    samples = whistles([(0.1, 0.15)], 0.6)
    loud, soft = (denoise(name, block_of(gain * samples)).values / gain**2 for gain in (16, 1 / 64))
    assert np.isclose(loud, soft, rtol=1e-3, atol=1e-8).mean() > 0.999


@pytest.mark.parametrize("rate", [96_000, 250_000, 500_000])
def test_a_call_keeps_its_level_at_every_sample_rate(name, rate):
    block = block_of(whistles([(0.1, 0.15)], 0.6, rate, first_hz=40_000), rate)
    call = (slice(110, 140), np.searchsorted(ultrasound_power(block).frequencies_hz, 40_000))
    change_db = 10 * np.log10(denoise(name, block).values[call] / ultrasound_power(block).values[call])
    assert change_db.min() > -12 and change_db.max() < 1


@TRANSFORMS
def test_results_do_not_depend_on_where_blocks_fall(name, transform):
    samples = whistles([(0.1, 0.15), (0.5, 0.6)], 1)
    samples[10_000] += 0.9
    recording = ArrayRecording(samples, RATE)
    whole, part = (denoise(name, Block.read(recording, *span), transform) for span in ((0, 1), (0.4321, 0.7)))
    shift, inner = round((part.start_s - whole.start_s) / whole.hop_s), slice(20, len(part.values) - 20)
    np.testing.assert_allclose(part.values[inner], whole.values[shift:][inner], rtol=1e-4, atol=1e-9)


@TRANSFORMS
def test_results_repeat_and_the_input_is_untouched(name, transform):
    block = block_of(whistles([(0.1, 0.15)], 0.4))
    original = block.shared(transform).values.copy()
    first = denoise(name, block, transform).values
    assert not np.allclose(first, original)
    np.testing.assert_array_equal(block.shared(transform).values, original)
    np.testing.assert_array_equal(denoise(name, block, transform).values, first)


def test_settings_are_described_and_survive_a_settings_file(name, tmp_path):
    denoiser = DENOISERS[name]
    assert denoiser.summary and all(field.description for field in denoiser.settings.model_fields.values())
    for preset in (None, *denoiser.presets):
        recipe = build_recipe(method="threshold", settings={"denoiser": {"method": name, "preset": preset}})
        write_settings(recipe.to_dict(), tmp_path / "settings.toml")
        assert build_recipe(settings=tmp_path / "settings.toml") == recipe
