"""Run PyPI's usvseg at USVSEG's default settings, printing its calls and CPU time as JSON.

That package needs NumPy 2.2 or older, so `classic_detectors` starts this file with another interpreter.
"""

import csv
import json
import sys
import tempfile
import time
from pathlib import Path

SETTINGS = {
    "timestep": 0.0005,
    "fftsize": 512,
    "readsize": 10,
    "liftercutoff": 3,
    "bandwidth": 9,
    "freqmin": 30_000,
    "freqmax": 120_000,
    "threshval": 4.5,
    "durmin": 0.005,
    "durmax": 0.3,
    "gapmin": 0.03,
    "margin": 0.015,
    "wavfileoutput": 0,
    "imageoutput": 0,
    "traceoutput": 0,
    "imagetype": 0,
    "mapL": 1000,
    "mapH": 6000,
}


def main():
    import usvseg

    calls, start = [], time.process_time()
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder) / "calls.csv"
        for path in sys.argv[1:]:
            usvseg.proc_wavfile(SETTINGS, path, str(table), folder)
            for row in csv.DictReader(table.read_text().splitlines()):
                calls.append({"recording": path, "start_s": float(row["start"]), "end_s": float(row["end"])})
    print(json.dumps({"cpu_s": time.process_time() - start, "calls": calls}))


if __name__ == "__main__":
    main()
