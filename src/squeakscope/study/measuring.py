"""Measuring the boxes that a user draws."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from squeakscope.core.calls import calls_table
from squeakscope.core.contour import Contour
from squeakscope.core.errors import StudyError
from squeakscope.pipeline.executors import local_workers
from squeakscope.pipeline.given_calls import MAX_CALL_S, describe_calls
from squeakscope.study.record import Record


def measure_boxes(study: Record, calls: list[dict[str, Any]]) -> tuple[pd.DataFrame, list[Contour]]:
    """Measure and type boxes of one recording, on the same blocks as a run, so that the numbers agree."""
    name = calls[0]["recording"]
    recording = study.open_recording(name)
    table = calls_table(pd.DataFrame(calls)).assign(recording=str(study.audio_path(name)))
    table["start_s"], table["end_s"] = np.clip([table["start_s"], table["end_s"]], 0, recording.duration_s)
    if not (table["end_s"] - table["start_s"]).between(1e-9, MAX_CALL_S).all():
        raise StudyError(f"{name}: a call must lie in the recording and last {MAX_CALL_S:.0f} s at most.")
    used = study.settings_used(name)
    recipe = replace(study.recipe, sample_rate=used.get("sample_rate"), species=used.get("species", "mouse"))
    with local_workers(1) as workers:
        described = describe_calls(table, replace(recipe, filter=None), workers)
    if described.errors:
        raise StudyError(described.errors[0])
    return described.calls, described.contours
