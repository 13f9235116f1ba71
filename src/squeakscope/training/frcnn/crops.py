"""Training pictures for the Faster R-CNN: small crops around calls and noises, with sliding-box augmentation."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from squeakscope.core.arrays import Bools, Floats, Ints
from squeakscope.detection.frcnn import TYPES
from squeakscope.detection.frcnn.geometry import BOX_MARGIN, box_centres, box_sizes
from squeakscope.dsp.levels import ROWS, LevelImage, block_levels
from squeakscope.training.excerpts import BOX_EDGES, Excerpt

NO_TYPE = -1

_ON_CALL, _ON_NOISE = 0.72, 0.16
# A box that keeps less of its height or length than these is neither a call nor background in its crop.
_MIN_HEIGHT_SHARE, _MIN_COLUMNS = 0.85, 5
_TYPED_SHARE = 0.75
_LONG_TYPE = TYPES.index("22khz")
_SLIDE_MARGIN_COLUMNS = 12


@dataclass(frozen=True)
class Picture:
    """An excerpt in pixels."""

    image: LevelImage
    calls: Floats
    types: Ints
    """Each call's place in `TYPES`, or `NO_TYPE`."""
    contours: Sequence[Floats]
    """Points × (column, row), for each call."""
    noises: Floats

    @classmethod
    def of(cls, excerpt: Excerpt) -> Self:
        image = block_levels(excerpt.block)
        calls, noises = (
            image.to_pixels(*table[BOX_EDGES].to_numpy(np.float64).T)
            for table in (excerpt.calls, excerpt.noises)
        )
        types = [TYPES.index(label) if label in TYPES else NO_TYPE for label in excerpt.calls["label"]]
        limits = np.tile(image.pixels.shape[::-1], 2)
        contours = [
            (np.column_stack([contour.time_s, contour.frequency_hz]) - image.origin) / image.step
            for contour in excerpt.contours
        ]
        return cls(image, calls + BOX_MARGIN, np.array(types, np.int64), contours, np.clip(noises, 0, limits))


@dataclass(frozen=True)
class Crop:
    pixels: Floats
    bottom_row: int
    boxes: Floats
    types: Ints
    doubtful: Bools
    """Boxes that the crop's edge has cut too much to learn from."""


def draw_crop(
    pictures: Sequence[Picture], height: int, width: int, slide_chance: float, rng: np.random.Generator
) -> Crop:
    """A crop that most often holds a call, and otherwise a marked noise or whatever is there."""
    aim = rng.random()
    targets = [picture.calls if aim < _ON_CALL else picture.noises for picture in pictures]
    counts = np.array([len(boxes) for boxes in targets]) * (aim < _ON_CALL + _ON_NOISE)
    # The square root keeps a crowded picture from crowding out the other pictures' conditions.
    chances = np.sqrt(counts) if counts.any() else np.ones(len(pictures))
    index = rng.choice(len(pictures), p=chances / chances.sum())
    picture, size = pictures[index], np.array([width, height])
    room = np.maximum(np.array([picture.image.pixels.shape[1], ROWS]) - size, 0)
    if counts.any():
        box = targets[index][rng.integers(counts[index])]
        if aim >= _ON_CALL:
            box = _loud_spot(picture.image, box, rng)
        # Every window has calls cut at its ends in time, but none cut in frequency.
        slack = np.abs(size - box_sizes(box)) / 2 + np.array([width / 8, -4])
        corner = box_centres(box) - size / 2 + slack * rng.uniform(-1, 1, 2)
    else:
        corner = rng.uniform(-0.1, 1.1, 2) * room
    left, bottom = np.clip(np.round(corner), 0, room).astype(int)
    return _cut(picture, int(left), int(bottom), width, height, slide_chance, rng)


def _loud_spot(image: LevelImage, box: Floats, rng: np.random.Generator) -> Floats:
    """One pixel of a noise's box, which is often far larger than the sound."""
    left, bottom, right, top = box.astype(int)
    levels = image.crop(left, bottom, right - left + 1, top - bottom + 1)
    # The noise added to the levels makes the maximum a draw in proportion to power squared.
    row, column = np.unravel_index(np.argmax(levels + rng.gumbel(0, 0.5, levels.shape)), levels.shape)
    return np.array([left + column, bottom + row] * 2, np.float64)


def _cut(
    picture: Picture, left: int, bottom: int, width: int, height: int, chance: float, rng: np.random.Generator
) -> Crop:
    whole = picture.calls - np.array([left, bottom, left, bottom])
    for box, contour in zip(whole, picture.contours, strict=True):
        # A call that is cut in time keeps only the frequencies of the part that shows.
        rows = contour[(contour[:, 0] >= left) & (contour[:, 0] <= left + width), 1]
        if 0 < len(rows) < len(contour):
            narrowed = box[1::2] + np.array(
                [rows.min() - contour[:, 1].min(), rows.max() - contour[:, 1].max()]
            )
            box[1::2] = narrowed if narrowed[1] - narrowed[0] >= 2 else box[1::2]
    pixels = picture.image.crop(left, bottom, width, height)
    slide_boxes(pixels, whole, chance, rng)
    boxes = np.clip(whole, 0, [width, height, width, height])
    visible = (box_sizes(boxes) >= 1).all(axis=1)
    boxes, sizes = boxes[visible], box_sizes(boxes[visible])
    shares = sizes / box_sizes(whole[visible])
    doubtful = (shares[:, 1] < _MIN_HEIGHT_SHARE) | ((shares[:, 0] < 0.9) & (sizes[:, 0] < _MIN_COLUMNS))
    types = picture.types[visible]
    types[(shares[:, 0] < _TYPED_SHARE) & (types != _LONG_TYPE)] = NO_TYPE
    return Crop(pixels, bottom, boxes, types, doubtful)


def slide_boxes(pixels: Floats, boxes: Floats, chance: float, rng: np.random.Generator) -> None:
    """MoUSE's augmentation, in place: move some boxes in time, never onto another.

    The free columns around a box turn with it like a ring, so its harmonics and its echo go along.
    """
    for row in np.flatnonzero(rng.random(len(boxes)) < chance):
        left, right = boxes[row, 0], boxes[row, 2]
        others = np.delete(boxes, row, axis=0)
        before = others[:, 0] < left
        first = int(np.ceil(others[before, 2].max(initial=0)))
        stop = int(others[~before, 0].min(initial=pixels.shape[1]))
        back, forth = int(left - first) - _SLIDE_MARGIN_COLUMNS, int(stop - right) - _SLIDE_MARGIN_COLUMNS
        if min(back, forth) >= 0:
            shift = int(rng.integers(-back, forth + 1))
            pixels[:, first:stop] = np.roll(pixels[:, first:stop], shift, axis=1)
            boxes[row, ::2] += shift
