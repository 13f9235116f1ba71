"""The default detector on the hardest calls, from generators and clips that it never learnt from.

python -m benchmarks.hard_calls [MODEL]
"""

import sys

import numpy as np
import pandas as pd
import soundfile

import squeakscope
from benchmarks.accuracy import RATE, held_out_scene
from benchmarks.common import DATA, print_table
from squeakscope.core.recording import ArrayRecording
from squeakscope.evaluation.detection import score_detection

# Calls that share less time than this merely touch.
OVERLAP_S = 0.01
# Calls nearer than the default `min_gap_s` are one call, unless something shows two animals.
APART_S = 0.02


def detected(options, scenes, **settings):
    for seed in range(scenes):
        scene = held_out_scene(seed, duration_s=4, **settings)
        yield scene, squeakscope.detect(scene.recording, jobs=1, **options)


def own_rows(truth, found):
    """For each true call, the row whose box fits it best in time and frequency, or -1."""
    truth, found = (
        table.assign(recording="", low_hz=table["low_hz"] - 2000, high_hz=table["high_hz"] + 2000)
        for table in (truth, found)
    )
    score = score_detection(truth, found, min_iou=0.1, by="box")
    rows = np.full(len(truth), -1)
    rows[score.truth_rows] = score.found_rows
    return rows


def overlapping_pairs(options, scenes=30):
    for voice in ("mouse", "rat"):
        for conditions in ("clean", "typical"):
            parted, is_alone, extra, calls = [], [], 0, 0
            settings = {"animals": 2, "calls_per_s": 6, "snr_db": (18, 40)}
            for scene, found in detected(options, scenes, voice=voice, conditions=conditions, **settings):
                start_s, end_s = (scene.calls[name].to_numpy() for name in ("start_s", "end_s"))
                shared_s = np.minimum(end_s[:, None], end_s) - np.maximum(start_s[:, None], start_s)
                rows = own_rows(scene.calls, found)
                for pair in np.argwhere(np.triu(shared_s, 1) > OVERLAP_S):
                    parted.append(min(rows[pair]) >= 0)
                    is_alone.append((shared_s[pair] > -APART_S).any(axis=0).sum() == 2)
                extra, calls = extra + len(found) - (rows >= 0).sum(), calls + len(rows)
            yield {
                "Animals": f"Two {'mice' if voice == 'mouse' else 'rats'}",
                "Cage": conditions,
                "Overlapping pairs": len(parted),
                "Parted": np.mean(parted),
                "Pairs with no third call near": sum(is_alone),
                "Of those, parted": np.mean(parted, where=is_alone),
                "Extra rows a call": extra / calls,
            }


def real_pairs(options):
    """The number of rows for each sum of two real rat calls, of which the second starts halfway through the first."""
    paths = sorted((DATA / "rat-clips").glob("rat_*[13579].wav"))
    clips, rng = [soundfile.read(path)[0] for path in paths], np.random.default_rng(0)
    counts = []
    for one, other in rng.choice(len(clips), (200, 2)):
        if one != other:
            sound = rng.normal(0, 0.002, RATE)
            for clip, start in ((clips[one], RATE // 2), (clips[other], (RATE + len(clips[one])) // 2)):
                sound[start : start + len(clip)] += clip * rng.uniform(0.004, 0.008) / clip.std()
            counts.append(len(squeakscope.detect(ArrayRecording(sound, RATE), jobs=1, **options)))
    return np.array(counts)


def harsh_calls(detectors, scenes=25):
    for name, options in detectors.items():
        truth, found = [], []
        for scene, rows in detected(options, scenes, calls_per_s=6, harsh_share=1, snr_db=(18, 40)):
            truth.append(scene.calls[scene.calls["harsh_fraction"] > 0].assign(recording=str(len(found))))
            found.append(rows.assign(recording=str(len(found))))
        truth, found = (pd.concat(tables, ignore_index=True) for tables in (truth, found))
        touched, half = (score_detection(truth, found, min_iou=least) for least in (0, 0.5))
        shares = truth["harsh_fraction"].to_numpy()[half.truth_rows]
        errors = np.abs(found["harsh_fraction"].to_numpy()[half.found_rows] - shares)
        yield {
            "Detector": name,
            "Harsh calls": len(truth),
            "Recall": touched.recall,
            "Recall, IoU > 0.5": half.recall,
            "`harsh_fraction` error, median": np.nanmedian(errors),
        }


def trills(options, scenes=15):
    settings = {"voice": "rat", "labels": ("tr",), "calls_per_s": 6, "snr_db": (18, 40)}
    for shapes, varied in (("Even", False), ("Deep and irregular", True)):
        for conditions in ("typical", "harsh"):
            errors = []
            for scene, found in detected(options, scenes, conditions=conditions, varied=varied, **settings):
                score = score_detection(scene.calls.assign(recording=""), found.assign(recording=""))
                true_hz = (scene.calls["high_hz"] - scene.calls["low_hz"]).to_numpy()[score.truth_rows]
                errors += list(found["bandwidth_hz"].to_numpy()[score.found_rows] / true_hz - 1)
            yield {
                "Trills": shapes,
                "Cage": conditions,
                "Calls": len(errors),
                "Bandwidth error, median size": np.nanmedian(np.abs(errors)),
                "Bias, median": np.nanmedian(errors),
                "Share within 15 %": np.mean(np.abs(errors) <= 0.15),
            }


def main(model=None):
    options = {"model": model}
    print_table("Two animals that call heedless of each other", list(overlapping_pairs(options)))
    counts = real_pairs(options)
    shares = {"One row": np.mean(counts < 2), "Two": np.mean(counts == 2), "More": np.mean(counts > 2)}
    print_table("Real rat calls laid over each other", [{"Pairs": len(counts), **shares}])
    print_table(
        "Harsh mouse calls", list(harsh_calls({"squeaknet": options, "usvseg": {"method": "usvseg"}}))
    )
    print_table("Rats' trills in echo", list(trills(options)))


if __name__ == "__main__":
    main(*sys.argv[1:])
