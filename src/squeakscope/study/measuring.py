"""Measuring the boxes that a user draws."""

from dataclasses import replace
from typing import Any

import numpy as np

from squeakscope.core.boxes import Boxes
from squeakscope.core.errors import StudyError
from squeakscope.pipeline.blocks import measure_batch, read_blocks, type_batch
from squeakscope.pipeline.found import Found
from squeakscope.pipeline.given_calls import MAX_CALL_S
from squeakscope.study.record import Record

# Enough background to tell the noise floor. A run's whole block would make an edit four times slower.
_MARGIN_S = 0.75


def measure_boxes(study: Record, calls: list[dict[str, Any]]) -> Found:
    """Measure and type boxes of one recording and channel, cut to the recording's length."""
    name, channel = calls[0]["recording"], calls[0]["channel"]
    recording = study.open_recording(name)
    edges = np.array(
        [[call[key] for call in calls] for key in ("start_s", "end_s", "low_hz", "high_hz")], float
    )
    start_s, end_s = edges[:2].clip(0, recording.duration_s)
    if not ((start_s < end_s) & (end_s <= start_s + MAX_CALL_S)).all() or channel > recording.channels:
        raise StudyError(f"{name}: a call must lie in the recording and last {MAX_CALL_S:.0f} s at most.")
    # Whole hundredths keep the frames in place while a box is nudged.
    first_s, last_s = round(start_s.min() - _MARGIN_S, 2), end_s.max() + _MARGIN_S
    (block,) = read_blocks(recording, first_s, last_s, [channel])
    recipe = replace(study.recipe, filter=None, species=study.settings_used(name).get("species", "mouse"))
    return type_batch(measure_batch(block, Boxes.of(start_s, end_s, *edges[2:]), recipe.species), recipe)
