"""Call types from the published definitions, applied to the shape of the contour."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from pydantic import Field

from squeakscope.classification import CallBatch, Classifier, Labels
from squeakscope.classification.definitions import Limits, type_chances
from squeakscope.classification.low_calls import with_low_types
from squeakscope.classification.shape import MEASURED, Shapes
from squeakscope.classification.shape.line import traced_shapes
from squeakscope.classification.shape.network import learnt_shapes
from squeakscope.core.arrays import Columns, Floats
from squeakscope.core.contour import Contour
from squeakscope.core.schemes import UNSURE, Scheme
from squeakscope.core.settings import Settings
from squeakscope.measurement.shape import JUMP_HZ, SWING_HZ

_SHORT_TYPES = ("us", "s", "sh", "short")
# A call that is surely a trill is not unsure for doubt about which trill; so their chances are added first.
_KIN = (("tr", "trc"), ("trill", "flat_trill", "trill_with_jumps"), ("s", "us"))
# No short call needs a longer box than this, even with another tool's margins.
_LONGEST_SHORT_BOX_S = 0.035


class RulesSettings(Settings):
    scheme: Scheme | None = Field(None, description="Whose definitions to use; by default the species' own.")
    swing_hz: float = Field(SWING_HZ, gt=0, description="A rise or fall must exceed this to count.")
    jump_hz: float = Field(JUMP_HZ, gt=0, description="The least step in frequency that is a jump.")
    trill_hz: float = Field(1000.0, gt=0, description="The least depth of a trill in the rat scheme.")
    harmonic_fraction: float = Field(
        0.15,
        gt=0,
        le=1,
        description="In schemes with a harmonic type, it must show along this share of the call.",
    )
    harsh_fraction: float = Field(
        0.3, gt=0, le=1, description="A mouse call is harsh from this share of it up."
    )
    min_lead: float = Field(
        0.1,
        ge=0,
        le=1,
        description="A call is unsure unless its type is this much more probable than any other.",
    )
    min_snr_db: float = Field(9.0, description="A call that is fainter than this is unsure.")
    network: bool = Field(
        True,
        description="Let a network allow for errors of tracing, rather than take the contour at its word.",
    )

    @property
    def limits(self) -> Limits:
        return Limits(*(getattr(self, name) for name in Limits._fields))


def type_by_rules(batch: CallBatch, settings: RulesSettings) -> Labels:
    return type_contours(batch.columns, batch.contours, settings.scheme or batch.species, settings)


def type_contours(
    columns: Columns, contours: Sequence[Contour], scheme: str, settings: RulesSettings
) -> Labels:
    """Each call's most probable type, with its probability. A call that cannot be judged is `unsure`, with 0."""
    labels, scores = np.full(len(contours), UNSURE, object), np.zeros(len(contours))
    traced = np.array([len(contour) > 0 for contour in contours], bool)
    rows = np.flatnonzero(traced & (columns["band"] != "low") & ~(columns["snr_db"] < settings.min_snr_db))
    if len(rows):
        chosen = [contours[row] for row in rows.tolist()]
        noise_db = (columns["level_db"] - columns["snr_db"])[rows]
        shapes = learnt_shapes(chosen, noise_db) if settings.network else traced_shapes(chosen)
        unknown = np.zeros(len(contours))
        shapes |= Shapes.around({name: columns.get(name, unknown)[rows] for name in MEASURED})
        types, chances = type_chances(shapes, scheme, settings.limits)
        with_kin = chances @ _kinship(tuple(types))
        best = (with_kin + chances / 1000).argmax(axis=1)
        # A short contour in a long box is a sliver of a call whose shape was not heard.
        is_short = np.array([name in _SHORT_TYPES for name in types])[best]
        is_sliver = is_short & (columns["duration_s"][rows] > _LONGEST_SHORT_BOX_S)
        scores[rows] = np.where(is_sliver, 0, chances[np.arange(len(rows)), best])
        rival = (with_kin * (1 - _kinship(tuple(types))[best])).max(axis=1)
        is_sure = ~is_sliver & (with_kin.max(axis=1) - rival >= settings.min_lead)
        labels[rows] = np.where(is_sure, np.array(types, object)[best], UNSURE)
    return with_low_types(Labels(labels.tolist(), scores, scheme), columns, traced)


@cache
def _kinship(types: tuple[str, ...]) -> Floats:
    kinds = np.array([next((kin[0] for kin in _KIN if name in kin), name) for name in types])
    return (kinds[:, None] == kinds).astype(np.float64)


METHOD = Classifier(
    run=type_by_rules,
    settings=RulesSettings,
    summary="Calls were typed by applying published definitions to the shapes of their contours.",
)
