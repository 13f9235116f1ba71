"""Every detector's accuracy, speed and memory.

python -m benchmarks.detectors [DETECTOR ...]
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import squeakscope
from benchmarks.common import DATA, print_table, run_python
from squeakscope.detection import DETECTORS
from squeakscope.dsp.block import Block
from squeakscope.evaluation.detection import score_detection
from squeakscope.io.audio import open_recording, write_audio
from squeakscope.io.tables import load_calls
from squeakscope.simulation.scene import SceneSettings, simulate_scene

LABELLED = DATA / "mouse-labelled"
MODELS = {"deepsqueak": str(DATA / "deepsqueak-networks" / "2025.02.18.Mouse.YoloR3.mat")}

# Run in a new process, so that its memory is the detector's alone. The first pass loads the code.
_TIMED = """
import json, sys, time, squeakscope
warm_up, path, options = sys.argv[1], sys.argv[2], json.loads(sys.argv[3])
squeakscope.detect(warm_up, jobs=1, **options)
start = time.process_time()
squeakscope.detect(path, jobs=1, **options)
print(time.process_time() - start)
"""


def real_files():
    return sorted(LABELLED.glob("*.wav"))


def real_samples():
    """The labelled recordings end to end: 21 s at 250 kHz."""
    return np.concatenate([Block.read(open_recording(path)).samples for path in real_files()])


def simulated_scenes(count=6):
    settings = SceneSettings(duration_s=5, calls_per_s=4, held_out=True)
    return [simulate_scene(settings, 1000 + seed) for seed in range(count)]


def simulated_f1(scenes, **options):
    truth, found = (
        pd.concat([table.assign(recording=str(index)) for index, table in enumerate(tables)])
        for tables in (
            [scene.calls for scene in scenes],
            [squeakscope.detect(scene.recording, jobs=1, **options) for scene in scenes],
        )
    )
    return score_detection(truth, found).f1


def real_scores(**options):
    truth, found = load_calls(LABELLED / "truth.csv"), squeakscope.detect(real_files(), jobs=1, **options)
    score = score_detection(truth, found)
    onset_ms, offset_ms = score.median_onset_error_s * 1e3, score.median_offset_error_s * 1e3
    return {
        "F1": score.f1,
        "F1, IoU > 0.5": score_detection(truth, found, min_iou=0.5).f1,
        "onset / offset error, ms": f"{onset_ms:.1f} / {offset_ms:.1f}",
    }


def cost(path, options):
    """Speed in multiples of real time, and the whole process's peak memory in MB."""
    warm_up = DATA / "ultrasonic" / "deer_mouse_pup.wav"
    run = run_python("-c", _TIMED, warm_up, path, json.dumps(options))
    return open_recording(path).duration_s / float(run.output), run.megabytes


def compare_detectors(names):
    scenes, rows = simulated_scenes(), []
    with tempfile.TemporaryDirectory() as folder:
        paths = {repeats: Path(folder) / f"{repeats}.wav" for repeats in (1, 10)}
        for repeats, path in paths.items():
            write_audio(path, np.tile(real_samples(), repeats), 250_000)
        for name in names:
            options = {"method": name, "model": MODELS.get(name)}
            row = {
                "detector": name,
                **real_scores(**options),
                "F1, simulated": simulated_f1(scenes, **options),
            }
            _, short_mb = cost(paths[1], options)
            speed, long_mb = cost(paths[10], options)
            rows.append(
                row
                | {
                    "× real time": round(speed, 1 if speed < 20 else None),
                    "MB, 21 s / 212 s": f"{short_mb} / {long_mb}",
                }
            )
    print_table("Detectors, at their defaults, with measurement and typing", rows)


def main():
    compare_detectors(sys.argv[1:] or DETECTORS.names)


if __name__ == "__main__":
    main()
