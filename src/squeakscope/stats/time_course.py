"""Calling over time: in bins from a session's start, around events, and until the first call."""

import numpy as np
import pandas as pd

from squeakscope.core.arrays import Floats
from squeakscope.core.errors import SettingsError
from squeakscope.stats.sessions import OK

MOST_BINS = 2_000_000
EVENT_BINS_A_SIDE = 10
_BIN_WIDTHS_S = (1, 2, 5, 10, 15, 30, 60, 300, 600, 1800, 3600)
_FEWEST_BINS = 5


def choose_bin_s(calls: pd.DataFrame, sessions: pd.DataFrame) -> float:
    """A minute, unless the usual session would then have under 5 bins or over 120."""
    length_s = pd.Series(_lengths_s(calls, sessions)).where(lambda lengths: lengths > 0).median()
    if length_s > 120 * 60:
        return next((width for width in _BIN_WIDTHS_S if length_s <= 120 * width), _BIN_WIDTHS_S[-1])
    return max((width for width in _BIN_WIDTHS_S if width <= min(length_s / _FEWEST_BINS, 60)), default=1)


def time_bins(calls: pd.DataFrame, sessions: pd.DataFrame, bin_s: float) -> pd.DataFrame:
    """`session`, `bin_start_s`, `observed_s` and `calls` (also by band) of every bin, the empty ones too.

    A session of unknown length has bins up to its last call, whose own `observed_s` is blank.
    """
    lengths_s = _lengths_s(calls, sessions)
    sizes = np.ceil(lengths_s / bin_s - 1e-9)
    if sizes.sum() > MOST_BINS:
        raise SettingsError(
            f"Time bins of {bin_s:g} s would number over {MOST_BINS:,}. Choose a longer --bin."
        )
    sizes = np.maximum(sizes, lengths_s > 0).astype(int)
    firsts, session = np.cumsum(sizes) - sizes, np.repeat(np.arange(len(sizes)), sizes)
    start_s = (np.arange(len(session)) - firsts[session]) * float(bin_s)
    calls = calls.loc[calls["start_s"].notna(), ["session", "start_s", "band"]]
    of_call = calls["session"].to_numpy()
    place = (calls["start_s"].to_numpy() - sessions["start_s"].to_numpy()[of_call]) // bin_s
    bins = firsts[of_call] + np.minimum(place.astype(int), sizes[of_call] - 1)
    return pd.DataFrame(
        {
            "session": session,
            "bin_start_s": start_s,
            "observed_s": np.minimum(sessions["observed_s"].to_numpy()[session] - start_s, bin_s),
            "calls": np.bincount(bins, minlength=len(session)),
            **{
                f"calls_{band}": np.bincount(bins[calls["band"] == band], minlength=len(session))
                for band in ("low", "high")
            },
        }
    )


def event_bins(
    calls: pd.DataFrame, sessions: pd.DataFrame, events: pd.DataFrame, window_s: float
) -> pd.DataFrame:
    """`session`, `event`, `bin_start_s`, and the `events`, `calls` and `observed_s` summed over its events.

    `events` has `recording`, `time_s` and `event`. Time outside a session is not counted as observed.
    """
    edges_s = window_s * np.arange(-EVENT_BINS_A_SIDE, EVENT_BINS_A_SIDE + 1) / EVENT_BINS_A_SIDE
    bounds = np.searchsorted(calls["session"], np.arange(len(sessions) + 1))
    starts_s, all_times_s = calls["start_s"].to_numpy(), events["time_s"].to_numpy(float)
    kinds: dict[str, list[tuple[str, Floats]]] = {}
    for (recording, event), rows in events.groupby(["recording", "event"]).indices.items():
        kinds.setdefault(recording, []).append((event, all_times_s[rows]))
    parts = []
    usable = sessions.loc[sessions["status"] == OK, ["recording", "start_s", "end_s"]].fillna(
        {"end_s": np.inf}
    )
    for session, recording, start_s, end_s in usable.itertuples():
        for event, times_s in kinds.get(recording, ()):
            times_s = times_s[(times_s >= start_s) & (times_s < end_s)]
            spans_s = np.clip(times_s[:, None] + edges_s, start_s, end_s)
            before = np.searchsorted(starts_s[bounds[session] : bounds[session + 1]], spans_s)
            if len(times_s):
                counts, observed_s = np.diff(before).sum(axis=0), np.diff(spans_s).sum(axis=0)
                parts.append((session, event, edges_s[:-1], len(times_s), counts, observed_s))
    types = {
        "session": int,
        "event": str,
        "bin_start_s": float,
        "events": int,
        "calls": int,
        "observed_s": float,
    }
    table = pd.DataFrame(parts, columns=list(types)).explode(["bin_start_s", "calls", "observed_s"])
    return table.astype(types).reset_index(drop=True)


def event_rates(bins: pd.DataFrame, units: pd.Series) -> pd.DataFrame:
    """For each `unit` of sessions and `event`: `events`, the rates before and after, and their difference."""
    keys = [bins["session"].map(units).rename("unit"), bins["event"]]
    after = bins["bin_start_s"] >= 0
    table = pd.DataFrame({"events": bins["events"].groupby(keys).sum() // (2 * EVENT_BINS_A_SIDE)})
    for name, side in (("before_per_min", ~after), ("after_per_min", after)):
        table[name] = with_rate(bins[["calls", "observed_s"]].mul(side, axis=0).groupby(keys).sum())[
            "calls_per_min"
        ]
    return table.assign(change_per_min=table["after_per_min"] - table["before_per_min"]).reset_index()


def with_rate(bins: pd.DataFrame, calls: str = "calls") -> pd.DataFrame:
    """A copy with `calls_per_min`, blank where no time was observed."""
    return bins.assign(calls_per_min=60 * bins[calls] / bins["observed_s"].where(bins["observed_s"] > 0))


def called_by(latency_s: Floats, censored: Floats) -> tuple[Floats, Floats]:
    """Kaplan and Meier's estimate of the share that has called, at 0 and at each time in `latency_s`."""
    times_s, codes, leaving = np.unique(latency_s, return_inverse=True, return_counts=True)
    waiting = np.cumsum(leaving[::-1])[::-1]
    silent = np.cumprod(1 - np.bincount(codes, 1 - censored.astype(float)) / waiting)
    return np.append(0, times_s), np.append(0, 1 - silent)


def _lengths_s(calls: pd.DataFrame, sessions: pd.DataFrame) -> Floats:
    last_s = calls["start_s"].groupby(calls["session"]).max().reindex(sessions.index) - sessions["start_s"]
    return sessions["observed_s"].fillna(last_s + 1e-6).fillna(0).to_numpy()
