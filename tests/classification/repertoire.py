"""Four made-up call types, as contours and as recordings."""

import numpy as np
import pandas as pd
import soundfile

from squeakscope.core.contour import Contour
from tests.measurement.whistles import noise, through, whistle

# Kilohertz above the call's pitch, against the share of its length.
SHAPES = {
    "ramp": lambda x: 16 * x,
    "dive": lambda x: -16 * x,
    "hat": lambda x: 14 * np.sin(np.pi * x),
    "step": lambda x: 18.0 * (x > 0.5),
}


def draw(shape, rng):
    ms = np.arange(rng.integers(30, 55))
    return ms, rng.uniform(58, 72) + rng.uniform(0.7, 1.3) * shape(ms / ms[-1])


def contours_of(each, seed=0, shapes=SHAPES):
    rng, names = np.random.default_rng(seed), list(shapes) * each
    drawn = [draw(shapes[name], rng) for name in names]
    contours = [
        Contour(ms / 1000, 1000 * khz + rng.normal(0, 150, len(ms)), rng.normal(-40, 2, len(ms)))
        for ms, khz in drawn
    ]
    recordings = np.arange(len(names)) // len(shapes) % 5
    return pd.DataFrame({"label": names, "recording": recordings, "harmonic_fraction": 0.0}), contours


def write_cohort(folder, recordings, seed=0):
    """Recordings with three calls of each type, and the path of their labelled table."""
    rng, rows = np.random.default_rng(seed), []
    folder.mkdir(exist_ok=True)
    for number in range(recordings):
        parts = []
        for index, name in enumerate(list(SHAPES) * 3):
            course = through(*zip(*draw(SHAPES[name], rng), strict=True))
            parts.append(whistle(course, start_s=0.02, total_s=0.1))
            rows.append((f"{number}.wav", index / 10 + 0.02, index / 10 + 0.02 + course.length_s, name))
        soundfile.write(
            folder / f"{number}.wav", np.concatenate(parts) + noise(total_s=1.2, seed=number), 250_000
        )
    pd.DataFrame(rows, columns=["recording", "start_s", "end_s", "label"]).to_csv(
        folder / "table.csv", index=False
    )
    return folder / "table.csv"
