"""Detect, measure and type the calls of one channel as its audio arrives."""

from dataclasses import replace

import numpy as np

from squeakscope.core.boxes import Boxes
from squeakscope.core.errors import SettingsError
from squeakscope.detection import DETECTORS
from squeakscope.dsp.block import Block
from squeakscope.dsp.ultrasound import block_background, ultrasound_power
from squeakscope.pipeline.blocks import describe_boxes
from squeakscope.pipeline.found import Found
from squeakscope.pipeline.recipe import Recipe

# The audio that measuring and typing want before a call.
_LEAD_S = 0.05


class CallStream:
    """The recipe's stages behind its detector's `Stream`."""

    def __init__(self, recipe: Recipe) -> None:
        make = DETECTORS[recipe.detector.method].stream
        if make is None:
            raise SettingsError(
                f"The detector {recipe.detector.method} needs whole recordings. Use the default detector."
            )
        self.detector, self._recipe = make(recipe.detector.settings), recipe

    def feed(self, block: Block, until_s: float) -> Found:
        """As `Stream.feed`. A call that began before the block is read from the block's recording.

        A block that is to be denoised comes through `with_denoiser`.
        """
        boxes = self.detector.feed(block, until_s)
        if not len(boxes):
            return Found()
        inside = (boxes.start_s >= block.start_s + _LEAD_S) | (block.start_sample == 0)
        earlier = self._describe_earlier(block, boxes[~inside]) if not inside.all() else Found()
        return Found.join([earlier, describe_boxes(block, boxes[inside], self._recipe)])

    def _describe_earlier(self, block: Block, boxes: Boxes) -> Found:
        end_s = min(float(boxes.end_s.max()) + _LEAD_S, block.end_s)
        own = Block.read(block.recording, float(boxes.start_s.min()) - _LEAD_S, end_s, block.channel)
        rows = np.zeros(len(own.shared(ultrasound_power).values), np.int64)
        own.provide(block_background, replace(block.shared(block_background), rows=rows))
        return describe_boxes(own, boxes, self._recipe)
