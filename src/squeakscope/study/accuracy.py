"""The blind accuracy check: random windows, and the calls that the user marks in them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from squeakscope.core.errors import StudyError
from squeakscope.study.database import Database
from squeakscope.study.edits import Box

MAX_WINDOWS = 10_000
_WINDOWS = (
    "SELECT window_id, recording, channel, start_s, end_s, marks FROM windows "
    "JOIN recordings USING (recording_id) WHERE status = 'ok' ORDER BY window_id"
)


@dataclass(frozen=True)
class AccuracyCheck:
    database: Database

    def add_windows(self, count: int, duration_s: float = 2.0, seed: int | None = None) -> pd.DataFrame:
        """Draw more windows, spread evenly over the analysed recordings, and return all windows.

        They come in random order and never overlap. There are fewer than `count` if the audio runs out.
        """
        if not (1 <= count <= MAX_WINDOWS and 0.1 <= duration_s <= 600):
            raise StudyError(f"Ask for 1 to {MAX_WINDOWS} windows, each of 0.1 to 600 s.")
        random = np.random.default_rng(seed)
        with self.database.write() as db:
            taken: dict[int, list[tuple[float, float]]] = {}
            for recording_id, *span in db.execute("SELECT recording_id, start_s, end_s FROM windows"):
                taken.setdefault(recording_id, []).append(tuple(span))
            query = (
                "SELECT recording_id, duration_s, checks FROM recordings "
                "WHERE status = 'ok' AND duration_s > 0 AND checksum != ''"
            )
            recordings = db.execute(query).fetchall()
            drawn: list[tuple[int, int, float, float]] = []
            while recordings and len(drawn) < count:
                counts = np.array([len(taken.get(row[0], ())) for row in recordings])
                index = random.choice(np.flatnonzero(counts == counts.min()))
                recording_id, length_s, checks = recordings[index]
                starts_s = np.arange(max(length_s // duration_s, 1)) * duration_s
                for start_s, end_s in taken.setdefault(recording_id, []):
                    starts_s = starts_s[(starts_s > end_s - 1e-9) | (starts_s + duration_s < start_s + 1e-9)]
                if not len(starts_s):
                    del recordings[index]
                    continue
                start_s = float(random.choice(starts_s))
                live = [one["channel"] for one in json.loads(checks) if "dead_channel" not in one["flags"]]
                taken[recording_id].append((start_s, min(start_s + duration_s, length_s)))
                drawn.append((recording_id, int(random.choice(live or [1])), *taken[recording_id][-1]))
            shuffled = [drawn[row] for row in random.permutation(len(drawn))]
            db.executemany("INSERT INTO windows VALUES (NULL, ?, ?, ?, ?, NULL)", shuffled)
        return self.windows()

    def windows(self) -> pd.DataFrame:
        """`window_id`, `recording`, `channel`, `start_s`, `end_s`, and `done` once the user has marked it."""
        table = self._read()
        return table.assign(done=table.pop("marks").notna())

    def marks(self) -> pd.DataFrame:
        """One row a marked call: `window_id`, `recording`, `channel`, and its box in the recording's time."""
        rows = [
            {"window_id": window.window_id, "recording": window.recording, "channel": window.channel} | box
            for window in self._read().dropna(subset="marks").itertuples()
            for box in json.loads(window.marks)
        ]
        table = pd.DataFrame(rows, columns=["window_id", "recording", "channel", *Box.model_fields])
        return table.astype({"window_id": int, "channel": int} | dict.fromkeys(Box.model_fields, float))

    def mark(self, window_id: int, boxes: Sequence[Box]) -> None:
        """Replace a window's marks and count it as done. No boxes means that it holds no call."""
        marks = json.dumps([box.model_dump(include=set(Box.model_fields)) for box in boxes])
        with self.database.write() as db:
            if not db.execute(
                "UPDATE windows SET marks = ? WHERE window_id = ?", (marks, window_id)
            ).rowcount:
                raise StudyError(f"The accuracy check has no window {window_id}. Load its windows again.")

    def clear(self) -> None:
        """Delete every window and mark."""
        with self.database.write() as db:
            db.execute("DELETE FROM windows")

    def _read(self) -> pd.DataFrame:
        with self.database.read() as db:
            rows = db.execute(_WINDOWS).fetchall()
        return pd.DataFrame(rows, columns=["window_id", "recording", "channel", "start_s", "end_s", "marks"])
