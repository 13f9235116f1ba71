"""Loads the compiled loops while the user is still looking at the first page."""

import numpy as np

from squeakscope.core.boxes import Boxes
from squeakscope.core.recording import ArrayRecording
from squeakscope.dsp.block import Block
from squeakscope.dsp.tiles import Tiles
from squeakscope.pipeline.blocks import measure_batch


def warm_up() -> None:
    """Draw and measure a tone, so that the first real picture and the first edit are as quick as the rest."""
    steps = np.arange(50_000)
    tone = np.sin(steps) * (abs(steps - 25_000) < 5000) + np.random.default_rng(0).normal(0, 0.01, len(steps))
    recording = ArrayRecording(tone, 250_000)
    Tiles(recording).tile(8, 0)
    measure_batch(Block.read(recording), Boxes.of([0.08], [0.12], 30_000, 50_000), "mouse")
