"""Detection scores from one-to-one matching."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from squeakscope.core.arrays import Floats, Ints
from squeakscope.evaluation.counts import Counts
from squeakscope.evaluation.matching import match_calls
from squeakscope.evaluation.overlap import By


@dataclass(frozen=True, eq=False)
class DetectionScore(Counts):
    """Counts pooled over the recordings, with the matched pairs."""

    truth_rows: Ints
    found_rows: Ints
    onset_errors_s: Floats
    """Found minus marked, for each pair; NaN where a row has no times."""
    offset_errors_s: Floats

    @property
    def median_onset_error_s(self) -> float:
        """The median size of the error, whatever its sign."""
        return float(pd.Series(np.abs(self.onset_errors_s)).median())

    @property
    def median_offset_error_s(self) -> float:
        return float(pd.Series(np.abs(self.offset_errors_s)).median())


def score_detection(
    truth: pd.DataFrame, found: pd.DataFrame, *, min_iou: float = 0.0, by: By = "time"
) -> DetectionScore:
    """Match the tables as `match_calls` does and count. A second detection of one call is a false one."""
    truth_rows, found_rows = match_calls(truth, found, min_iou=min_iou, by=by)
    marked, detected = (
        table.reindex(columns=["start_s", "end_s"]).to_numpy(np.float64) for table in (truth, found)
    )
    onsets, offsets = (detected[found_rows] - marked[truth_rows]).T
    hits = len(truth_rows)
    return DetectionScore(hits, len(found) - hits, len(truth) - hits, truth_rows, found_rows, onsets, offsets)
