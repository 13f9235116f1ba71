"""What the benchmarks share: the real data, timing, and tables to paste into the docs."""

import os
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil
import scipy.fft

DATA = Path(os.environ.get("SQUEAKSCOPE_DATA", Path(__file__).parents[2] / "shared" / "data")).resolve()


def best_time(job, repeats=3, clock=time.process_time):
    """The least CPU time, or time on another clock, that `job()` takes."""
    times = []
    for _ in range(repeats):
        start = clock()
        job()
        times.append(clock() - start)
    return min(times)


def bare_stft(samples):
    """The speed baseline: float32 power over strided Hann frames (512, hop 256), 256 frames at a time."""
    window = np.hanning(513)[:-1].astype(np.float32)
    frames = np.lib.stride_tricks.sliding_window_view(samples, 512)[::256]
    for first in range(0, len(frames), 256):
        spectrum = scipy.fft.rfft(frames[first : first + 256] * window)
        np.square(spectrum.real) + np.square(spectrum.imag)


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    megabytes: int
    """The peak."""
    output: str


def run_python(*arguments):
    """What a new Python process costs, start-up included."""
    start, peak, cpu_s = time.perf_counter(), 0, 0.0
    command = [sys.executable, *map(str, arguments)]
    with tempfile.TemporaryFile("w+") as output:
        process = psutil.Popen(command, stdout=output)
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak, cpu_s = max(peak, process.memory_info().rss), sum(process.cpu_times()[:4])
            time.sleep(0.005)
        if process.returncode:
            raise RuntimeError(f"Failed: {command}")
        output.seek(0)
        return Cost(time.perf_counter() - start, cpu_s, round(peak / 1e6), output.read())


def run_command(*arguments):
    return run_python("-m", "squeakscope", *arguments)


def print_table(title, rows):
    """Print dictionaries with the same keys as a Markdown table."""
    print(f"\n## {title}\n\n| " + " | ".join(rows[0]) + " |\n" + "|---" * len(rows[0]) + "|")
    for row in rows:
        cells = (f"{value:.3g}" if isinstance(value, float) else str(value) for value in row.values())
        print("| " + " | ".join(cells) + " |", flush=True)
