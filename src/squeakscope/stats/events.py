"""Calling around moments, and during bouts of behaviour and phases of a session."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from squeakscope.core.arrays import Floats, Ints
from squeakscope.core.errors import SettingsError
from squeakscope.stats.design import Mask
from squeakscope.stats.spans import covered_s, inside, union
from squeakscope.stats.timeline import Timeline

EVENT_BINS = 20
PERIODS = ("before", "after", "during", "outside")
_PHASE = re.compile(r"\s*(.+?)\s*[=:]\s*(\d+\.?\d*)\s*(?:-|–|to)\s*(\d+\.?\d*|end)\s*(s|min)?\s*")
_COLUMNS = ["session", "event", "time_s", "end_s", "is_phase"]


@dataclass(frozen=True)
class Event:
    """Every time that one thing happened, on the sessions' clocks."""

    name: str
    is_phase: bool
    lasts: bool
    times_s: dict[int, Floats]
    """By session: a row of start and end for each time. A moment ends as it starts."""

    def spans(self, session: int) -> Floats:
        return union(*self.times_s[session].T)

    def during(self, calls: pd.DataFrame, timeline: Timeline) -> tuple[Mask, Floats]:
        """Which calls start during it, and for how long it was observed in each session."""
        chosen, observed_s = np.zeros(len(calls), bool), np.zeros(len(timeline.sessions))
        starts_s, rows = calls["start_s"].to_numpy(), _rows_of(calls, timeline)
        for session in self.times_s:
            spans = self.spans(session)
            chosen[rows[session]] = inside(spans, starts_s[rows[session]])
            observed_s[session] = np.diff(covered_s(timeline.spans[session], spans)).sum()
        return chosen, observed_s


def parse_phases(texts: Sequence[str]) -> pd.DataFrame:
    """Phases like "baseline=0-300" or "drug=5-15min" as events that hold for every session."""
    rows = []
    for text in texts:
        found = _PHASE.fullmatch(text)
        start, end = (float(found[at].replace("end", "inf")) for at in (2, 3)) if found else (0, 0)
        if not found or end <= start:
            raise SettingsError(
                f"'{text}' is no phase. Write it like baseline=0-300 (in seconds), drug=5-15min."
            )
        unit_s = 60 if found[4] == "min" else 1
        rows.append(("", found[1], start * unit_s, min(end * unit_s, 1e9), True))
    return pd.DataFrame(rows, columns=["recording", *_COLUMNS[1:]])


def place_events(table: pd.DataFrame, timeline: Timeline) -> list[Event]:
    """The events that fall in a session, phases in the order in which they begin.

    `table` has `recording`, `time_s` and `event`, and may have `end_s`, `is_phase` and `subject`. Times count
    from the start of the recording, and may run on into later files. Without a recording they are the session's.
    """
    table = table.reindex(columns=["recording", *_COLUMNS[1:], "subject"]).astype(
        {"time_s": float, "end_s": float}
    )
    parts = timeline.parts[["recording", "session", "shift_s", "animal"]]
    everywhere = table[table["recording"] == ""].merge(
        parts[["session", "animal"]].drop_duplicates(), "cross"
    )
    rows = pd.concat([table.merge(parts, on="recording"), everywhere.assign(shift_s=0.0)])
    rows = rows[(rows["subject"] == rows["animal"]) | ~rows["subject"].isin(parts["animal"])]
    rows = rows.assign(
        time_s=rows["time_s"] + rows["shift_s"], end_s=rows["end_s"].fillna(rows["time_s"]) + rows["shift_s"]
    )[_COLUMNS].drop_duplicates()
    reach_s = np.array([spans[-1, 1] if len(spans) else -np.inf for spans in timeline.spans])
    rows = rows[
        (rows["time_s"] < reach_s[rows["session"].to_numpy(int)])
        & ((rows["time_s"] >= 0) | (rows["end_s"] > 0))
    ]
    events = []
    for name, own in rows.sort_values("time_s", kind="stable").groupby("event", sort=False):
        times_s = own[["time_s", "end_s"]].to_numpy(float)
        by_session = {int(session): times_s[at] for session, at in own.groupby("session").indices.items()}
        lasts = bool((own["end_s"] > own["time_s"]).any())
        events.append(Event(str(name), lasts and bool(own["is_phase"].eq(True).any()), lasts, by_session))
    return events


