"""The weights that make a trained network's scores probabilities."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from sklearn.linear_model import LogisticRegression

from squeakscope.core.arrays import Bools, Floats
from squeakscope.core.boxes import Boxes
from squeakscope.detection.squeaknet.network import EVIDENCE, Network
from squeakscope.detection.squeaknet.settings import SqueaknetSettings
from squeakscope.detection.squeaknet.stream import SqueaknetStream
from squeakscope.training.squeaknet.frames import MarkedCall
from squeakscope.training.squeaknet.material import everyday_scenes

_SCENES = 6
# In real cages, a doubtful sound is about this many times likelier to be noise than in simulated ones.
_REAL_ODDS = 4.0


def judged_sounds(network: Network, rng: Generator) -> list[tuple[Floats, Bools]]:
    """For each of a few scenes, the evidence for the sounds that the network finds, and whether they are calls."""
    judged = []
    for scene in everyday_scenes(rng, _SCENES):
        sounds, _ = SqueaknetStream(SqueaknetSettings(), network).take(scene.block, math.inf)
        if sounds:
            judged.append((sounds.evidence, _are_calls(sounds.boxes, scene.calls)))
    return judged


def fit_score_weights(judged: Sequence[tuple[Floats, Bools]]) -> Floats:
    """A logistic regression."""
    # One made-up sound of each kind keeps the fit defined for a network that has learnt next to nothing.
    made_up = np.outer([-1, 1], np.ones(len(EVIDENCE))), np.array([False, True])
    evidence, is_call = map(np.concatenate, zip(made_up, *judged, strict=True))
    fitted = LogisticRegression(max_iter=1000).fit(evidence[:, 1:], is_call)
    weights = np.append(fitted.intercept_ - np.log(_REAL_ODDS), fitted.coef_)
    # The doubt about a second voice is not whether it is cage noise.
    weights[EVIDENCE.index("lies under a stronger call")] += np.log(_REAL_ODDS)
    return weights


def _are_calls(boxes: Boxes, calls: Sequence[MarkedCall]) -> Bools:
    """Each call vouches for the one sound that fits it best, so that a stray piece counts as false."""
    is_call = np.zeros(len(boxes), bool)
    for call in calls:
        shared_s = np.minimum(boxes.end_s, call.end_s) - np.maximum(boxes.start_s, call.start_s)
        fit = shared_s / (np.maximum(boxes.end_s, call.end_s) - np.minimum(boxes.start_s, call.start_s))
        fit[is_call] = 0
        is_call[fit.argmax()] |= fit.max() > 0
    return is_call
