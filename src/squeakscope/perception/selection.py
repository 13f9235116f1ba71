"""From candidates' responses to the most informative features: thresholds, weights and the greedy search."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import rel_entr

from squeakscope.core.arrays import Bools, Floats

MeritRule = Literal["information", "release"]
PRIOR = 0.1
"""How likely a call is taken to be of the target type, whatever its share of the examples."""
# Gains smaller than this are rounding.
_NO_GAIN = 1e-12


@dataclass(frozen=True)
class Candidates:
    """What each candidate is worth as a detector of the target type, at its best threshold."""

    threshold: Floats
    merit: Floats
    weight: Floats
    detected: Bools
    """Candidates × calls."""


def merit(hit_rate: Floats, false_alarm_rate: Floats, share: float = PRIOR) -> Floats:
    """The mutual information, in bits, between a detector and the type of call.

    The authors' release takes the overall detection rate from the examples, of which `share` are targets.
    That is the mutual information only where the share equals the prior.
    """
    targets, others = (np.array([rate, 1 - rate]) for rate in (hit_rate, false_alarm_rate))
    return _information(targets, others, share)


def log_odds_weight(hit_rate: Floats, false_alarm_rate: Floats, targets: int, others: int) -> Floats:
    """The log odds ratio in bits. A count of 0 is taken as 1, so that a perfect feature has a finite weight."""
    hit, miss = np.maximum([hit_rate, 1 - hit_rate], 1 / targets)
    false_alarm, rejection = np.maximum([false_alarm_rate, 1 - false_alarm_rate], 1 / others)
    return np.log2(hit / false_alarm) - np.log2(miss / rejection)


def rate_candidates(responses: Floats, is_target: Bools, rule: MeritRule) -> Candidates:
    """Give each candidate (a row of correlations with the calls) the threshold with the highest merit.

    The thresholds tried are the targets' percentiles and 100 even steps over their range. Among equals the
    middle one is taken.
    """
    targets, others = np.sort(responses[:, is_target], axis=1), np.sort(responses[:, ~is_target], axis=1)
    steps = np.linspace(targets[:, 0], targets[:, -1], 100, axis=1, dtype=np.float64)
    tried = np.hstack([np.percentile(targets, np.arange(1, 101), axis=1).T, steps])
    # Rounded down, so that the call that set a threshold still reaches it.
    tried = np.sort(np.floor(tried * 1e4 - 0.01) / 1e4, axis=1)
    hit, false_alarm = _share_reaching(targets, tried), _share_reaching(others, tried)
    share = is_target.mean() if rule == "release" else PRIOR
    merits = np.where(hit > false_alarm, merit(hit, false_alarm, share), 0)
    ties = np.cumsum(merits >= merits.max(axis=1, keepdims=True) - _NO_GAIN, axis=1)
    best = np.arange(len(tried)), np.argmax(ties >= ties[:, -1:] / 2, axis=1)
    weight = log_odds_weight(hit[best], false_alarm[best], targets.shape[1], others.shape[1])
    return Candidates(tried[best], merits[best], weight, responses >= tried[best][:, None])


def choose_sets(
    candidates: Candidates, is_target: Bools, rule: MeritRule, *, sets: int, least: int, most: int
) -> list[list[int]]:
    """Disjoint sets of up to `most` candidates; fewer sets if the useful candidates run out.

    A set starts with the highest merit. It then takes the candidate that adds most to the member that it
    adds least to, until none adds anything (Ullman et al. 2002). Nothing adds to a feature that is perfect on
    the examples, yet alone it is fragile, so a set with fewer than `least` members starts a further search.
    """
    free = (candidates.weight > 0) & (candidates.merit > _NO_GAIN)
    chosen: list[list[int]] = []
    while len(chosen) < sets and free.any():
        members: list[int] = []
        gain = np.where(free, np.inf, 0)
        while len(members) < most and free.any():
            if gain.max() <= _NO_GAIN:
                if len(members) >= least:
                    break
                gain = np.where(free, np.inf, 0)
            member = int(np.argmax(np.where(gain >= gain.max() - _NO_GAIN, candidates.merit, -1)))
            members.append(member)
            free[member] = False
            added = _pair_merit(candidates.detected, member, is_target, rule) - candidates.merit[member]
            gain = np.where(free, np.minimum(gain, added), 0)
        chosen.append(members)
    return chosen


def _pair_merit(detected: Bools, member: int, is_target: Bools, rule: MeritRule) -> Floats:
    """The merit of each candidate together with one member.

    The information is that of the pair's four joint states. The release counts a pair as one detector that
    fires when either does.
    """
    fires = detected[member]
    if rule == "release":
        either = detected | fires
        return merit(either[:, is_target].mean(axis=1), either[:, ~is_target].mean(axis=1), is_target.mean())
    states = np.array([detected & fires, detected & ~fires, ~detected & fires, ~detected & ~fires])
    return _information(states[..., is_target].mean(axis=2), states[..., ~is_target].mean(axis=2), PRIOR)


def _information(targets: Floats, others: Floats, share: float) -> Floats:
    """From how often targets and others give each state of a detector, along the first axis."""
    overall = share * targets + (1 - share) * others
    nats = PRIOR * rel_entr(targets, overall) + (1 - PRIOR) * rel_entr(others, overall)
    return nats.sum(axis=0) / np.log(2)


def _share_reaching(ordered: Floats, thresholds: Floats) -> Floats:
    below = [np.searchsorted(row, tried) for row, tried in zip(ordered, thresholds, strict=True)]
    return 1 - np.array(below) / ordered.shape[1]