def event_bins(
    calls: pd.DataFrame, timeline: Timeline, event: Event, windows_s: tuple[float, float]
) -> pd.DataFrame:
    """`session`, `bin_start_s`, `bin_s`, and the `events`, `calls` and `observed_s` summed over its onsets."""
    before = int(np.clip(round(EVENT_BINS * windows_s[0] / sum(windows_s)), 1, EVENT_BINS - 1))
    edges_s = np.append(
        np.linspace(-windows_s[0], 0, before + 1), np.linspace(0, windows_s[1], EVENT_BINS - before + 1)[1:]
    )
    sums = [
        _between(starts_s, timeline.spans[session], event.times_s[session][:, :1] + edges_s)
        for session, starts_s in _calls_by_session(calls, timeline, event.times_s)
    ]
    counts, observed_s = np.concatenate(sums, axis=1)
    return pd.DataFrame(
        {
            "session": np.repeat(list(event.times_s), EVENT_BINS),
            "bin_start_s": np.tile(edges_s[:-1], len(sums)),
            "bin_s": np.tile(np.diff(edges_s), len(sums)),
            "events": np.repeat([len(own) for own in event.times_s.values()], EVENT_BINS),
            "calls": counts.astype(int),
            "observed_s": observed_s,
        }
    )


def event_sums(
    calls: pd.DataFrame,
    timeline: Timeline,
    event: Event,
    windows_s: tuple[float, float],
    scored: Sequence[int],
) -> Floats:
    """Sessions × (the events, then the calls and the seconds observed in each of `PERIODS`).

    The time after an event that lasts begins at its end. In a `scored` session without it, all time is outside.
    """
    sums = np.zeros((len(timeline.sessions), 1 + 2 * len(PERIODS)))
    for session, starts_s in _calls_by_session(calls, timeline, scored if event.lasts else event.times_s):
        times_s, spans = event.times_s.get(session, np.empty((0, 2))), timeline.spans[session]
        before = _between(starts_s, spans, times_s[:, :1] + [-windows_s[0], 0])
        after = _between(starts_s, spans, times_s[:, 1:] + [0, windows_s[1]])
        during = _between(starts_s, spans, union(*times_s.T))
        whole = np.array([[len(starts_s)], [np.diff(spans).sum()]])
        outside = whole - during if event.lasts and np.isfinite(whole).all() else 0 * during
        sums[session] = len(times_s), *np.concatenate([before, after, during, outside]).ravel()
    return sums


def event_rates(sums: Floats, units: Ints, lasts: bool) -> pd.DataFrame:
    """For each unit of sessions: `events`, `during_s`, the rate in each of `PERIODS`, and `change_per_min`.

    The change is after minus before for a moment, and during minus outside for an event that lasts.
    """
    pooled = np.zeros((units.max(initial=-1) + 1, sums.shape[1]))
    np.add.at(pooled, units, sums)
    seconds = np.where(pooled[:, 2::2] > 1e-9, pooled[:, 2::2], np.nan)
    before, after, during, outside = rates = (60 * pooled[:, 1::2] / seconds).T
    columns = {f"{period}_per_min": rate for period, rate in zip(PERIODS, rates, strict=True)}
    change = during - outside if lasts else after - before
    return pd.DataFrame(
        {"events": pooled[:, 0].astype(int), **columns, "change_per_min": change, "during_s": seconds[:, 2]}
    )


def _between(starts_s: Floats, spans: Floats, edges_s: Floats) -> Floats:
    """The calls and the seconds observed between each row's edges, summed over the rows."""
    return np.diff([np.searchsorted(starts_s, edges_s), covered_s(spans, edges_s)]).sum(axis=1)


def _rows_of(calls: pd.DataFrame, timeline: Timeline) -> list[slice]:
    bounds = np.searchsorted(calls["session"], np.arange(len(timeline.sessions) + 1))
    return list(map(slice, bounds[:-1], bounds[1:], strict=True))


def _calls_by_session(
    calls: pd.DataFrame, timeline: Timeline, sessions: Iterable[int]
) -> Iterator[tuple[int, Floats]]:
    starts_s, rows = calls["start_s"].to_numpy(), _rows_of(calls, timeline)
    return ((session, starts_s[rows[session]]) for session in sessions)
