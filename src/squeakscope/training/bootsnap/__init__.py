"""Training of BootSnap (Abbasi et al. 2022) on a table of labelled calls, or on simulated ones."""

from typing import Any

import numpy as np

from squeakscope.classification.bootsnap import BootsnapSettings, read_ensemble
from squeakscope.classification.bootsnap.ensemble import combine_snapshots, sharpened, snapshot_chances
from squeakscope.classification.bootsnap.images import IMAGE_VERSION
from squeakscope.core.arrays import Floats, Ints
from squeakscope.core.errors import import_extra
from squeakscope.dsp.network import onnx_session
from squeakscope.evaluation.classification import score_labels
from squeakscope.io.models import Model, read_model
from squeakscope.training import Trainer, TrainingJob
from squeakscope.training.bootsnap.boosting import export_trees, fit_trees
from squeakscope.training.bootsnap.fitting import Run, fit_snapshots
from squeakscope.training.bootsnap.material import Material, simulated_material, table_material
from squeakscope.training.bootsnap.network import export_snapshot
from squeakscope.training.bootsnap.resampling import resample
from squeakscope.training.bootsnap.settings import PAPER, SNAPSHOTS_USED, BootsnapTraining
from squeakscope.training.torch_tools import Arrays, Checkpoint

_SHARPNESSES = np.geomspace(0.2, 4, 60)
_BOOSTING_PARTS = 4


def train_bootsnap(job: TrainingJob, settings: BootsnapTraining) -> Model:
    if settings.ensemble.startswith("xgb"):
        import_extra("xgboost", "train")
    gather = simulated_material if job.calls is None else table_material
    if settings.start_from is None:
        return fit_bootsnap(gather(job, settings), job, settings, {})
    known, parent = read_ensemble(settings.start_from), read_model(settings.start_from, "classifier")
    material = gather(job, settings, known.view)
    same_types = known.types == material.types
    start = {
        name: array for name, array in parent.arrays.items() if same_types or not name.startswith("output")
    }
    model = fit_bootsnap(material, job, settings, start)
    model.about["training"]["parent"] = parent.about.get("training")
    return model


def fit_bootsnap(material: Material, job: TrainingJob, settings: BootsnapTraining, start: Arrays) -> Model:
    """Train every fold. The calls that each was not trained on calibrate the scores and measure the model."""
    networks: dict[str, bytes] = {}
    folds, held_out = [], []
    for fold, (_, test) in enumerate(material.folds):
        replicates = fit_fold(material, fold, job, settings, start)
        names = [
            [
                f"fold{fold + 1}-replicate{replicate + 1}-snapshot{cycle + 1}"
                for replicate in range(len(replicates))
            ]
            for cycle in range(settings.cycles - SNAPSHOTS_USED[settings.ensemble], settings.cycles)
        ]
        for cycle, row in enumerate(names, -len(names)):
            networks |= {
                name: export_snapshot(kept[cycle]) for name, kept in zip(row, replicates, strict=True)
            }
        sessions = [[onnx_session(networks[name]) for name in row] for row in names]
        chances = snapshot_chances(sessions, [material.images[row] for row in test])
        trees = f"fold{fold + 1}-trees" if settings.ensemble.startswith("xgb") else None
        if trees:
            networks[trees] = export_trees(fit_trees(chances, material.targets[test]))
        held_out.append(_cross_boosted(chances, material.targets[test]) if trees else chances.mean(axis=1))
        folds.append({"networks": names, "trees": trees})
    tested = material.targets[np.concatenate([test for _, test in material.folds])]
    about = _describe(material, np.concatenate(held_out), tested)
    about["folds"] = folds
    about["training"] |= {"settings": settings.model_dump(mode="json"), "seed": job.seed}
    return Model("classifier", "bootsnap", about, networks, replicates[0][-1])


def fit_fold(
    material: Material, fold: int, job: TrainingJob, settings: BootsnapTraining, start: Arrays
) -> list[list[Arrays]]:
    """Replicates × snapshots of weights, each replicate from its own resampling of the fold's calls."""
    rows, total = material.folds[fold][0], len(material.folds) * settings.replicates
    images, targets = [material.images[row] for row in rows], material.targets[rows]
    fingerprint = Checkpoint.of(job, settings).fingerprint

    def fit(replicate: int) -> list[Arrays]:
        number = fold * settings.replicates + replicate
        rng = np.random.default_rng([job.seed, number])
        sample = resample(images, targets, len(material.types), settings.resampling, settings.quota, rng)
        run = Run(
            (job.seed, number),
            lambda part: Checkpoint(
                job.checkpoints and job.checkpoints / f"{number}-{part}.npz", fingerprint
            ),
            lambda share: job.progress(f"Training network {number + 1} of {total}", number + share, total),
            start,
        )
        return fit_snapshots(sample, settings, run)

    return [fit(replicate) for replicate in range(settings.replicates)]


def fit_sharpness(chances: Floats, targets: Ints) -> float:
    """The power that makes the probabilities most likely.

    One call in the set is assumed wrong, after Platt, so that a few calls without an error cannot claim certainty.
    """
    count, type_count = chances.shape
    wanted = (np.eye(type_count)[targets] * count + 1 / type_count) / (count + 1)
    return float(max(_SHARPNESSES, key=lambda power: (wanted * np.log(sharpened(chances, power))).sum()))


def _cross_boosted(chances: Floats, targets: Ints) -> Floats:
    """The trees learn from the held-out calls, so each of those is scored by trees that did not see it."""
    combined = chances.mean(axis=1)
    parts = np.argsort(np.argsort(targets, kind="stable")) % _BOOSTING_PARTS
    for part in np.unique(parts) if len(parts) > 1 else ():
        trees = onnx_session(export_trees(fit_trees(chances[parts != part], targets[parts != part])))
        combined[parts == part] = combine_snapshots(chances[parts == part], trees)
    return combined


def _describe(material: Material, chances: Floats, targets: Ints) -> dict[str, Any]:
    types, sharpness = np.array(material.types, object), fit_sharpness(chances, targets)
    score = score_labels(types[targets], types[chances.argmax(axis=1)])
    unsure = np.mean(sharpened(chances, sharpness).max(axis=1) < BootsnapSettings().min_score)
    by_type = score.per_class["f1"]
    summary = (
        f"Learnt {len(types)} types from {material.source['data']}. Macro F1 {score.macro_f1:.2f} on {len(targets)} "
        f"calls held out {material.split}; weakest type {by_type.idxmin()!r}, {by_type.min():.2f}; {unsure:.0%} unsure."
    )
    training = material.source | {
        "examples": dict(zip(types, np.bincount(material.targets).tolist(), strict=True)),
        "macro_f1": score.macro_f1,
        "f1": by_type.to_dict(),
        "split": material.split,
    }
    return {
        "labels": list(types),
        "scheme": material.scheme,
        "images": IMAGE_VERSION,
        "view": material.view.model_dump(),
        "sharpness": sharpness,
        "summary": summary,
        "training": training,
    }


METHOD = Trainer(
    run=train_bootsnap,
    settings=BootsnapTraining,
    summary="BootSnap (Abbasi et al. 2022): convolutional networks on gammatone images, with folds that vote.",
    presets={"paper": PAPER},
)
