"""Call types from the published definitions, applied to the contour."""

import numpy as np
from pydantic import Field

from squeakscope.classification import CallBatch, Classifier, Labels
from squeakscope.classification.outline import mouse_outline, rat_outline
from squeakscope.core.contour import Contour
from squeakscope.core.schemes import UNSURE
from squeakscope.core.settings import Settings
from squeakscope.measurement.shape import JUMP_HZ, SWING_HZ

_ULTRASHORT_S, _SHORT_S, _RAT_SHORT_S = 0.005, 0.010, 0.012
_TRILL_SPIKES = 3
_OTHER_ELEMENT_S = 0.006
# Below this, a contour may miss the ends of its call, so the box tells the length better.
_CLEAR_DB = 12.0


class RulesSettings(Settings):
    swing_hz: float = Field(SWING_HZ, gt=0, description="A rise or fall must exceed this to count.")
    jump_hz: float = Field(JUMP_HZ, gt=0, description="The least step in frequency that is a jump.")
    harmonic_fraction: float = Field(
        0.15, gt=0, le=1, description="A mouse call is h if a harmonic shows along this share of it."
    )


def type_by_rules(batch: CallBatch, settings: RulesSettings) -> Labels:
    """Each call's type in its species' scheme, or `unsure` where it has no contour."""
    names = ("duration_s", "level_db", "snr_db", "harmonic_fraction", "band")
    columns = (batch.columns[name].tolist() for name in names)
    labels = []
    for contour, box_s, level_db, snr_db, harmonic, band in zip(batch.contours, *columns, strict=True):
        if not len(contour):
            labels.append(UNSURE)
            continue
        heard_s = float(contour.time_s[-1] - contour.time_s[0]) + (0.001 if snr_db > _CLEAR_DB else 0.003)
        duration_s = min(box_s, heard_s)
        if batch.species == "mouse":
            labels.append(mouse_type(contour, duration_s, harmonic, settings))
        else:
            labels.append(
                "22khz" if band == "low" else rat_type(contour, duration_s, level_db - snr_db, settings)
            )
    return Labels(labels, np.full(len(batch), np.nan), batch.species)


def mouse_type(contour: Contour, duration_s: float, harmonic: float, settings: RulesSettings) -> str:
    """Abbasi et al. 2022, supplementary table 1. Its definitions overlap; here the first that fits wins."""
    if duration_s < _SHORT_S:
        return "us" if duration_s < _ULTRASHORT_S else "s"
    if harmonic >= settings.harmonic_fraction:
        return "h"
    jumps, swings, rises = mouse_outline(
        contour.time_s, contour.frequency_hz, float(settings.jump_hz), float(settings.swing_hz)
    )
    if jumps:
        return "c2" if jumps == 1 else "c3"
    return ("f", "up" if rises else "d", "ui" if rises else "u", "c")[min(swings, 3)]


def rat_type(contour: Contour, duration_s: float, noise_db: float, settings: RulesSettings) -> str:
    """The 50 kHz types of the MoUSE paper, which gives a number only for `sh`."""
    if duration_s < _RAT_SHORT_S:
        return "sh"
    spikes, beside_s, syllables, range_hz = rat_outline(
        contour.time_s,
        contour.frequency_hz,
        contour.level_db - noise_db,
        float(settings.jump_hz),
        float(settings.swing_hz),
    )
    if spikes >= _TRILL_SPIKES:
        return "trc" if beside_s >= _OTHER_ELEMENT_S else "tr"
    if syllables > 1:
        return "mc"
    return "oc" if range_hz > settings.swing_hz else "fl"


METHOD = Classifier(
    run=type_by_rules,
    settings=RulesSettings,
    summary=(
        "Calls were typed by rules applied to their contours, following the definitions of Abbasi et al. 2022 "
        "for mice and of the MoUSE paper for rats."
    ),
)
