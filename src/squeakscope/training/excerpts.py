"""Short stretches of marked sound to train on, drawn afresh from a table or from the simulator."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator

from squeakscope.core.boxes import Boxes
from squeakscope.core.calls import KEPT, calls_table
from squeakscope.core.contour import Contour
from squeakscope.core.errors import AudioError, TableError
from squeakscope.core.schemes import FALSE_POSITIVE, pool_labels
from squeakscope.dsp.block import Block
from squeakscope.io.audio import open_recording
from squeakscope.io.models import audio_record
from squeakscope.measurement.measure import measure_calls
from squeakscope.pipeline.given_calls import MAX_CALL_S
from squeakscope.pipeline.runner import MIN_SAMPLE_RATE
from squeakscope.simulation.draws import by_share
from squeakscope.simulation.scene import SceneSettings, simulate_scene
from squeakscope.training import TrainingJob
from squeakscope.training.examples import check_audio

EXCERPT_S = 3.0
BOX_EDGES = ["start_s", "end_s", "low_hz", "high_hz"]

# However few or many a table's noises are, this share of its excerpts is drawn around one.
_NOISE_SHARE = 0.3
_VOICES = {"mouse": 0.42, "pup": 0.1, "rat": 0.48}
_CONDITIONS = {"clean": 0.12, "typical": 0.55, "harsh": 0.33}
_SAMPLE_RATES = {250_000: 0.7, 192_000: 0.15, 300_000: 0.1, 384_000: 0.03, 96_000: 0.02}


@dataclass(frozen=True)
class Excerpt:
    """A block with every marked call that touches it, and every marked sound that is no call."""

    block: Block
    calls: pd.DataFrame
    contours: Sequence[Contour]
    noises: pd.DataFrame


class SimulatedSource:
    """Scenes of random animals, cages and recorders."""

    def draw(self, rng: Generator) -> Excerpt:
        least_db = rng.uniform(4, 24)
        settings = SceneSettings(
            duration_s=EXCERPT_S,
            sample_rate=by_share(rng, _SAMPLE_RATES),
            voice=by_share(rng, _VOICES),
            calls_per_s=rng.uniform(2, 7),
            snr_db=(least_db, least_db + rng.uniform(4, 26)),
            conditions=by_share(rng, _CONDITIONS),
        )
        scene = simulate_scene(settings, rng)
        return Excerpt(Block.read(scene.recording), scene.calls, scene.contours, scene.noises)

    def describe(self) -> dict[str, Any]:
        return {"data": "simulated scenes"}


class TableSource:
    """The sound around a table's rows. Rows that are not kept, or are labelled as noise, are its noises."""

    def __init__(self, calls: pd.DataFrame, sample_rate: int | None) -> None:
        table = calls_table(calls)
        check_audio(table, sample_rate)
        self.recordings = {path: open_recording(path, sample_rate) for path in table["recording"].unique()}
        for path, recording in self.recordings.items():
            if recording.sample_rate < MIN_SAMPLE_RATE:
                raise AudioError(
                    f"{path}: its sample rate is {recording.sample_rate} Hz, which cannot hold ultrasound. "
                    "If it is time-expanded or its header is wrong, give the true rate with --sample-rate."
                )
        durations_s = table["recording"].map(lambda path: self.recordings[path].duration_s)
        labelled_noise = np.array(pool_labels(table["label"], 12), object) == FALSE_POSITIVE
        self.rows = table.assign(
            start_s=table["start_s"].fillna(0),
            end_s=table["end_s"].fillna(durations_s),
            is_noise=labelled_noise | (table["status"] != KEPT),
        )
        if self.rows["is_noise"].all():
            raise TableError("The table has no calls to learn from. Give it rows whose status is kept.")
        if len(too_long := self.rows[self.rows["end_s"] - self.rows["start_s"] > MAX_CALL_S]):
            raise TableError(
                f"{too_long['recording'].iloc[0]}: a call may last {MAX_CALL_S:.0f} s at most. "
                "Give each call's start_s and end_s."
            )
        self._tracks = self.rows.groupby(["recording", "channel"]).indices
        self._calls, self._noises = (
            np.flatnonzero(~self.rows["is_noise"]),
            np.flatnonzero(self.rows["is_noise"]),
        )

    @property
    def counts(self) -> tuple[int, int]:
        """How many calls there are, and how many noises."""
        return len(self._calls), len(self._noises)

    def draw(self, rng: Generator) -> Excerpt:
        """A stretch around a random row. Rows without frequency bounds take those of their contour."""
        on_noise = len(self._noises) and rng.random() < _NOISE_SHARE
        row = self.rows.iloc[rng.choice(self._noises if on_noise else self._calls)]
        recording, before_s = self.recordings[row["recording"]], rng.uniform(0.1, 0.9) * EXCERPT_S
        block = Block.read(
            recording, row["start_s"] - before_s, row["end_s"] + EXCERPT_S - before_s, int(row["channel"])
        )
        rows = self.rows.iloc[self._tracks[row["recording"], row["channel"]]]
        rows = rows[(rows["start_s"] < block.end_s) & (rows["end_s"] > block.start_s)]
        measured, contours = measure_calls(block, boxes_of(rows))
        rows = rows.assign(low_hz=measured["low_hz"], high_hz=measured["high_hz"])
        noises = rows[rows["is_noise"]].fillna({"low_hz": 0, "high_hz": recording.sample_rate / 2})
        calls = np.flatnonzero(~rows["is_noise"] & rows["low_hz"].notna() & rows["high_hz"].notna())
        return Excerpt(block, rows.iloc[calls], [contours[call] for call in calls], noises)

    def describe(self) -> dict[str, Any]:
        """What the model file records of its training data."""
        audio = [audio_record(Path(name)) for name in self.recordings]
        return {"data": f"{len(self._calls)} calls in {len(audio)} recordings", "audio": audio}


ExcerptSource = SimulatedSource | TableSource


def excerpt_source(job: TrainingJob) -> ExcerptSource:
    """The job's sound. A table that cannot be used is refused here, before any training."""
    return SimulatedSource() if job.calls is None else TableSource(job.calls, job.sample_rate)


def boxes_of(rows: pd.DataFrame) -> Boxes:
    return Boxes.of(*(rows[name].to_numpy() for name in BOX_EDGES))
