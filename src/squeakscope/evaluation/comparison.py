"""A table of found calls laid against the truth, from which every table of scores is made."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from squeakscope.core.arrays import Bools, Floats, Ints
from squeakscope.core.calls import KEPT
from squeakscope.core.schemes import FALSE_POSITIVE, pool_labels
from squeakscope.evaluation.detection import DetectionScore, score_detection
from squeakscope.evaluation.overlap import By

Row = dict[str, Any]


def noise_rows(calls: pd.DataFrame) -> Bools:
    """The rows that are no calls: not kept, or labelled as noise."""
    codes, labels = pd.factorize(calls["label"])
    labelled = np.array(pool_labels(labels, 12), object)[codes] == FALSE_POSITIVE
    return labelled | (calls["status"] != KEPT).to_numpy()


@dataclass(frozen=True, eq=False)
class Comparison:
    """Two calls tables, noise rows included, that name their recordings alike."""

    truth_rows: pd.DataFrame
    found_rows: pd.DataFrame
    min_iou: float = 0.0
    by: By = "time"

    @cached_property
    def truth(self) -> pd.DataFrame:
        """The marked calls, without the noise rows."""
        return self.truth_rows[~noise_rows(self.truth_rows)].reset_index(drop=True)

    @cached_property
    def found(self) -> pd.DataFrame:
        return self.found_rows[~noise_rows(self.found_rows)].reset_index(drop=True)

    @cached_property
    def score(self) -> DetectionScore:
        return score_detection(self.truth, self.found, min_iou=self.min_iou, by=self.by)

    @property
    def matched_durations_s(self) -> tuple[Floats, Floats]:
        """Marked and found, for the matched pairs that have both."""
        marked = self.truth["duration_s"].to_numpy()[self.score.truth_rows]
        found = self.found["duration_s"].to_numpy()[self.score.found_rows]
        known = np.isfinite(marked + found)
        return marked[known], found[known]

    def units(self, recordings: pd.Series) -> Ints:
        """A number for each recording's independent unit: its `group` in the truth, or else itself."""
        if "group" in self.truth_rows:
            groups = self.truth_rows["group"].replace("", None).groupby(self.truth_rows["recording"]).first()
            recordings = recordings.map(groups.dropna().astype(str)).astype(object).fillna(recordings)
        return pd.factorize(recordings, sort=True)[0]
