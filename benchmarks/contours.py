"""Accuracy and speed of the contour tracker: `python -m benchmarks.contours`."""

from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.common import DATA, bare_stft, best_time, print_table
from squeakscope.classification import CLASSIFIERS
from squeakscope.core.boxes import Boxes
from squeakscope.dsp.block import Block
from squeakscope.io.audio import open_recording
from squeakscope.pipeline.blocks import measure_batch
from squeakscope.simulation.scene import SceneSettings, simulate_scene

FOLLOWED_HZ = 1500


def true_batch(scene, species="mouse"):
    """A scene's calls, measured from their true times with no frequency range."""
    boxes = Boxes.of(scene.calls["start_s"], scene.calls["end_s"])
    return measure_batch(Block.read(scene.recording), boxes, species)


def accuracy(conditions, snr_db):
    settings = SceneSettings(
        duration_s=2, voice="any", calls_per_s=7, snr_db=snr_db, conditions=conditions, held_out=True
    )
    calls = []
    for seed in range(20):
        scene = simulate_scene(settings, seed)
        batch = true_batch(scene)
        for row, (found, true) in enumerate(zip(batch.contours, scene.contours, strict=True)):
            errors = np.abs(found.frequency_hz - np.interp(found.time_s, true.time_s, true.frequency_hz))
            calls.append(
                {
                    "error": np.median(errors) if len(found) else np.inf,
                    "followed": min((errors < FOLLOWED_HZ).sum() / len(true), 1),
                    "mean": abs(batch.columns["mean_hz"][row] - true.frequency_hz.mean()),
                    "snr": batch.columns["snr_db"][row] - scene.calls["snr_db"][row],
                    "overlap": "overlap" in batch.columns["flags"][row],
                }
            )
    calls = pd.DataFrame(calls)
    return {
        "Conditions": conditions,
        "SNR, dB": "{}–{}".format(*snr_db),
        "Calls": len(calls),
        "Contour error, Hz": round(calls["error"].median()),
        "Share followed": f"{calls['followed'].mean():.2f}",
        "`mean_hz` error, Hz": round(calls["mean"].median()),
        "`snr_db` bias, dB": f"{calls['snr'].median():+.1f}",
        "False `overlap`": f"{calls['overlap'].mean():.1%}",
    }


def marked_calls():
    """A block and its boxes for each real mouse recording."""
    truth = pd.read_csv(DATA / "mouse-labelled" / "truth.csv")
    return [
        (
            Block.read(open_recording(DATA / "mouse-labelled" / name)),
            Boxes.of(marks["start_s"], marks["end_s"]),
        )
        for name, marks in truth.groupby("recording")
    ]


def padding(marked, pad_s):
    names, changes = ("mean_hz", "min_hz", "max_hz"), []
    for block, boxes in marked:
        padded = replace(boxes, start_s=boxes.start_s - pad_s, end_s=boxes.end_s + pad_s)
        tight, loose = (measure_batch(block, given, "mouse").columns for given in (boxes, padded))
        changes.append(np.column_stack([np.abs(tight[name] - loose[name]) for name in names]))
    middle, most = np.nanquantile(np.vstack(changes), [0.5, 0.9], axis=0)
    cells = {
        f"`{name}`": f"{one:.0f} / {other:.0f}" for name, one, other in zip(names, middle, most, strict=True)
    }
    return {"Padding, ms": round(pad_s * 1000), **cells}


def speed(marked):
    rules = CLASSIFIERS["rules"]

    def describe(pairs):
        for block, boxes in pairs:
            rules.run(measure_batch(block, boxes, "mouse"), rules.settings())

    describe(marked)
    sound_s = sum((boxes.end_s - boxes.start_s).sum() for _, boxes in marked)
    total_s = best_time(lambda: describe(marked), 10)
    block = marked[0][0]
    return {
        "ms for 50 ms of call": total_s / sound_s * 50,
        "Fixed ms a block": best_time(lambda: describe([(block, Boxes.of([0], [0]))] * 100)) * 10,
        "Share of the bare STFT's time": total_s
        / best_time(lambda: [bare_stft(b.samples) for b, _ in marked]),
    }


def main():
    cases = [("clean", (10, 15)), ("typical", (10, 15)), ("typical", (15, 25)), ("typical", (25, 40))]
    rows = [accuracy(*case) for case in (*cases, ("harsh", (10, 40)))]
    print_table("Simulated calls from the held-out generators (medians over calls)", rows)
    marked = marked_calls()
    rows = [padding(marked, pad_s) for pad_s in (0.005, 0.02)]
    print_table("Change in Hz when real calls' boxes are padded (median / 90th percentile)", rows)
    print_table("Measuring and typing the real mouse calls, given the shared spectrogram", [speed(marked)])


if __name__ == "__main__":
    main()
