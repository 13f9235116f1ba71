"""The feature-detection layer: for each type of call, several sets of most informative features."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import softmax

from squeakscope.core.arrays import Floats
from squeakscope.perception.cochleagram import CHANNELS, FRAME_RATE, FrontEnd
from squeakscope.perception.listener import Listener, Response
from squeakscope.perception.matching import Template, TemplateBank

MAX_FEATURE_S = 2.0
_NUMBERS = ("instantiation", "threshold", "weight", "merit")


@dataclass(frozen=True, eq=False)
class FeatureModel(Listener):
    """Its strength for a type is the weight of the features detected, as a share of their set's weight."""

    features: pd.DataFrame
    """A row a feature: `label`, `instantiation` (from 1), `threshold`, `weight` and `merit`."""
    templates: list[Template]
    votes: Floats
    """A row a type: the weight of each type's strength in its log odds, and then an offset."""

    def respond(self, cochleagram: Floats) -> Response:
        correlation, frame = self._bank.match(cochleagram)
        detected = correlation >= self._thresholds
        return Response(self._shares @ detected, detected, frame)

    def probabilities(self, strengths: Floats, min_strength: float = 0) -> Floats:
        """Each type's probability from mean strengths, both calls × types; NaN where all strengths are weak.

        Raw strengths would favour uniform types, whose calls share most of their features, over varied ones.
        """
        probabilities = softmax(strengths @ self.votes[:, :-1].T + self.votes[:, -1], axis=1)
        return np.where(strengths.max(axis=1, keepdims=True) > min_strength, probabilities, np.nan)

    def only(self, *types: str) -> Self:
        rows = np.flatnonzero(self.features["label"].isin(types))
        features = self.features.iloc[rows].reset_index(drop=True)
        kept = [self.types.index(name) for name in types]
        votes, templates = self.votes[np.ix_(kept, [*kept, -1])], [self.templates[row] for row in rows]
        return replace(self, types=types, features=features, templates=templates, votes=votes)

    def describe(self) -> pd.DataFrame:
        """`features` with each one's `duration_s`, `low_hz`, `high_hz`, `centre_hz` and `bandwidth_octaves`."""
        first, channels, frames = self._layout().T
        low_hz, high_hz = self.front_end.centres_hz[[first, first + channels - 1]]
        return self.features.assign(
            duration_s=frames / FRAME_RATE,
            low_hz=low_hz,
            high_hz=high_hz,
            centre_hz=np.sqrt(low_hz * high_hz),
            bandwidth_octaves=np.log2(high_hz / low_hz),
        )

    def arrays(self) -> dict[str, Any]:
        return {name: self.features[name].to_numpy() for name in _NUMBERS} | {
            "type": self._type_numbers(),
            "layout": self._layout(),
            "votes": self.votes,
            "values": np.concatenate([template.values.ravel() for template in self.templates]),
        }

    @classmethod
    def from_arrays(cls, front_end: FrontEnd, types: tuple[str, ...], arrays: dict[str, Any]) -> Self:
        first, channels, frames = arrays["layout"].T
        fits = (first >= 0) & (channels > 0) & (first + channels <= CHANNELS)
        if not (fits & (frames > 0) & (frames <= MAX_FEATURE_S * FRAME_RATE)).all():
            raise ValueError("a feature lies outside the cochleagram")
        pieces = np.split(arrays["values"].astype(np.float32), np.cumsum(channels * frames)[:-1])
        templates = [
            Template(piece.reshape(rows, length), int(lowest))
            for piece, (lowest, rows, length) in zip(pieces, arrays["layout"], strict=True)
        ]
        labels = np.array(types, object)[arrays["type"]]
        features = pd.DataFrame({"label": labels} | {name: arrays[name] for name in _NUMBERS})
        sets = len(features.groupby(["label", "instantiation"]))
        complete = sets == len(types) * features["instantiation"].max() and len(features) == len(templates)
        if not complete or not (features[["instantiation", "weight"]] > 0).all(axis=None):
            raise ValueError("a set of features is incomplete")
        return cls(front_end, types, features, templates, arrays["votes"].reshape(len(types), len(types) + 1))

    def _layout(self) -> Any:
        return np.array([(template.first_channel, *template.values.shape) for template in self.templates])

    def _type_numbers(self) -> Any:
        return pd.Index(self.types).get_indexer(self.features["label"])

    @cached_property
    def _bank(self) -> TemplateBank:
        return TemplateBank(self.templates)

    @cached_property
    def _thresholds(self) -> Floats:
        return self.features["threshold"].to_numpy()

    @cached_property
    def _shares(self) -> Floats:
        """Types × instantiations × features."""
        instantiation = self.features["instantiation"].to_numpy() - 1
        weights = np.zeros((len(self.types), instantiation.max() + 1, len(instantiation)))
        weights[self._type_numbers(), instantiation, np.arange(len(instantiation))] = self.features["weight"]
        return weights / weights.sum(axis=2, keepdims=True)


def draw_candidates(
    cochleagrams: Sequence[Floats], count: int, max_frames: int, rng: np.random.Generator
) -> Iterator[Template]:
    """Blocks of any height and of up to `max_frames`, from anywhere in calls drawn at random."""
    for _ in range(count):
        source = cochleagrams[int(rng.integers(len(cochleagrams)))]
        longest = min(max_frames, source.shape[1])
        channels, frames = rng.integers([2, min(2, longest)], [CHANNELS, longest], endpoint=True)
        low, start = rng.integers([CHANNELS - channels, source.shape[1] - frames], endpoint=True)
        yield Template(source[low : low + channels, start : start + frames], int(low))
