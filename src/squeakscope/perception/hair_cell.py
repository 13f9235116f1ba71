"""The inner-hair-cell potential of Zilany et al. 2014 (cat tuning, healthy cells), through pyzbc2014."""

import hashlib
import os
import threading
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import soxr

from squeakscope.core.arrays import Floats
from squeakscope.core.errors import OutputError, import_extra
from squeakscope.io.atomic import atomic_path
from squeakscope.perception.sounds import Sound

LOWEST_HZ, HIGHEST_HZ = 125.0, 40_000.0
_MODEL_RATE = 100_000
_CACHE_VERSION = 1
# The model keeps its filters in C static variables, so it runs in processes and never on two threads.
_IN_USE = threading.Lock()


def cache_folder() -> Path:
    """Where cochleagrams are kept. It can be deleted at any time."""
    return Path(os.environ.get("SQUEAKSCOPE_CACHE") or Path.home() / ".cache" / "squeakscope") / "hair-cell"


def hair_cell_potential(pascals: Sound, centres_hz: Floats, frame_rate: int) -> Floats:
    """Channels × frames in volts. The channels are shared among all cores, and the result is cached."""
    version = import_extra("pyzbc2014", "hair-cell").__version__
    recipe = repr((_CACHE_VERSION, version, pascals.checksum, centres_hz.round(3).tolist(), frame_rate))
    key = hashlib.sha256(recipe.encode()).hexdigest()
    path = cache_folder() / f"{key}.npz"
    # The archive's checksum shows damage, and the array's name shows that it belongs to this sound.
    with (
        suppress(OSError, EOFError, KeyError, ValueError, zipfile.BadZipFile),
        path.open("rb") as file,
        np.lib.npyio.NpzFile(file) as stored,
    ):
        return stored[key]
    potential = _simulate(pascals, centres_hz, frame_rate)
    with suppress(OutputError), atomic_path(path) as scratch:
        np.savez(scratch, **{key: potential})  # type: ignore[arg-type]
    return potential


def _simulate(pascals: Sound, centres_hz: Floats, frame_rate: int) -> Floats:
    # Unlike multiprocessing, joblib needs no `if __name__ == "__main__"` guard in a user's script.
    from joblib import Parallel, delayed

    frames = max(round(pascals.duration_s * frame_rate), 1)
    step = _MODEL_RATE // frame_rate
    pressure = soxr.resample(pascals.samples.astype(np.float64), pascals.sample_rate, _MODEL_RATE)
    pressure = np.pad(pressure, (0, step))[: frames * step]
    with _IN_USE:
        channels = Parallel(n_jobs=-1)(delayed(_channel)(pressure, float(hz), step) for hz in centres_hz)
    return np.array(channels, np.float32)


def _channel(pressure: Floats, centre_hz: float, step: int) -> Floats:
    from pyzbc2014 import sim_ihc_zbc2014
    from scipy.signal import resample_poly

    potential = sim_ihc_zbc2014(np.array(pressure), cf=centre_hz, fs=float(_MODEL_RATE), species="cat")
    return resample_poly(potential, 1, step)
