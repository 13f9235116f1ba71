"""Simulated recordings on disk, alone or as a study with a planted effect."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from squeakscope.core.progress import Progress, no_progress
from squeakscope.io.audio import write_audio
from squeakscope.io.tables import write_calls, write_table
from squeakscope.simulation.scene import SceneSettings, simulate_scene

_LITTERS, _PUPS_A_GENOTYPE = 4, 2
KNOCKOUT_RATE = 0.4
"""The planted effect: knockout pups call at this fraction of their littermates' rate."""


def write_scenes(
    folder: Path, scenes: Mapping[str, SceneSettings], seed: int, progress: Progress = no_progress
) -> pd.DataFrame:
    """Write each named recording, and their calls as truth.csv and truth.contours.csv. Returns the calls."""
    tables, contours = [], []
    for number, (name, settings) in enumerate(scenes.items()):
        progress("Simulating", number, len(scenes))
        scene = simulate_scene(settings, np.random.default_rng([seed, number]))
        write_audio(folder / name, scene.recording.samples, settings.sample_rate)
        tables.append(scene.calls.assign(recording=str(folder / name)))
        contours += scene.contours
    calls = pd.concat(tables, ignore_index=True)
    calls["call_id"] = np.arange(1, len(calls) + 1)
    write_calls(calls, folder / "truth.csv")
    points = {
        name: np.concatenate([getattr(contour, name) for contour in contours] or [[]])
        for name in ("time_s", "frequency_hz")
    }
    call_id = np.repeat(calls["call_id"].to_numpy(), [len(contour) for contour in contours])
    write_table(pd.DataFrame({"call_id": call_id, **points}), folder / "truth.contours.csv")
    return calls


def simulate_study(folder: str | Path, seed: int = 0, progress: Progress = no_progress) -> pd.DataFrame:
    """Write 16 pups of four mixed litters, with animals.csv and truth.csv. Returns the true calls."""
    rng = np.random.default_rng(seed)
    rows: list[tuple[str, ...]] = []
    scenes = {}
    for litter in range(_LITTERS):
        litter_rate = 3.0 * rng.lognormal(0, 0.15)
        for pup, genotype in enumerate(["WT", "KO"] * _PUPS_A_GENOTYPE):
            animal = f"pup{len(rows) + 1:02d}"
            rate = litter_rate * rng.lognormal(0, 0.1) * (KNOCKOUT_RATE if genotype == "KO" else 1)
            scenes[f"{animal}.wav"] = SceneSettings(duration_s=20, voice="pup", calls_per_s=rate)
            sex = "F" if pup < _PUPS_A_GENOTYPE else "M"
            rows.append((f"{animal}.wav", animal, f"L{litter + 1}", genotype, sex))
    sheet = pd.DataFrame(rows, columns=["recording", "animal", "litter", "genotype", "sex"])
    write_table(sheet, Path(folder) / "animals.csv")
    return write_scenes(Path(folder), scenes, seed, progress)
