"""Classifiers, which give calls a type, and filters, which mark false detections as noise."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from squeakscope.core.arrays import Bools, Columns, Floats
from squeakscope.core.contour import Contour
from squeakscope.core.methods import Method, MethodTable
from squeakscope.core.schemes import Species
from squeakscope.dsp.block import Block


@dataclass(frozen=True)
class CallBatch:
    """One or more measured calls, all inside one block."""

    block: Block
    columns: Columns
    """The box, `score`, `band`, the measurements and `flags`, named as in the calls table."""
    contours: Sequence[Contour]
    species: Species = "mouse"

    def __len__(self) -> int:
        return len(self.contours)


@dataclass(frozen=True)
class Labels:
    """A type for each call of a batch. The runner marks calls labelled `FP` as noise."""

    label: Sequence[str]
    score: Floats
    """Confidence from 0 to 1, or NaN where the method has none."""
    scheme: str


# A classifier that is trained has a setting `model`, the path of its file.
Classifier = Method[Callable[[CallBatch, Any], Labels]]
# A filter returns True for each call that is noise.
Filter = Method[Callable[[CallBatch, Any], Bools]]

CLASSIFIERS: MethodTable[Classifier] = MethodTable(
    "classifier",
    {
        name: f"{__name__}.{name.replace('-', '_')}"
        for name in ("rules", "frequency", "bootsnap", "contour", "mif", "spectrum-svm")
    },
)
FILTERS: MethodTable[Filter] = MethodTable(
    "filter", {name: f"{__name__}.{name}_filter" for name in ("frequency", "network")}
)
