"""The image that DeepSqueak shows its networks."""

from functools import lru_cache

import numpy as np
from scipy.sparse import csr_array

from squeakscope.core.arrays import Floats, Ints

_STRETCH = (0.5, 0.9)
_TILE_PIXELS, _GREY_LEVELS, _CLIP_LIMIT, _RAYLEIGH_ALPHA = 50, 256, 0.005, 0.4


def prepare_image(log_power: Floats, equalised: bool) -> Floats:
    """From log power as frequency × time, in any base and at any gain, to grey levels from 0 to 1."""
    image = _rescale(log_power)
    if equalised:
        return _rescale(equalise(image))
    _flatten_steady_lines(image)
    return _rescale(np.clip(image, *_STRETCH, out=image))


def resize(image: Floats, size: tuple[int, int]) -> Floats:
    """Bicubic resizing to (height, width), smoothing where it shrinks, as MATLAB's `imresize` does."""
    rows, columns = (_cubic_weights(old, new) for old, new in zip(image.shape, size, strict=True))
    return (columns @ (rows @ image).T).T


def equalise(image: Floats) -> Floats:
    """Contrast-limited adaptive histogram equalisation towards a Rayleigh distribution."""
    levels = np.round(image * (_GREY_LEVELS - 1)).astype(np.intp)
    tiles = [max(round(length / _TILE_PIXELS), 2) for length in image.shape]
    row_places, column_places = (
        (np.arange(length, dtype=np.float32) + 0.5) * count / length
        for length, count in zip(image.shape, tiles, strict=True)
    )
    tile = row_places.astype(np.intp)[:, None] * tiles[1] + column_places.astype(np.intp)
    counts = np.bincount((tile * _GREY_LEVELS + levels).ravel(), minlength=np.prod(tiles) * _GREY_LEVELS)
    mappings = _rayleigh_mappings(counts.reshape(-1, _GREY_LEVELS)).astype(np.float32).ravel()
    result = np.zeros_like(image)
    for row_tile, row_weight in _neighbours(row_places, tiles[0]):
        for column_tile, column_weight in _neighbours(column_places, tiles[1]):
            starts = (row_tile[:, None] * tiles[1] + column_tile) * _GREY_LEVELS
            result += mappings[starts + levels] * row_weight[:, None] * column_weight
    return result


def _neighbours(places: Floats, count: int) -> list[tuple[Ints, Floats]]:
    """The tiles whose centres lie on either side of each pixel, with their weights."""
    between = np.clip(places - 0.5, 0, count - 1)
    before = np.minimum(between.astype(np.intp), count - 2)
    share = (between - before).astype(np.float32)
    return [(before, 1 - share), (before + 1, share)]


def _rayleigh_mappings(counts: Ints) -> Floats:
    pixels = np.maximum(counts.sum(axis=1, keepdims=True), 1)
    even = np.ceil(pixels / _GREY_LEVELS)
    limit = even + np.round(_CLIP_LIMIT * (pixels - even))
    clipped = np.minimum(counts, limit)
    for _ in range(3):
        spare = np.maximum((clipped < limit).sum(axis=1, keepdims=True), 1)
        clipped = np.minimum(clipped + (pixels - clipped.sum(axis=1, keepdims=True)) / spare, limit)
    spread = 2 * _RAYLEIGH_ALPHA**2
    shares = clipped.cumsum(axis=1) / clipped.sum(axis=1, keepdims=True)
    return np.sqrt(-spread * np.log1p(np.expm1(-1 / spread) * shares))


def _flatten_steady_lines(image: Floats) -> None:
    """Lower the rows that are both high at their quietest and unusually even."""
    quiet = np.sort(image, axis=1)[:, round(0.05 * (image.shape[1] - 1))]
    spread = image.std(axis=1)
    steady = (quiet > np.percentile(quiet, 90)) & (spread < np.percentile(spread, 10))
    if steady.any():
        rank = round(0.05 * (image.size - 1))
        image[steady] += np.partition(image, rank, axis=None)[rank] - quiet[steady, None]


def _rescale(image: Floats) -> Floats:
    least = image.min()
    return (image - least) / (image.max() - least or 1)


@lru_cache(maxsize=16)
def _cubic_weights(old: int, new: int) -> csr_array:
    centres = (np.arange(new) + 0.5) * old / new - 0.5
    distance = np.abs(np.arange(old) - centres[:, None]) * min(new / old, 1)
    near, far = np.polyval([1.5, -2.5, 0, 1], distance), np.polyval([-0.5, 2.5, -4, 2], distance)
    weights = np.select([distance <= 1, distance < 2], [near, far])
    return csr_array((weights / weights.sum(axis=1, keepdims=True)).astype(np.float32))
