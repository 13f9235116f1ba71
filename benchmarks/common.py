"""What the benchmarks share: the real data, timing, and tables to paste into the docs."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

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


def run_command(*arguments):
    """Wall time, and peak memory in megabytes, of a command in a new process."""
    start = time.perf_counter()
    command = [sys.executable, "-m", "squeakscope", *map(str, arguments)]
    process, peak = psutil.Popen(command, stdout=subprocess.DEVNULL), 0
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, process.memory_info().rss)
        time.sleep(0.005)
    if process.returncode:
        raise RuntimeError(f"Failed: {command}")
    return time.perf_counter() - start, peak / 1e6


def print_table(title, rows):
    """Print dictionaries with the same keys as a Markdown table."""
    print(f"\n## {title}\n\n| " + " | ".join(rows[0]) + " |\n" + "|---" * len(rows[0]) + "|")
    for row in rows:
        cells = (f"{value:.3g}" if isinstance(value, float) else str(value) for value in row.values())
        print("| " + " | ".join(cells) + " |", flush=True)
