"""Tune on one labelled recording and score on the other three, for each in turn.

python -m benchmarks.tuning [METHOD[:PRESET] ...]
"""

import sys
import time
from pathlib import Path

import numpy as np

import squeakscope
from benchmarks.common import DATA, print_table
from squeakscope.io.tables import load_calls


def main():
    truth, rows = load_calls(DATA / "mouse-labelled" / "truth.csv"), []
    for choice in sys.argv[1:] or ("gac", "gac:gac4", "threshold", "usvseg", "mupet"):
        method, _, preset = choice.partition(":")
        for path, marked in truth.groupby("recording"):
            start = time.process_time()
            others = truth[truth["recording"] != path]
            tuning = squeakscope.tune(
                marked, held_out=others, start_s=0, end_s=np.inf, method=method, preset=preset or None, jobs=1
            )
            rows.append(
                {
                    "start": choice,
                    "tuned on": Path(path).stem,
                    "calls": tuning.tuned_calls,
                    "F1 there": f"{tuning.trials[0].score:.3f} → {tuning.best.score:.3f}",
                    "F1 on the others": f"{tuning.held_out_score_before:.3f} → {tuning.held_out_score:.3f}",
                    "CPU s": time.process_time() - start,
                }
            )
    print_table("Tuning, before → after", rows)


if __name__ == "__main__":
    main()
