"""The paper's baseline: a linear support vector machine for each type, on the long-term spectrum."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from squeakscope.core.arrays import Floats
from squeakscope.perception.cochleagram import CHANNELS, FrontEnd
from squeakscope.perception.listener import Listener, Response


def long_term_spectrum(cochleagram: Floats) -> Floats:
    """Each channel's variance over time."""
    return cochleagram.var(axis=1, dtype=np.float64)


@dataclass(frozen=True, eq=False)
class SpectrumModel(Listener):
    """Its strength for a type is that machine's margin. It has one instantiation."""

    weights: Floats
    """Types × channels, on the spectrum before standardising."""
    offsets: Floats

    def respond(self, cochleagram: Floats) -> Response:
        return Response((self.weights @ long_term_spectrum(cochleagram) + self.offsets)[:, None])

    def only(self, *types: str) -> Self:
        rows = [self.types.index(name) for name in types]
        return replace(self, types=types, weights=self.weights[rows], offsets=self.offsets[rows])

    def arrays(self) -> dict[str, Any]:
        return {"weights": self.weights, "offsets": self.offsets}

    @classmethod
    def from_arrays(cls, front_end: FrontEnd, types: tuple[str, ...], arrays: dict[str, Any]) -> Self:
        weights = arrays["weights"].reshape(len(types), CHANNELS)
        return cls(front_end, types, weights, arrays["offsets"].reshape(len(types)))
