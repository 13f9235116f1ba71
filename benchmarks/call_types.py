"""How well calls are typed: `python -m benchmarks.call_types [rat] [teaching] [steadiness] [mouse] [simulated] [cost]`.

`rat` and `teaching` use a laboratory's own labels. No such labels are at hand for mice: `model_labelled_types.csv`
holds types that a model read from the spectrograms, by BootSnap's definitions, before it saw any prediction.
"""

import sys
import tempfile
import time
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.ndimage
import scipy.signal
import soundfile
import soxr

import squeakscope
from benchmarks.common import DATA, best_time, print_table
from squeakscope.classification.clusters import assign_clusters, find_clusters
from squeakscope.classification.contour import most_instructive, predict_types, with_commonness
from squeakscope.classification.definitions import type_chances
from squeakscope.classification.embedding import map_contours
from squeakscope.classification.rules import RulesSettings, type_contours
from squeakscope.classification.shape import MEASURED, TRACED, Shapes
from squeakscope.classification.shape.line import traced_shapes
from squeakscope.classification.shape.network import learnt_shapes
from squeakscope.core.recording import ArrayRecording
from squeakscope.core.schemes import SCHEMES, UNSURE, pool_labels
from squeakscope.evaluation.classification import score_labels
from squeakscope.io.audio import open_recording
from squeakscope.pipeline.executors import local_workers
from squeakscope.pipeline.given_calls import describe_calls
from squeakscope.pipeline.recipe import build_recipe
from squeakscope.simulation.room import convolve, diffuse_echo
from squeakscope.training.contour import ContourTraining, fit_contour_classifier

RATE = 250_000
# Two folds only calibrate the scores less finely.
QUICK = ContourTraining(folds=2)
CLASSIFIERS = {
    "`rules`": {"method": "rules"},
    "`rules`, without the network": {"method": "rules", "network": False},
    "`bootsnap`": {"method": "bootsnap"},
}
TRILLS = ("tr", "trc", "trill", "flat_trill", "trill_with_jumps", "Trill", "Complex Trill")
FLATS = ("fl", "flat", "Flat")


def rat_labels():
    labels = pd.read_csv(DATA / "rat-typed" / "labels.csv").query("label != 'noise'").reset_index(drop=True)
    return labels.assign(recording=[str(DATA / "rat-typed" / name) for name in labels["recording"]])


def mouse_labels():
    marks = pd.read_csv(DATA / "mouse-labelled" / "truth.csv")
    labels = pd.read_csv(Path(__file__).with_name("model_labelled_types.csv"))
    calls = labels.merge(marks.assign(recording="mouse-labelled/" + marks["recording"]), validate="1:1")
    return calls.assign(recording=[str(DATA / name) for name in calls["recording"]])


def matched(marks, found):
    """For each mark, the found row of its recording that overlaps it longest; blank if there is none."""
    pairs = marks.reset_index().merge(found.reset_index(), on="recording", suffixes=("_mark", ""))
    shared_s = pairs[["end_s", "end_s_mark"]].min(axis=1) - pairs[["start_s", "start_s_mark"]].max(axis=1)
    best = pairs.loc[shared_s[shared_s > 0].sort_values().index].groupby("index_mark")["index"].last()
    return found.loc[best].set_axis(best.index).reindex(marks.index)


def described(calls):
    with local_workers(1) as workers:
        return describe_calls(calls, build_recipe(species="rat"), workers, retype=False)


@cache
def detected_rats():
    labels = rat_labels()
    return matched(labels, squeakscope.detect(labels["recording"].unique().tolist(), species="rat"))


def trill_scores(truth, labels):
    is_trill, said = truth == "trill", labels.isin(TRILLS)
    return {
        "Trill F1": 2 * (is_trill & said).sum() / (is_trill.sum() + said.sum()),
        "Trills found": said[is_trill].mean(),
        "Precision": is_trill[said].mean(),
        "Trills typed flat": labels[is_trill].isin(FLATS).mean(),
        "Flats typed flat": labels[truth == "flat"].isin(FLATS).mean(),
        "Unsure": (labels == UNSURE).mean(),
    }


def rat():
    from benchmarks.wright_peer import wright_types

    truth, found = rat_labels()["label"], detected_rats()
    rows = [{"Classifier": "`rules`, as `detect` gives them", **trill_scores(truth, found["label"])}]
    boxes = found.dropna(subset="start_s")[["recording", "start_s", "end_s", "low_hz", "high_hz"]]
    for name, classifier in (CLASSIFIERS | {"`rules`, `wright`": {"scheme": "wright"}}).items():
        typed = squeakscope.classify(boxes, species="rat", settings={"classifier": classifier}, all_rows=True)
        rows.append(
            {
                "Classifier": name,
                **trill_scores(truth, typed["label"].set_axis(boxes.index).reindex(truth.index)),
            }
        )
    peer = pd.Series(wright_types(boxes), boxes.index).reindex(truth.index)
    rows.append({"Classifier": "DeepSqueak's Wright classifier", **trill_scores(truth, peer)})
    print_table(f"{len(truth)} real rat calls with a laboratory's labels, in our detector's boxes", rows)


