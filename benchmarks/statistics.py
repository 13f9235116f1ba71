"""False positives, interval coverage and power of the group comparison, over simulated studies.

Each study goes through `compare_groups`. Litters account for about 30 % of the variance between animals.
"""

import argparse
from collections.abc import Callable

import numpy as np
import pandas as pd

from benchmarks.common import print_table
from squeakscope.stats.comparisons import compare_groups
from squeakscope.stats.measures import Measure
from squeakscope.stats.sessions import SHORTEST_LATENCY_S

LITTER_SD, ANIMAL_SD = np.sqrt(0.3), np.sqrt(0.7)
MINUTES = 3


def _nested(*litters):
    return lambda random: [
        [group] * random.integers(2, 9) for group, n in enumerate(litters) for _ in range(n)
    ]


def _mendelian(litters, shares, largest=8):
    def draw(random):
        while True:
            drawn = [
                random.choice(len(shares), random.integers(2, largest + 1), p=shares) for _ in range(litters)
            ]
            if np.bincount(np.concatenate(drawn), minlength=len(shares)).min() >= 3:
                return drawn

    return draw


# Each gives the groups of the animals in each litter, and the number of test days.
DESIGNS: dict[str, tuple[Callable, int]] = {
    "Unrelated animals, 10 and 10": (lambda random: [[0]] * 10 + [[1]] * 10, 1),
    "Unrelated animals, 8 and 14": (lambda random: [[0]] * 8 + [[1]] * 14, 1),
    "Between litters, 4 and 4": (_nested(4, 4), 1),
    "Between litters, 5 and 8": (_nested(5, 8), 1),
    "Between litters, 3 groups of 5": (_nested(5, 5, 5), 1),
    "Between litters, 6 and 6, 3 days": (_nested(6, 6), 3),
    "Littermates, 5 litters of 2 + 2": (lambda random: [[0, 0, 1, 1]] * 5, 1),
    "Littermates, 4 uneven litters": (_mendelian(4, [0.5, 0.5]), 1),
    "Littermates, 10 litters, 1:2:1": (_mendelian(10, [0.25, 0.5, 0.25]), 1),
    "Littermates, 8 uneven litters, 3 days": (_mendelian(8, [0.5, 0.5]), 3),
    "Partly crossed, 2 of 8 litters": (lambda random: [*_nested(3, 3)(random), [0, 0, 1], [0, 1, 1, 1]], 1),
    "Partly crossed, 12 small litters": (_mendelian(12, [0.6, 0.4], largest=3), 1),
}


def simulate(design, days, random):
    """One study's table. Measures ending in `_effect` are higher in group 1; the others have no effect."""
    litters = design(random)
    groups = np.concatenate(litters)
    litter = np.repeat(np.arange(len(litters)), [len(members) for members in litters])
    trait = random.normal(0, LITTER_SD, len(litters))[litter] + random.normal(0, ANIMAL_SD, len(groups))
    animal, day = np.divmod(np.arange(len(groups) * days), days)
    # Later days differ from the first, and group 1 misses more of them.
    kept = (day == 0) | (random.random(len(day)) > 0.1 + 0.2 * (groups[animal] == 1))
    animal, day = animal[kept], day[kept]
    value = trait[animal] + (days > 1) * (0.5 * day + random.normal(0, 0.5, len(day)))
    table = {"animal": animal, "litter": litter[animal], "group": groups[animal], "day": day}
    table = {name: column.astype(str) for name, column in table.items()}
    for suffix, shift in (("", 0.0), ("_effect", 1.0)):
        shifted = value + shift * (groups[animal] == 1)
        # Counts are skewed, and one animal in ten is silent whatever its group.
        rate = 30 * np.exp(0.6 * shifted) * (random.random(len(groups)) > 0.1)[animal]
        latency_s = random.exponential(60 * np.exp(-shifted))
        table[f"normal{suffix}"] = shifted
        table[f"rate{suffix}"] = random.poisson(rate * MINUTES) / MINUTES
        table[f"latency{suffix}"] = np.clip(latency_s, SHORTEST_LATENCY_S, 60 * MINUTES)
    return pd.DataFrame(table)


def calibrate(design, days, studies, seed):
    random = np.random.default_rng(seed)
    kinds = ("normal", "rate", "latency")
    measures = [
        Measure(kind + suffix, kind, family="detail", ratio=kind == "latency")
        for suffix in ("", "_effect")
        for kind in kinds
    ]
    tests = pd.concat(compare_groups(simulate(design, days, random), measures).table for _ in range(studies))
    tests = tests[(tests["group"] == "1") & (tests["reference"] == "0")].set_index("measure")
    reached = 100 * (tests["p"] < 0.05).groupby("measure").mean()
    shifted = tests.loc["normal_effect"]
    covered = 100 * ((shifted["ci_low"] < 1) & (shifted["ci_high"] > 1)).mean()
    return {
        **{f"False, {kind} (%)": f"{reached[kind]:.1f}" for kind in kinds},
        "Covered (%)": f"{covered:.1f}",
        **{f"Power, {kind} (%)": f"{reached[kind + '_effect']:.0f}" for kind in kinds},
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=1000)
    parser.add_argument("--design", default="", help="Only the designs whose name holds this text.")
    options = parser.parse_args()
    studies = options.studies
    rows = [
        {"Design": name, **calibrate(design, days, studies, seed)}
        for seed, (name, (design, days)) in enumerate(DESIGNS.items())
        if options.design in name
    ]
    print_table(f"{studies} simulated studies of each design; power is for a shift of 1 SD", rows)


if __name__ == "__main__":
    main()
