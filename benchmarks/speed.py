"""Speed and memory of `detect` with its defaults, from file to written table, beside a bare STFT and DeepSqueak."""

import tempfile
import time
from pathlib import Path

import numpy as np
import soundfile

import squeakscope
from benchmarks.accuracy import two_rats
from benchmarks.common import DATA, bare_stft, best_time, print_table, run_command
from squeakscope.simulation.scene import SceneSettings, simulate_scene

MINUTES = 10


def sparse_cages(rate):
    """Five cages, each with about one call a second and ordinary cage noise."""
    settings = SceneSettings(duration_s=20, sample_rate=rate, calls_per_s=1, held_out=True)
    return [simulate_scene(settings, seed).recording.samples[0] for seed in range(5)]


def write_repeated(path, stretches, rate, seconds):
    """A file in which each stretch is repeated to fill an equal share."""
    share = seconds * rate // len(stretches)
    with soundfile.SoundFile(path, "w", rate, 1, "PCM_16") as file:
        for samples in stretches:
            for start in range(0, share, len(samples)):
                file.write(samples[: share - start])
    return path


def time_detect(name, path, **options):
    samples, rate = soundfile.read(path, dtype="float32")
    output = path.with_suffix(".csv")
    calls = squeakscope.detect(path, output, jobs=1, **options)
    seconds = len(samples) / rate
    cpu_s = best_time(lambda: squeakscope.detect(path, output, jobs=1, **options))
    one, two = (
        best_time(
            lambda jobs=jobs: squeakscope.detect(path, output, jobs=jobs, **options), clock=time.perf_counter
        )
        for jobs in (1, 2)
    )
    return {
        "Audio": name,
        "Calls a second": len(calls) / seconds,
        "× real time, one core": round(seconds / cpu_s),
        "× the bare STFT's time": cpu_s / best_time(lambda: bare_stft(samples)),
        "Two cores ÷ one": one / two,
    }


def main():
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        cages = sparse_cages(250_000)
        dense = np.concatenate(
            [soundfile.read(path)[0] for path in sorted(DATA.glob("mouse-labelled/*.wav"))]
        )
        alarms = [two_rats(seed, (6, 0), "typical")[0].samples[0] for seed in range(5)]
        rows = []
        for name, samples, rate, suffix in [
            ("Simulated, 250 kHz", cages, 250_000, "wav"),
            ("Real and dense, 250 kHz", [dense], 250_000, "wav"),
            ("Simulated bouts of 22 kHz calls, 250 kHz", alarms, 250_000, "wav"),
            ("Simulated, 250 kHz, FLAC", cages, 250_000, "flac"),
            *(
                (f"Simulated, {rate // 1000} kHz", sparse_cages(rate), rate, "wav")
                for rate in (192_000, 300_000, 384_000)
            ),
        ]:
            rows.append(
                time_detect(name, write_repeated(folder / f"long.{suffix}", samples, rate, 60 * MINUTES))
            )
        peer = DATA / "deepsqueak-networks" / "2025.02.18.Mouse.YoloR3.mat"
        short = write_repeated(folder / "minute.wav", cages[:1], 250_000, 60)
        rows.append(time_detect("Simulated, 250 kHz, 1 minute, with DeepSqueak's network", short, model=peer))
        print_table(f"{MINUTES} minutes of audio", rows)

        commands = {"--help": ["--help"]}
        for name, seconds in (("5 s", 5), ("1 minute", 60), ("100 minutes", 6000)):
            path = write_repeated(folder / f"{seconds}.wav", cages[:1], 250_000, seconds)
            commands[f"detect, {name}"] = ["detect", path, "-o", folder / "calls.csv", "--jobs", 1]
        path = write_repeated(folder / "dense.wav", [dense], 250_000, 60 * MINUTES)
        for jobs in (1, 2, 8):
            arguments = ["detect", path, "-o", folder / "calls.csv", "--jobs", jobs]
            commands[f"detect, {MINUTES} dense minutes, --jobs {jobs}"] = arguments
        rows = []
        for name, arguments in commands.items():
            cost = min(run_command(*arguments) for _ in range(3))
            rows.append({"Command": name, "Seconds": cost.wall_s, "Peak MB": cost.megabytes})
        print_table("From the command line, start-up included; one job unless stated", rows)


if __name__ == "__main__":
    main()
