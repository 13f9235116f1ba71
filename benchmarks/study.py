"""The speed of studies: a run beside `detect`, a repeated run, a large study, and review edits.

`python -m benchmarks.study [run|repeat|large|edits]...` runs some of the parts. All audio is simulated.
"""

import shutil
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import squeakscope
from benchmarks.common import best_time, print_table, run_command
from squeakscope.core.calls import NUMBER_COLUMNS, calls_table
from squeakscope.io.audio import write_audio
from squeakscope.pipeline.runner import RecordingResult, Source
from squeakscope.simulation.scene import SceneSettings, simulate_scene
from squeakscope.study import Add, Merge, Move, Relabel, SetStatus, Split, Study


def scene(duration_s, sample_rate=250_000):
    settings = SceneSettings(duration_s=duration_s, sample_rate=sample_rate, voice="pup", calls_per_s=2)
    return simulate_scene(settings, 0).recording.samples[0]


def write_folder(folder, samples, count, distinct=None):
    """Files of the same sound, and a sheet for them. Past `distinct` they are hard links, to spare the disk."""
    for number in range(count):
        if distinct and number >= distinct:
            (folder / f"pup{number}.wav").hardlink_to(folder / f"pup{number % distinct}.wav")
        else:
            write_audio(folder / f"pup{number}.wav", np.roll(samples, 1000 * number), 250_000)
    rows = [(f"pup{number}.wav", f"L{number // 4}", "WT" if number % 2 else "KO") for number in range(count)]
    pd.DataFrame(rows, columns=["recording", "litter", "genotype"]).to_csv(folder / "sheet.csv", index=False)
    return ["--sheet", folder / "sheet.csv", "--compare", "genotype"]


def command(*arguments):
    """The CPU and wall seconds of a whole command, start-up included."""
    cost = run_command(*arguments)
    return {"CPU s": cost.cpu_s, "wall s": cost.wall_s}


def run_beside_detect(folder, sizes=(4, 200)):
    """Two sizes tell the cost of a file from the fixed cost, which is mostly the report's figures."""
    samples, rows = np.tile(scene(30), 20), []
    write_folder(folder / "warm", samples[:2_500_000], 1)
    command("detect", folder / "warm", "-o", folder / "calls.csv")
    for count in sizes:
        options = write_folder(folder / f"audio{count}", samples, count, distinct=4)
        for name, output in (
            ("detect", [folder / "calls.csv"]),
            ("run", [folder / f"study{count}", *options]),
        ):
            rows.append(
                {"files": count, "command": name} | command(name, folder / f"audio{count}", "-o", *output)
            )
    print_table("Ten-minute WAV files at 250 kHz", rows)


def repeated_run(folder):
    options = write_folder(folder / "audio", scene(3), 200)
    arguments = ("run", folder / "audio", "-o", folder / "study", *options)
    rows = [{"run": name} | command(*arguments) for name in ("first", "second", "third")]
    print_table("200 files; an unchanged run reads no audio, so their length does not matter", rows)


def random_calls(count, duration_s, rng):
    """Every number differs from every other, which is the worst case for writing them."""
    columns = {
        name: rng.uniform(30_000, 90_000, count) if "_hz" in name else rng.random(count)
        for name in NUMBER_COLUMNS
    }
    start_s = (np.arange(count) + rng.uniform(0, 0.4, count)) * duration_s / count
    columns |= {
        "start_s": start_s,
        "end_s": start_s + rng.uniform(0.01, 0.08, count),
        "low_hz": columns["low_hz"] / 2,
    }
    columns |= {"high_hz": columns["low_hz"] + 30_000, "scheme": "mouse", "band": "high"}
    return calls_table(columns | {"label": rng.choice(["up", "d", "f", "c", "c2"], count)})


def large_study(folder):
    study, rng = Study.create(folder / "study", audio_folder=folder), np.random.default_rng(0)
    for number in range(2000):
        result = RecordingResult(Source(folder), calls=random_calls(1000, 600, rng), duration_s=600)
        study.store_result(f"pup{number}.wav", result)
    jobs = {
        "list the recordings": study.recordings,
        "load every call": study.calls,
        "export to CSV": lambda: squeakscope.export(study.folder, "csv"),
    }
    rows = [{"job": name, "CPU s": best_time(job, 1)} for name, job in jobs.items()]
    print_table("2,000 recordings and 2 million calls", rows)


def edits(folder):
    """Ten minutes stand for the hour: an edit reads only the block around its call."""
    rng = np.random.default_rng(0)
    write_audio(folder / "long.wav", np.tile(scene(10, 384_000), 60), 384_000)
    study = Study.create(folder / "study", audio_folder=folder)
    study.store_result("long.wav", RecordingResult(Source(folder), calls=random_calls(20_000, 600, rng)))
    calls = study.calls("long.wav")
    ids, start_s, end_s = (calls[name].tolist() for name in ("call_id", "start_s", "end_s"))
    kinds = {
        "reject": lambda row: SetStatus(call_ids=(ids[row],), status="rejected"),
        "relabel": lambda row: Relabel(call_ids=(ids[row],), label="u"),
        "draw": lambda row: Add(recording="long.wav", start_s=start_s[row], end_s=end_s[row]),
        "move": lambda row: Move(call_id=ids[row], start_s=start_s[row], end_s=end_s[row] + 0.01),
        "split": lambda row: Split(call_id=ids[row], at_s=start_s[row] + 0.005),
        "merge": lambda row: Merge(call_ids=(ids[row], ids[row + 1])),
    }
    study.edit([kinds["move"](0)])
    # Far apart, since an edited call may take the place of a detection that it overlaps.
    places, rows = iter(rng.permutation(399) * 50 + 25), []
    for reviewed in ("few", "all"):
        for name, make in kinds.items():
            times = []
            for _ in range(30):
                start = np.array([time.perf_counter(), time.process_time()])
                study.edit([make(next(places))])
                times.append(1000 * ([time.perf_counter(), time.process_time()] - start))
            wall, cpu = np.percentile(times, 95, axis=0)
            rows.append({"calls reviewed": reviewed, "edit": name, "wall ms": wall, "CPU ms": cpu})
        study.edit([SetStatus(call_ids=tuple(study.calls("long.wav")["call_id"]), status="kept")])
    print_table("An edit saved, in a 384 kHz recording of 20,000 calls (95th percentile)", rows)


PARTS = {"run": run_beside_detect, "repeat": repeated_run, "large": large_study, "edits": edits}


def main(parts=PARTS):
    for part in parts:
        folder = Path(tempfile.mkdtemp())
        try:
            PARTS[part](folder)
        finally:
            shutil.rmtree(folder)


if __name__ == "__main__":
    main(sys.argv[1:] or PARTS)
