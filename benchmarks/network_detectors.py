"""DeepSqueak's networks, the Faster R-CNN and the noise filter: accuracy and speed.

python -m benchmarks.network_detectors [deepsqueak] [frcnn] [filter]
"""

import sys

import pandas as pd

import squeakscope
from benchmarks.common import DATA, best_time, print_table
from benchmarks.detectors import LABELLED, real_files, real_samples
from squeakscope.core.calls import kept_calls
from squeakscope.evaluation.classification import score_labels
from squeakscope.evaluation.detection import score_detection
from squeakscope.io.tables import load_calls
from squeakscope.simulation.scene import SceneSettings, simulate_scene

NETWORKS = ("2025.02.18.Mouse.YoloR3.mat", "Mouse Detector YOLO R2.mat")


def on_real_audio(repeats, **options):
    """Scores on the labelled recordings, and the speed from file to typed table."""
    squeakscope.detect(DATA / "ultrasonic" / "deer_mouse_pup.wav", jobs=1, **options)
    runs = []
    cpu_s = best_time(lambda: runs.append(squeakscope.detect(real_files(), jobs=1, **options)), repeats)
    truth, found = load_calls(LABELLED / "truth.csv"), runs[0]
    return {
        "calls": len(found),
        "F1": score_detection(truth, found).f1,
        "F1, IoU > 0.5": score_detection(truth, found, min_iou=0.5).f1,
        "× real time": len(real_samples()) / 250_000 / cpu_s,
    }


def on_scenes(count, settings, **options):
    """The truth of scenes from the held-out generators, and every row that is detected in them."""
    truth, found = [], []
    for seed in range(count):
        scene = simulate_scene(SceneSettings(held_out=True, **settings), 2000 + seed)
        truth.append(scene.calls.assign(recording=str(seed)))
        calls = squeakscope.detect(scene.recording, jobs=1, all_rows=True, **options)
        found.append(calls.assign(recording=str(seed)))
    return pd.concat(truth, ignore_index=True), pd.concat(found, ignore_index=True)


def deepsqueak():
    rows = [
        {"network": name, **on_real_audio(3, model=DATA / "deepsqueak-networks" / name)} for name in NETWORKS
    ]
    print_table("deepsqueak on 103 marked mouse calls", rows)


def frcnn():
    rows = [
        {"preset": preset or "default", **on_real_audio(1, method="frcnn", preset=preset)}
        for preset in (None, "paper")
    ]
    print_table("frcnn on 103 marked mouse calls", rows)
    rows = []
    for conditions, count in (("clean", 8), ("typical", 24), ("harsh", 8)):
        settings = {"voice": "rat", "duration_s": 4, "calls_per_s": 4, "conditions": conditions}
        truth, found = on_scenes(count, settings, method="frcnn", species="rat")
        loose = score_detection(truth, found, min_iou=0.1, by="box")
        types = score_labels(truth["label"][loose.truth_rows], found["label"][loose.found_rows])
        rows.append(
            {
                "conditions": conditions,
                "calls": len(truth),
                "F1, any overlap in time": score_detection(truth, found).f1,
                "F1, box IoU > 0.1": loose.f1,
                "F1, box IoU > 0.5": score_detection(truth, found, min_iou=0.5, by="box").f1,
                "types right": types.accuracy,
            }
        )
    print_table("frcnn on simulated rat scenes from the held-out generators, matched one to one", rows)


def noise_filter():
    # Low thresholds give the filter false detections to remove.
    options = {"method": "threshold", "values": {"on_db": 9.5, "off_db": 8}, "filter": "network"}
    real = squeakscope.detect(real_files(), jobs=1, all_rows=True, **options)
    sets = {"real mouse calls": (load_calls(LABELLED / "truth.csv"), real)}
    for conditions in ("typical", "harsh"):
        settings = {"voice": "any", "duration_s": 4, "conditions": conditions}
        sets[f"simulated, {conditions}"] = on_scenes(20, settings, **options)
    rows = []
    for name, (truth, found) in sets.items():
        before, after = score_detection(truth, found), score_detection(truth, kept_calls(found))
        rows.append(
            {
                "audio": name,
                "calls found, before / after": f"{before.true_positives} / {after.true_positives}",
                "false, before / after": f"{before.false_positives} / {after.false_positives}",
                "F1, before / after": f"{before.f1:.3f} / {after.f1:.3f}",
            }
        )
    print_table("The network filter after an eager threshold detector", rows)
    with_s, without_s = (
        best_time(lambda name=name: squeakscope.detect(real_files(), jobs=1, **options | {"filter": name}))
        for name in ("network", None)
    )
    print(f"\nThe filter takes {(with_s - without_s) / len(real) * 1e3:.1f} ms a detection.")


def main():
    parts = {"deepsqueak": deepsqueak, "frcnn": frcnn, "filter": noise_filter}
    for name in sys.argv[1:] or parts:
        parts[name]()


if __name__ == "__main__":
    main()
