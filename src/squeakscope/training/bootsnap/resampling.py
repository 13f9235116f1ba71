"""The four treatments of unequal types that Abbasi et al. 2022 compare."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from sklearn.neighbors import NearestNeighbors

from squeakscope.classification.bootsnap.images import FRAMES, Image
from squeakscope.core.arrays import Floats, Ints
from squeakscope.core.errors import SettingsError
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
    padded = np.zeros((len(images), FRAMES, FILTERS), np.float32)
    for canvas, image in zip(padded, images, strict=True):
        canvas[(FRAMES - len(image)) // 2 :][: len(image)] = image
    originals = padded.reshape(len(images), -1)
    wanted = zip(present, sizes.max() - sizes, strict=True)
    blends = np.vstack(
        [originals, *(_blended(originals[targets == kind], more, rng) for kind, more in wanted)]
    )
    blend_targets = np.concatenate([targets, present.repeat(sizes.max() - sizes)])
    is_among_own = (blend_targets[_neighbours(blends)] == blend_targets[:, None]).all(axis=1)
    blends, blend_targets = blends[is_among_own], blend_targets[is_among_own]
    # The cleaning can remove a whole type, most often the largest, which has no blends to be near.
    lost = np.flatnonzero(np.isin(targets, np.setdiff1d(present, blend_targets)))
    kept = [_unpadded(blend) for blend in blends] + [images[row] for row in lost.tolist()]
    return kept, np.concatenate([blend_targets, targets[lost]])


def _blended(examples: Floats, count: int, rng: Generator) -> Floats:
    """SMOTE (Chawla et al. 2002): each lies at random between an example and one of its neighbours."""
    rows, shares = rng.integers(len(examples), size=count), rng.random((count, 1), np.float32)
    others = _neighbours(examples)[rows, rng.integers(_NEIGHBOURS, size=count)]
    return examples[rows] + shares * (examples[others] - examples[rows])


def _neighbours(examples: Floats) -> Ints:
    """The nearest to each, other than itself."""
    return NearestNeighbors(n_neighbors=_NEIGHBOURS).fit(examples).kneighbors(return_distance=False)


def _unpadded(blend: Floats) -> Image:
    image = blend.reshape(FRAMES, FILTERS).round().astype(np.uint8)
    sounding = image.max(axis=1) > 0
    blank = int((sounding | sounding[::-1]).argmax())
    return image[blank : FRAMES - blank]
