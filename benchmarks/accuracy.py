"""Accuracy of the default detector on real and simulated audio, beside USVSEG.

python -m benchmarks.accuracy [MODEL]
"""

import sys

import numpy as np
import pandas as pd

import squeakscope
from benchmarks.common import DATA, print_table
from squeakscope.core.recording import ArrayRecording
from squeakscope.evaluation.detection import score_detection
from squeakscope.io.audio import open_recording
from squeakscope.io.tables import load_calls
from squeakscope.simulation.scene import SceneSettings, simulate_scene

RATE = 250_000


def held_out_scene(seed, **settings):
    return simulate_scene(SceneSettings(held_out=True, **settings), seed)


def marked_mice(detectors):
    truth = load_calls(DATA / "mouse-labelled" / "truth.csv")
    for name, options in detectors.items():
        found = squeakscope.detect(DATA / "mouse-labelled", **options)
        overlap, half = (score_detection(truth, found, min_iou=least) for least in (0, 0.5))
        yield {
            "Detector": name,
            "Missed": len(truth) - len(overlap.truth_rows),
            "False": len(found) - len(overlap.found_rows),
            "F1, any overlap": overlap.f1,
            "F1, IoU > 0.5": half.f1,
            "Onset bias, ms": 1000 * np.median(overlap.onset_errors_s),
            "Offset bias, ms": 1000 * np.median(overlap.offset_errors_s),
        }


def in_cage_noise(path, seed):
    """The clip in the middle of 2 s of cage noise whose background has a quarter of the clip's power."""
    clip = open_recording(path, RATE)
    call = clip.read_span(0, clip.duration_s)
    noise = held_out_scene(seed, duration_s=2, calls_per_s=0).recording.samples[0].copy()
    background = 1.48 * np.median(np.abs(noise))
    noise[RATE : RATE + len(call)] += call * 2 * background / call.std()
    return ArrayRecording(noise, RATE)


def rat_clips(detectors):
    paths = sorted((DATA / "rat-clips").glob("rat_*[13579].wav"))
    set_in = [in_cage_noise(path, seed) for seed, path in enumerate(paths)]
    for name, options in detectors.items():
        alone = squeakscope.detect(paths, sample_rate=RATE, **options)["recording"].value_counts()
        yield {
            "Detector": name,
            "Clips": len(paths),
            "One call, as they are": int((alone == 1).sum()),
            "One call, in cage noise": sum(
                len(squeakscope.detect(audio, **options)) == 1 for audio in set_in
            ),
        }


def false_calls(detectors, minutes=10):
    for conditions in ("typical", "harsh"):
        counts = dict.fromkeys(detectors, 0)
        for seed in range(6 * minutes):
            scene = held_out_scene(seed, duration_s=10, calls_per_s=0, conditions=conditions)
            for name, options in detectors.items():
                counts[name] += len(squeakscope.detect(scene.recording, **options))
        yield {"Cage": conditions, "Minutes": minutes} | {
            name: count / minutes for name, count in counts.items()
        }


def by_snr(detectors, scenes=16):
    for snr_db in (3, 6, 10, 15, 20, 30, 40):
        made = [
            held_out_scene(seed, duration_s=4, calls_per_s=6, snr_db=(snr_db, snr_db))
            for seed in range(scenes)
        ]
        truth = pd.concat(
            [scene.calls.assign(recording=str(n)) for n, scene in enumerate(made)], ignore_index=True
        )
        for name, options in detectors.items():
            tables = [squeakscope.detect(scene.recording, **options) for scene in made]
            found = pd.concat(
                [table.assign(recording=str(n)) for n, table in enumerate(tables)], ignore_index=True
            )
            score = score_detection(truth, found)
            errors_s = pd.Series(score.offset_errors_s - score.onset_errors_s)
            yield {
                "SNR, dB": snr_db,
                "Detector": name,
                "Recall": score.recall,
                "Precision": score.precision,
                "Onset error, ms": 1000 * score.median_onset_error_s,
                "Offset error, ms": 1000 * score.median_offset_error_s,
                "Duration bias, ms": 1000 * errors_s.median(),
            }


def main(model=None):
    detectors = {"squeaknet": {"model": model}, "usvseg": {"method": "usvseg"}}
    print_table("Real mice, marked by people", list(marked_mice(detectors)))
    print_table("Real rat calls (odd-numbered clips)", list(rat_clips(detectors)))
    print_table("False calls a minute in simulated call-free cages", list(false_calls(detectors)))
    print_table("Simulated mouse calls by signal-to-noise ratio (medians)", list(by_snr(detectors)))


if __name__ == "__main__":
    main(*sys.argv[1:])
