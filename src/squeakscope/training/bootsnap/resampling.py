"""The four treatments of unequal types that Abbasi et al. 2022 compare."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from squeakscope.classification.bootsnap.images import FRAMES, Image
from squeakscope.core.arrays import Floats, Ints
from squeakscope.core.errors import SettingsError, import_extra
from squeakscope.dsp.sigmoid_bank import FILTERS
from squeakscope.training.bootsnap.settings import Resampling

MAX_SMOTE_IMAGES = 60_000
"""Each takes 100 kB, and is compared with every other."""

_LARGEST_RATIO = 4
_NEIGHBOURS = 3


@dataclass(frozen=True)
class Sample:
    """What one network trains on."""

    images: Sequence[Image]
    targets: Ints
    class_weights: Floats


def resample(
    images: Sequence[Image],
    targets: Ints,
    type_count: int,
    how: Resampling,
    quota: int | None,
    rng: Generator,
) -> Sample:
    """The loss weighs each type by N / (types × its count) afterwards, except after SMOTEENN."""
    if how == "smoteenn":
        return Sample(*_smoteenn(images, targets, rng), np.ones(type_count))
    members = [np.flatnonzero(targets == target) for target in np.unique(targets)]
    sizes = np.array([len(rows) for rows in members])
    if how == "bootstrap":
        quota = quota or int(np.median(sizes))
        sizes = np.clip(sizes, quota, _LARGEST_RATIO * quota)
    elif how == "under-sampling":
        sizes = np.minimum(sizes, quota or np.quantile(sizes, 0.25, method="lower"))
    rows = np.concatenate([_draw(rows, size, rng) for rows, size in zip(members, sizes, strict=True)])
    counts = np.bincount(targets[rows], minlength=type_count)
    return Sample(
        [images[row] for row in rows], targets[rows], len(rows) / len(members) / np.maximum(counts, 1)
    )


def _draw(rows: Ints, size: int, rng: Generator) -> Ints:
    """Without replacement as far as the rows go, so that a rare type loses no example."""
    return np.concatenate([rng.permutation(rows)[:size], rng.choice(rows, max(size - len(rows), 0))])


def _smoteenn(images: Sequence[Image], targets: Ints, rng: Generator) -> tuple[list[Image], Ints]:
    """Blends of neighbours fill every type up to the largest; images among another type's are then dropped."""
    present, sizes = np.unique(targets, return_counts=True)
    if (total := len(sizes) * sizes.max()) > MAX_SMOTE_IMAGES or sizes.min() <= _NEIGHBOURS:
        raise SettingsError(
            f"SMOTEENN needs {_NEIGHBOURS + 1} examples of each type in every fold, and makes {MAX_SMOTE_IMAGES} "
            f"images at most; a fold has {sizes.min()} of one type, and would make {total}. "
            "Use resampling=bootstrap."
        )
    imblearn = import_extra("imblearn", "train")
    padded = np.zeros((len(images), FRAMES, FILTERS), np.float32)
    for canvas, image in zip(padded, images, strict=True):
        canvas[(FRAMES - len(image)) // 2 :][: len(image)] = image
    sampler = imblearn.combine.SMOTEENN(
        smote=imblearn.over_sampling.SMOTE(k_neighbors=_NEIGHBOURS, random_state=int(rng.integers(2**31))),
        enn=imblearn.under_sampling.EditedNearestNeighbours(sampling_strategy="all", n_neighbors=_NEIGHBOURS),
    )
    blends, blend_targets = sampler.fit_resample(padded.reshape(len(images), -1), targets)
    # The cleaning can remove a whole type, most often the largest, which has no blends to be near.
    lost = np.flatnonzero(np.isin(targets, np.setdiff1d(present, blend_targets)))
    kept = [_unpadded(blend) for blend in blends] + [images[row] for row in lost.tolist()]
    return kept, np.concatenate([blend_targets, targets[lost]])


def _unpadded(blend: Floats) -> Image:
    image = blend.reshape(FRAMES, FILTERS).round().astype(np.uint8)
    sounding = image.max(axis=1) > 0
    blank = int((sounding | sounding[::-1]).argmax())
    return image[blank : FRAMES - blank]
