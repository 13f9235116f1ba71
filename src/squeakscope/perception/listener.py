"""What the feature model and the spectrum baseline have in common: each says how much a sound is like each type."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from squeakscope.core.arrays import Bools, Floats, Ints
from squeakscope.io.models import Model
from squeakscope.perception.cochleagram import FrontEnd


@dataclass(frozen=True)
class Response:
    strength: Floats
    """Types × instantiations."""
    detected: Bools = field(default_factory=lambda: np.zeros(0, bool))
    """For each feature, if the listener has any."""
    frame: Ints = field(default_factory=lambda: np.zeros(0, int))
    """Where each feature matched best."""


@dataclass(frozen=True, eq=False)
class Listener(ABC):
    front_end: FrontEnd
    types: tuple[str, ...]

    @abstractmethod
    def respond(self, cochleagram: Floats) -> Response: ...

    @abstractmethod
    def only(self, *types: str) -> Self:
        """The same listener for some of its types, in the order given."""

    @abstractmethod
    def arrays(self) -> dict[str, Any]:
        """What a model file must hold, beside the front end and the types."""

    @classmethod
    @abstractmethod
    def from_arrays(cls, front_end: FrontEnd, types: tuple[str, ...], arrays: dict[str, Any]) -> Self:
        """The reverse of `arrays`. Raises ValueError or KeyError if they do not fit together."""

    def to_model(self, method: str, about: dict[str, Any]) -> Model:
        described = {"front_end": self.front_end.model_dump(), "labels": list(self.types)}
        return Model("classifier", method, described | about, arrays=self.arrays())
