"""The syllables of a call, and changes to the gaps between them.

Syllables are an array of rows (start, end), in seconds from the start of the sound, in order.
"""

import numpy as np
from scipy.ndimage import uniform_filter1d

from squeakscope.core.arrays import Floats
from squeakscope.core.errors import SettingsError
from squeakscope.perception.changes import faded
from squeakscope.perception.cochleagram import FRAME_RATE, FrontEnd
from squeakscope.perception.gammatone import gammatone_power
from squeakscope.perception.sounds import Sound

_SMOOTHING_FRAMES = 5
_MIN_GAP_S, _MIN_SYLLABLE_S = 0.008, 0.005
_MIN_CONTRAST_DB, _MAX_DEPTH_DB = 10.0, 30.0
# Keeps a level that wavers about the limit from making many syllables.
_HYSTERESIS_DB = 3.0


def find_syllables(sound: Sound, front_end: FrontEnd) -> Floats:
    """Stretches where the loudest channel is nearer the call's peak than its floor, in decibels.

    The limit is never more than 30 dB below the peak. A call with under 10 dB between the two is one syllable.
    """
    power = gammatone_power(sound.at_level(1), front_end.centres_hz, FRAME_RATE)
    level_db = 10 * np.log10(np.maximum(uniform_filter1d(power, _SMOOTHING_FRAMES).max(axis=0), 1e-12))
    floor_db, peak_db = np.percentile(level_db, [5, 99])
    limit_db = max((floor_db + peak_db) / 2, peak_db - _MAX_DEPTH_DB)
    on = level_db > limit_db - _HYSTERESIS_DB
    runs = np.flatnonzero(np.diff(on, prepend=False, append=False)).reshape(-1, 2)
    runs = runs[[level_db[start:stop].max() > limit_db + _HYSTERESIS_DB for start, stop in runs]]
    syllables = join_syllables(np.minimum(runs / FRAME_RATE, sound.duration_s), _MIN_GAP_S)
    syllables = syllables[syllables[:, 1] - syllables[:, 0] >= _MIN_SYLLABLE_S]
    if peak_db - floor_db < _MIN_CONTRAST_DB or not len(syllables):
        return np.array([[0, sound.duration_s]])
    return syllables


def join_syllables(syllables: Floats, min_gap_s: float = 0.0) -> Floats:
    """Put syllables in order, and join those that overlap or are no more than `min_gap_s` apart."""
    if not len(syllables):
        return syllables
    starts, ends = syllables[np.argsort(syllables[:, 0])].T
    ends = np.maximum.accumulate(ends)
    apart = starts[1:] - ends[:-1] > min_gap_s
    return np.column_stack([starts[np.r_[True, apart]], ends[np.r_[apart, True]]])


def gaps_s(syllables: Floats) -> Floats:
    return syllables[1:, 0] - syllables[:-1, 1]


def silence_gaps(sound: Sound, syllables: Floats) -> Sound:
    """Replace the background between syllables by silence."""
    return _with_gaps(sound, syllables, gaps_s(np.rint(syllables * sound.sample_rate)) / sound.sample_rate)


def redraw_gaps(sound: Sound, syllables: Floats, pool_s: Floats, rng: np.random.Generator) -> Sound:
    """Set the syllables apart by silences whose lengths are drawn from a pool.

    The gaps of the call's own type give the paper's random gaps, and those of another type a chimeric call.
    """
    if len(syllables) > 1 and not len(pool_s):
        raise SettingsError("There are no gaps to draw from. Give the gaps of calls with several syllables.")
    return _with_gaps(sound, syllables, rng.choice(pool_s, len(syllables) - 1))


def _with_gaps(sound: Sound, syllables: Floats, lengths_s: Floats) -> Sound:
    """What comes before the first syllable and after the last is kept."""
    rate, last = sound.sample_rate, len(syllables) - 1
    if not last:
        return sound
    spans = np.rint(syllables * rate).astype(int)
    spans[0, 0], spans[-1, 1] = 0, len(sound.samples)
    silences = np.rint(lengths_s * rate).astype(int)
    pieces = [
        np.pad(faded(sound.samples[start:stop], rate, start=index > 0, end=index < last), (0, silence))
        for index, ((start, stop), silence) in enumerate(zip(spans, [*silences, 0], strict=True))
    ]
    return sound.with_samples(np.concatenate(pieces))