def teaching(draws=5):
    labels = rat_labels()
    measured = described(labels)
    calls, contours = measured.calls, np.array([*measured.contours, None], object)[:-1]
    groups = pd.factorize(calls["group"])[0]

    def taught(train, test, unlabelled=()):
        model = fit_contour_classifier(calls.loc[train], contours[train], QUICK)
        if len(unlabelled):
            model = with_commonness(model, calls.loc[unlabelled], contours[unlabelled])
        return predict_types(model, calls.loc[test], contours[test]).label

    def score(truth, found):
        f1 = score_labels(truth, found).per_class["f1"]
        return {"Macro F1": f1[sorted(set(truth))].mean(), "Unsure": np.mean(np.equal(found, UNSURE))}

    def grown(pool, chooses):
        """From 5 calls a type to 60 calls, in three rounds."""
        train = pool.groupby("label").head(5).index
        for _ in range(3):
            rest = pool.index.drop(train)
            model = chooses and fit_contour_classifier(calls.loc[train], contours[train], QUICK)
            rows = most_instructive(model, calls.loc[rest], contours[rest], 15) if chooses else range(15)
            train = train.append(rest[list(rows)])
        return train

    few = {
        "20 calls a type, and no others in the table": [],
        "20 calls a type": [],
        "60 calls, the last 45 at random": [],
        "60 calls, the last 45 as offered": [],
    }
    for seed in range(2 * draws):
        # Each half of the recordings teaches in turn, and the other is scored.
        is_taught = np.random.default_rng(seed // 2).permutation(groups.max() + 1)[groups] % 2 == seed % 2
        pool, test = calls[is_taught].sample(frac=1, random_state=seed), calls.index[~is_taught]
        twenty = pool.groupby("label").head(20).index
        choices = (
            (twenty, twenty),
            *((train, pool.index) for train in (twenty, grown(pool, False), grown(pool, True))),
        )
        for scores, (train, table) in zip(few.values(), choices, strict=True):
            scores.append(score(calls.loc[test, "label"], taught(train, test, table.drop(train))))
    found = pd.Series("", calls.index)
    for fold in range(7):
        found[groups % 7 == fold] = taught(calls.index[groups % 7 != fold], calls.index[groups % 7 == fold])
    with tempfile.TemporaryDirectory() as folder:
        start = time.process_time()
        squeakscope.train("classifier", labels, Path(folder) / "taught.sqm")
        spent_s = time.process_time() - start
    rows = [
        *({"Taught on": name, **pd.DataFrame(scores).mean()} for name, scores in few.items()),
        {"Taught on": "All calls of the other recordings", **score(calls["label"], found.to_numpy(object))},
    ]
    print_table(f"Teaching on real rat calls; from audio to model takes {spent_s:.1f} CPU seconds", rows)


def noisier(samples, rng):
    """With nine times the recording's own background added, in the same spectrum."""
    hz, _, power = scipy.signal.spectrogram(samples, RATE, "hann", 512, 0)
    # A flat call may fill a clip, and is no part of its background.
    density = scipy.ndimage.median_filter(np.quantile(power, 0.3, axis=1), 31) / -np.log(0.7)
    spectrum = np.fft.rfft(rng.normal(size=len(samples)))
    spectrum *= np.sqrt(9 * RATE / 2 * np.interp(np.fft.rfftfreq(len(samples), 1 / RATE), hz, density))
    return samples + np.fft.irfft(spectrum, len(samples))


CHANGES = {
    "0.4 ms dropped": lambda samples, _: (samples[100:], RATE),
    "At 192 kHz": lambda samples, _: (soxr.resample(samples, RATE, 192_000), 192_000),
    "At 384 kHz": lambda samples, _: (soxr.resample(samples, RATE, 384_000), 384_000),
    "10 dB more noise": lambda samples, rng: (noisier(samples, rng), RATE),
    "More echo": lambda samples, rng: (
        convolve(samples, diffuse_echo(rng, RATE, 0.05, -8))[: len(samples)],
        RATE,
    ),
}


def real_sounds():
    """Samples at 250 kHz, by the name of the set and its species."""

    def read(paths, rate=None):
        recordings = [open_recording(path, rate) for path in sorted(paths)]
        return [
            soxr.resample(one.read(0, one.length_samples)[0], one.sample_rate, RATE) for one in recordings
        ]

    mice = [*DATA.glob("mouse-labelled/*.wav"), DATA / "ultrasonic" / "mouse_adult.wav"]
    return {
        ("Mice", "mouse"): read(mice),
        ("Rat clips", "rat"): read(DATA.glob("rat-clips/*[13579].wav"), RATE),
        ("Labelled rats", "rat"): read(sorted(DATA.glob("rat-typed/*.flac"))[::3]),
    }


def steadiness(classifiers=tuple(CLASSIFIERS)[:2]):
    def typed(sounds, change, **options):
        rng = np.random.default_rng(0)
        changed = (change(samples, rng) for samples in sounds)
        recordings = [
            ArrayRecording(np.float32(samples), rate, str(number))
            for number, (samples, rate) in enumerate(changed)
        ]
        return pd.concat([squeakscope.detect(one, **options) for one in recordings], ignore_index=True)

    rows = []
    for (title, species), sounds in real_sounds().items():
        for name in classifiers:
            options = {"species": species, "settings": {"classifier": CLASSIFIERS[name]}}
            before = typed(sounds, lambda samples, _: (samples, RATE), **options)
            row = {
                "Calls": f"{title}, {len(before)}",
                "Classifier": name,
                "Unsure": f"{(before['label'] == UNSURE).mean():.2f}",
            }
            for what, change in CHANGES.items():
                after = matched(before, typed(sounds, change, **options))["label"]
                held = after.notna() & ((before["max_hz"] < 88_000) | ("192" not in what))
                sure = held & (after != UNSURE) & (before["label"] != UNSURE)
                same = after == before["label"]
                row[what] = f"{same[sure].mean():.2f} ({same[held].mean():.2f})"
            rows.append(row)
    print_table(
        "Real calls that keep their type, of those typed both times (in brackets: `unsure` as a type)", rows
    )


def mouse():
    calls, rows = mouse_labels(), []
    for name, classifier in CLASSIFIERS.items():
        typed = squeakscope.classify(calls, settings={"classifier": classifier}, pool=6, all_rows=True)
        agrees = (typed["label"] == pool_labels(calls["label"], 6)).to_numpy()
        rows.append(
            {"Classifier": name, "Agreement": agrees.mean(), "Unsure": (typed["label"] == UNSURE).mean()}
        )
    print_table(f"{len(calls)} real mouse calls, model-labelled, in BootSnap's 6 classes", rows)


def simulated(scenes=100):
    from squeakscope.training.shape.material import scene_examples

    examples = [one for number in range(scenes) for one in scene_examples(1, number, held_out=True)]
    contours, noise_db = zip(*(one.views[0] for one in examples), strict=True)
    plain = Shapes.around(dict.fromkeys(MEASURED, np.zeros(len(examples))))
    truth = Shapes.around(dict(zip(TRACED, np.array([one.truth for one in examples]).T, strict=True))) | plain
    readings = {
        "Network": learnt_shapes(contours, np.array(noise_db)) | plain,
        "Line": traced_shapes(contours) | plain,
    }
    limits, rows = RulesSettings().limits, []
    for scheme in SCHEMES:
        true, row = type_chances(truth, scheme, limits)[1].argmax(axis=1), {"Scheme": f"`{scheme}`"}
        for name, shapes in readings.items():
            chances = type_chances(shapes, scheme, limits)[1]
            row |= {
                f"{name}: right": np.mean(chances.argmax(axis=1) == true),
                f"{name}: mean score": chances.max(axis=1).mean(),
            }
        rows.append(row)
    print_table(
        f"{len(examples)} simulated calls of free form, from held-out generators, forced to choose", rows
    )


def cost():
    rows = []
    for (title, species), sounds in real_sounds().items():
        if title == "Rat clips":
            continue
        with tempfile.TemporaryDirectory() as folder:
            soundfile.write(path := Path(folder) / "joined.wav", np.concatenate(sounds), RATE)
            detect = partial(squeakscope.detect, path, classifier="frequency", jobs=1)
            measured, detect_s = described(detect()), best_time(detect, 5)
        # The runner types the calls of about 10 s at a time.
        blocks = measured.calls.groupby(measured.calls["start_s"] // 10).indices.values()
        parts = [
            (
                {name: column.to_numpy()[own] for name, column in measured.calls.items()},
                [measured.contours[row] for row in own],
            )
            for own in blocks
        ]
        typing_s = sum(
            best_time(partial(type_contours, *part, species, RulesSettings()), 5) for part in parts
        )
        count = len(measured.calls)
        rows.append(
            {
                "Calls": f"{title}, {count}",
                "µs a call": 1e6 * typing_s / count,
                "Added to `detect`": typing_s / detect_s,
            }
        )
    print_table("CPU time of typing", rows)
    rng, contours = np.random.default_rng(0), [contour for contour in measured.contours if len(contour)]
    many = [
        replace(contours[row], frequency_hz=contours[row].frequency_hz * rng.uniform(0.8, 1.2))
        for row in rng.integers(0, len(contours), 200_000)
    ]
    times = {
        "Clusters, s": lambda: assign_clusters(find_clusters(many), many),
        "Map, s": lambda: map_contours(many),
    }
    print_table("CPU time for 200,000 contours", [{name: best_time(job, 1) for name, job in times.items()}])


if __name__ == "__main__":
    parts = {part.__name__: part for part in (rat, teaching, steadiness, mouse, simulated, cost)}
    for name in sys.argv[1:] or parts:
        parts[name]()
