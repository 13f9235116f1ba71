"""Call types from the published definitions, applied to the contour."""

import numpy as np

from squeakscope.classification import CallBatch, Classifier, Labels
from squeakscope.core.contour import Contour
from squeakscope.core.schemes import BAND_LIMIT_HZ, UNSURE
from squeakscope.core.settings import Settings
from squeakscope.measurement.shape import JUMP_HZ, count_jumps, count_turns


class RulesSettings(Settings):
    pass


def type_by_rules(batch: CallBatch, settings: RulesSettings) -> Labels:
    rule = _mouse_type if batch.species == "mouse" else _rat_type
    labels = [rule(contour) if len(contour) else UNSURE for contour in batch.contours]
    return Labels(labels, np.full(len(batch), np.nan), batch.species)


def _mouse_type(contour: Contour) -> str:
    hz, duration_s = contour.frequency_hz, contour.time_s[-1] - contour.time_s[0]
    if duration_s < 0.010:
        return "us" if duration_s < 0.005 else "s"
    if jumps := count_jumps(hz, JUMP_HZ):
        return "c2" if jumps == 1 else "c3"
    turns, first = count_turns(hz, 5000.0)
    return "c" if turns > 1 else ("f", "ui" if turns else "up", "u" if turns else "d")[first]


def _rat_type(contour: Contour) -> str:
    hz = contour.frequency_hz
    if hz.mean() <= BAND_LIMIT_HZ:
        return "22khz"
    if contour.time_s[-1] - contour.time_s[0] < 0.012:
        return "sh"
    turns, first = count_turns(hz, 5000.0)
    return "tr" if turns > 2 else "mc" if count_jumps(hz, JUMP_HZ) else "oc" if first else "fl"


METHOD = Classifier(
    run=type_by_rules,
    settings=RulesSettings,
    summary="Calls were typed from their contours by the definitions of Abbasi et al. 2022 or of MoUSE.",
)
