"""The weights that make a trained network's scores probabilities."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator
from sklearn.linear_model import LogisticRegression

from squeakscope.core.arrays import Bools, Floats
from squeakscope.core.boxes import Boxes
from squeakscope.detection.squeaknet.network import EVIDENCE, Network
from squeakscope.detection.squeaknet.settings import SqueaknetSettings
from squeakscope.detection.squeaknet.stream import SqueaknetStream
from squeakscope.training.squeaknet.frames import Marked, MarkedCall
from squeakscope.training.squeaknet.material import busy_scenes, everyday_scenes

_SCENES = 6
_UNDER, _UNDER_ALARM = map(EVIDENCE.index, ("under a call", "under an alarm call"))
# In real cages, a doubtful sound is about this many times likelier to be noise than in simulated ones.
_REAL_ODDS = 4.0


def judged_sounds(network: Network, rng: Generator) -> list[tuple[Floats, Bools]]:
    """For each of a few scenes, the evidence for the sounds that the network finds, and whether they are calls."""
    judged = [_judged(network, scene) for scene in everyday_scenes(rng, _SCENES)]
    # Everyday scenes hold too few sounds under a call.
    for evidence, is_call in (_judged(network, scene) for scene in busy_scenes(rng)):
        is_under = evidence[:, _UNDER] > 0
        judged.append((evidence[is_under], is_call[is_under]))
    return judged


def _judged(network: Network, scene: Marked) -> tuple[Floats, Bools]:
    sounds, _ = SqueaknetStream(SqueaknetSettings(), network).take(scene.block, math.inf)
    if sounds is None:
        return np.empty((0, len(EVIDENCE))), np.empty(0, bool)
    return sounds.evidence, _are_calls(sounds.boxes, scene.calls)


def fit_score_weights(judged: Sequence[tuple[Floats, Bools]]) -> Floats:
    """A logistic regression."""
    # One made-up sound of each kind keeps the fit defined for a network that has learnt next to nothing.
    made_up = np.outer([-1, 1], np.ones(len(EVIDENCE))), np.array([False, True])
    evidence, is_call = map(np.concatenate, zip(made_up, *judged, strict=True))
    fitted = LogisticRegression(max_iter=1000).fit(evidence[:, 1:], is_call)
    weights = np.append(fitted.intercept_ - np.log(_REAL_ODDS), fitted.coef_)
    # The doubt about a second voice is not whether it is cage noise, except in the long span of an alarm call.
    weights[[_UNDER, _UNDER_ALARM]] += np.log([_REAL_ODDS, 1 / _REAL_ODDS])
    return weights


def as_sure_as(earlier: Network, tuned: Network, marked: Sequence[Marked]) -> Network:
    """Brief fine-tuning shrinks a network's logits. The bias makes up for what the marked calls' scores have lost."""

    def usual_log_odds(network: Network) -> float:
        judged = (_judged(network, scene) for scene in marked)
        log_odds = [
            odds for evidence, is_call in judged for odds in evidence[is_call] @ network.score_weights
        ]
        return float(np.median(log_odds)) if log_odds else math.nan

    weights = tuned.score_weights.copy()
    weights[0] += np.fmax(usual_log_odds(earlier) - usual_log_odds(tuned), 0)
    return replace(tuned, score_weights=weights)


def _are_calls(boxes: Boxes, calls: Sequence[MarkedCall]) -> Bools:
    """Each call vouches for the one sound that fits it best, so that a stray piece counts as false."""
    is_call = np.zeros(len(boxes), bool)
    for call in calls:
        shared_s = np.minimum(boxes.end_s, call.end_s) - np.maximum(boxes.start_s, call.start_s)
        fit = shared_s / (np.maximum(boxes.end_s, call.end_s) - np.minimum(boxes.start_s, call.start_s))
        fit[is_call] = 0
        is_call[fit.argmax()] |= fit.max() > 0
    return is_call
