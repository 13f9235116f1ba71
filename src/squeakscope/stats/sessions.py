"""Sessions: the stretches of recording in which each animal was observed, and the calls inside them."""

import re
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np
import pandas as pd

from squeakscope.core.arrays import Ints

OK = "ok"
SHEET_PREFIX = "sheet:"
"""Marks the user's own columns, whose names may be anything."""
SHORTEST_LATENCY_S = 0.1
_PLACE = ["recording", "channel", "start_s", "end_s"]
_DEAF = "dead_channel|no_ultrasound"
# In order of preference: a day in the animal's life says more than a calendar date.
_DAY_NAMES = (
    *("day", "testday", "testingday", "recordingday", "pnd", "pd", "postnatalday", "age", "agedays"),
    *("timepoint", "week", "session", "visit"),
)


def day_column(columns: Iterable[str], compare: str | None = None) -> str | None:
    """The sheet's column of test days, known by its name. A column that is being compared is not one."""
    names = {
        re.sub(r"[\W_]", "", name.lower()): name for name in columns if name not in (compare or "").split(",")
    }
    return next((names[name] for name in _DAY_NAMES if name in names), None)


def make_sessions(
    recordings: pd.DataFrame,
    sheet: pd.DataFrame | None = None,
    checks: pd.DataFrame | None = None,
    *,
    compare: str | None = None,
    merged: Collection[str] = (),
) -> pd.DataFrame:
    """One row for each row of a matched sheet, and for each recording that the sheet does not list.

    `recordings` has `recording`, `status` and `duration_s` (NaN if unknown); `checks` has `recording`,
    `channel`, `flags` and `noise_db`. The result has `animal`, `litter`, `group` and `day` as text, `channel`
    (blank for all), `start_s`, `end_s`, `observed_s` (NaN if unknown) and `status`. A session that is not
    `ok` is missing from every summary, which is not the same as silent. `merged` names the recordings whose
    channels were analysed together although the sheet now gives them to different animals.
    """
    rows = pd.DataFrame({"recording": pd.Series(dtype=str)}) if sheet is None else sheet
    text = {name: as_text(column) for name, column in rows.items() if name not in _PLACE}
    roles = {"animal": "animal", "litter": "litter", "group": compare, "day": day_column(text, compare)}
    listed = rows.reindex(columns=_PLACE).astype({"channel": "Int64", "start_s": float, "end_s": float})
    listed = listed.assign(
        **{role: text.get(name, "") for role, name in roles.items()},
        **{
            SHEET_PREFIX + str(name): column
            for name, column in text.items()
            if name not in ("animal", "litter")
        },
    )
    listed["start_s"] = listed["start_s"].fillna(0.0)
    channel = (" channel " + as_text(listed["channel"])).where(listed["channel"].notna(), "")
    listed["animal"] = listed["animal"].where(
        listed["animal"] != "", listed["recording"].astype(str) + channel
    )
    litters = listed["litter"].where(listed["litter"] != "")
    listed["litter"] = (
        "" if compare == "litter" else litters.groupby(listed["animal"]).transform("first").fillna("")
    )
    unlisted = recordings.loc[~recordings["recording"].isin(listed["recording"]), ["recording"]]
    unlisted = unlisted.assign(animal=unlisted["recording"], start_s=0.0)
    sessions = pd.concat([listed, unlisted], ignore_index=True)
    words = [name for name in sessions if name not in _PLACE]
    sessions[words] = sessions[words].fillna("").astype(str)
    sessions["listed"] = sessions.index < len(listed)
    return _observe(sessions, recordings, checks, merged)


def as_text(column: pd.Series) -> pd.Series:
    """Cells as people typed them: 4.0 is "4", and a blank is empty."""
    cells = (f"{cell:.15g}" if isinstance(cell, float) else str(cell) for cell in column.astype(object))
    return pd.Series(cells, column.index, dtype=str).where(column.notna(), "")


def place_calls(calls: pd.DataFrame, sessions: pd.DataFrame) -> pd.DataFrame:
    """The calls that start in each `ok` session, by `session` (its position) and then by time."""
    codes, names = pd.factorize(calls["recording"])
    starts_s, channels = calls["start_s"].to_numpy(), calls["channel"].to_numpy()
    order = np.lexsort((starts_s, codes))
    starts_s = starts_s[order]
    bounds = np.searchsorted(codes[order], np.arange(len(names) + 1))
    parts: list[Ints] = []
    places = sessions[["channel", "start_s", "end_s", "status"]].itertuples(index=False)
    for code, (channel, start_s, end_s, status) in zip(
        names.get_indexer(sessions["recording"]), places, strict=True
    ):
        first, stop = bounds[code : code + 2] if code >= 0 and status == OK else (0, 0)
        inside = starts_s[first:stop]
        rows = order[first:stop][~((inside < start_s) | (inside >= end_s))]
        parts.append(rows if pd.isna(channel) else rows[channels[rows] == channel])
    placed = calls.take(np.concatenate([np.empty(0, int), *parts])).reset_index(drop=True)
    placed["session"] = np.repeat(np.arange(len(parts)), [len(part) for part in parts]).astype(int)
    return placed


def _observe(
    sessions: pd.DataFrame, recordings: pd.DataFrame, checks: pd.DataFrame | None, merged: Collection[str]
) -> pd.DataFrame:
    files = recordings.set_index("recording").reindex(
        sessions["recording"], columns=["status", "duration_s", "sample_rate", "channels"]
    )
    files.index = sessions.index
    end_s = np.fmin(sessions["end_s"].astype(float), files["duration_s"].astype(float))
    heard = _hearing(sessions, checks)
    reasons = {
        "failed": files["status"] != OK,
        "no_such_channel": (sessions["channel"] > files["channels"].astype("Int64")).fillna(False),
        "channel_not_analysed": heard["analysed"].eq(False) | sessions["recording"].isin(list(merged)),
        "dead_channel": heard["live"].eq(False),
        "outside_recording": end_s <= sessions["start_s"],
    }
    status = np.select([reason.to_numpy(bool) for reason in reasons.values()], list(reasons), OK)
    return sessions.assign(
        status=pd.Series(status, dtype=str),
        end_s=end_s,
        observed_s=(end_s - sessions["start_s"]).where(status == OK),
        sample_rate=files["sample_rate"].astype("Int64"),
        noise_db=heard["noise_db"].astype(float),
    )


def _hearing(sessions: pd.DataFrame, checks: pd.DataFrame | None) -> pd.DataFrame:
    """Whether each session's channels were analysed and alive, and their noise. Blank if never checked."""
    channels: dict[str, list[Any]] = {}
    if checks is not None and len(checks):
        for check in checks.assign(live=~checks["flags"].str.contains(_DEAF)).itertuples():
            channels.setdefault(str(check.recording), []).append(check)
    rows: list[tuple[Any, ...]] = []
    for recording, channel in zip(sessions["recording"], sessions["channel"], strict=True):
        own = [check for check in channels.get(recording, ()) if pd.isna(channel) or check.channel == channel]
        levels = [check.noise_db for check in own if check.live]
        heard = (bool(own), bool(levels), np.mean(levels) if levels else np.nan)
        rows.append(heard if recording in channels else (None, None, np.nan))
    return pd.DataFrame(rows, columns=["analysed", "live", "noise_db"])
