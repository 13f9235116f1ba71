"""A whole study's summaries and comparisons, from its calls and sessions."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field

from squeakscope.core.arrays import Ints
from squeakscope.core.schemes import Species
from squeakscope.core.settings import Settings
from squeakscope.stats import measures as known
from squeakscope.stats.comparisons import Comparison, compare_groups
from squeakscope.stats.measures import Measure
from squeakscope.stats.sequences import count_transitions, type_codes
from squeakscope.stats.sessions import OK, SHEET_PREFIX, place_calls
from squeakscope.stats.summaries import Tally
from squeakscope.stats.time_course import choose_bin_s, event_bins, event_rates, time_bins

CALL_COLUMNS = (
    *("recording", "channel", "start_s", "end_s", "label", "band"),
    *known.CALL_COLUMN.values(),
)
"""All that `analyse` reads of the calls table."""
MOST_TYPES_COMPARED = 20
MOST_EVENTS_COMPARED = 12
_BAND_TITLES = {
    "rat": {"high": "50 kHz", "low": "22 kHz"},
    "mouse": {"high": "above 30 kHz", "low": "below 30 kHz"},
}
# Low calls that fill this share of the calling time would distort any mean that pooled them with the rest.
_LOW_BAND_SHARE = 0.1
# Alarm calls are flat and of one type.
_MINOR_IF_LOW = ("bandwidth_hz", "diversity")


class AnalysisSettings(Settings):
    reference: str | None = Field(None, description="The group that the others are compared with.")
    bin_s: float | None = Field(None, ge=0.01, description="Width of a time bin; by default up to a minute.")
    bout_gap_s: float = Field(0.5, gt=0, description="The longest silence inside a bout.")
    event_window_s: float = Field(10.0, gt=0, description="Time counted before and after each event.")


@dataclass(frozen=True)
class Analysis:
    """In the tables, `session` is a row of `sessions` and `unit` a row of `animals`."""

    settings: AnalysisSettings
    sessions: pd.DataFrame
    """With each one's `unit` and measures."""
    animals: pd.DataFrame
    """One row an animal; or one for each of its groups, if it is in several."""
    days: pd.DataFrame
    """One row for each animal and test day."""
    types: pd.DataFrame
    transitions: pd.DataFrame
    bins: pd.DataFrame
    bin_s: float
    event_bins: pd.DataFrame | None
    event_rates: pd.DataFrame | None
    type_names: list[str]
    bands: dict[str, str]
    """The title of each band, if they are analysed apart."""
    measures: list[Measure]
    """Those that were compared, or would be if there were groups."""
    comparison: Comparison


def analyse(
    calls: pd.DataFrame,
    sessions: pd.DataFrame,
    settings: AnalysisSettings | None = None,
    *,
    species: Species = "mouse",
    events: pd.DataFrame | None = None,
) -> Analysis:
    """Summarise kept calls over the sessions of `make_sessions`, and compare the groups if there are any."""
    settings = settings or AnalysisSettings()
    calls = calls.reindex(columns=list(CALL_COLUMNS))
    codes, types = type_codes(calls["label"])
    calls = place_calls(calls.drop(columns="label").assign(type=codes), sessions).drop(columns="recording")
    calls["band"] = pd.Categorical(calls["band"].where(calls["band"].isin(["high", "low"])), ["high", "low"])
    low_share = calls.loc[calls["band"] == "low", "duration_s"].sum() / max(calls["duration_s"].sum(), 1e-9)
    bands = _BAND_TITLES[species] if species == "rat" or low_share >= _LOW_BAND_SHARE else {}
    bands = bands if calls["band"].notna().any() else {}
    tallies = {"": Tally.of(calls, sessions, types, settings.bout_gap_s)} | {
        band: Tally.of(calls[calls["band"] == band], sessions, types, settings.bout_gap_s) for band in bands
    }

    unit, animals = _units(sessions, ["animal", "group"])
    day, days = _units(sessions, ["animal", "group", "day"])
    counts = {
        f"calls_{band}": np.bincount(calls["session"], calls["band"] == band, len(sessions))
        for band in ("high", "low")
    }
    by_session = _describe(sessions.assign(unit=unit), tallies, counts, np.arange(len(sessions)))
    animals, days = _describe(animals, tallies, counts, unit), _describe(days, tallies, counts, day)

    untimed = bool(((sessions["status"] == OK) & sessions["observed_s"].isna()).any())
    measures = _compared(bands, untimed)
    extra = _by_type(tallies, day, bands)
    around = rates = None
    if events is not None:
        around = _around_events(calls, sessions, events, bands, settings.event_window_s)
        rates = event_rates(around, pd.Series(unit))
        extra |= _event_changes(event_rates(around, pd.Series(day)), len(days))
    columns = pd.DataFrame({measure.name: values for measure, values in extra.items()}, days.index)
    measures = [measure for measure in measures if days[measure.name].notna().any()] + list(extra)
    bin_s = settings.bin_s or choose_bin_s(calls, sessions)
    return Analysis(
        settings=settings,
        sessions=by_session,
        animals=animals,
        days=days,
        types=_types_table(tallies, unit, bands),
        transitions=count_transitions(calls, types, unit, settings.bout_gap_s),
        bins=time_bins(calls, sessions, bin_s),
        bin_s=bin_s,
        event_bins=around,
        event_rates=rates,
        type_names=types,
        bands=bands,
        measures=measures,
        comparison=compare_groups(pd.concat([days, columns], axis=1), measures, settings.reference),
    )


def _units(sessions: pd.DataFrame, keys: list[str]) -> tuple[Ints, pd.DataFrame]:
    """Each session's unit, and the units with those of the sheet's columns that no unit varies in."""
    codes = sessions.groupby(keys, sort=False).ngroup().to_numpy()
    own = [name for name in sessions if str(name).startswith(SHEET_PREFIX)]
    steady = [name for name in own if (sessions[name].groupby(codes).nunique() == 1).all()]
    units = sessions[[*keys, "litter", "listed", *steady]].groupby(codes).first()
    usable = (sessions["status"] == OK).groupby(codes)
    return codes, units.assign(sessions=usable.sum(), sessions_missing=usable.size() - usable.sum())


def _describe(
    rows: pd.DataFrame, tallies: dict[str, Tally], counts: dict[str, Any], units: Ints
) -> pd.DataFrame:
    tables = {band: tally.pooled(units).measures() for band, tally in tallies.items()}
    whole = tables.pop("")
    for place, (name, values) in enumerate(counts.items(), start=2):
        summed = pd.Series(np.bincount(units, values, len(whole)), dtype="Int64")
        whole.insert(place, name, summed.where(whole["calls"].notna()))
    parts = [
        table.drop(columns=["observed_s", "calls"]).add_suffix(f"_{band}") for band, table in tables.items()
    ]
    return pd.concat([rows.drop(columns="observed_s", errors="ignore"), whole, *parts], axis=1)


def _compared(bands: dict[str, str], untimed: bool) -> list[Measure]:
    amounts = [known.RATE, known.COUNT] if untimed else [known.RATE]
    every = list(dict.fromkeys([*amounts, *known.COMPARED]))
    if not bands:
        return every
    low = [
        replace(measure, family="detail") if measure.name in _MINOR_IF_LOW else measure for measure in every
    ]
    return [
        *(replace(one, title=f"{one.title}, both bands") for one in amounts),
        *(one.of("high", bands["high"]) for one in every),
        *(one.of("low", bands["low"]) for one in low),
    ]


def _by_type(tallies: dict[str, Tally], units: Ints, bands: dict[str, str]) -> dict[Measure, Any]:
    columns = {}
    for band in bands or [""]:
        tally = tallies[band].pooled(units)
        values, totals = tally.type_measures(), tally.sums["types"].sum(axis=0)
        common = [code for code in np.argsort(-totals, kind="stable")[:MOST_TYPES_COMPARED] if totals[code]]
        for measure in known.BY_TYPE if len(common) > 1 else ():
            in_band = measure.of(band, bands[band]) if band else measure
            for code in sorted(common):
                name = tally.types[code]
                columns[in_band.of(f"type_{name}", f"type {name}")] = values[measure.name][:, code]
    return columns


def _types_table(tallies: dict[str, Tally], units: Ints, bands: dict[str, str]) -> pd.DataFrame:
    tables = []
    for band in bands or [""]:
        tally = tallies[band].pooled(units)
        used = np.flatnonzero(tally.sums["types"].sum(axis=0))
        values = {name: matrix[:, used].ravel() for name, matrix in tally.type_measures().items()}
        count = len(tally.sums["calls"])
        keys = {"unit": np.repeat(np.arange(count), len(used)), "band": band or "all"}
        tables.append(
            pd.DataFrame(keys | {"label": np.tile(np.array(tally.types, object)[used], count)} | values)
        )
    return pd.concat(tables, ignore_index=True)


def _around_events(
    calls: pd.DataFrame, sessions: pd.DataFrame, events: pd.DataFrame, bands: dict[str, str], window_s: float
) -> pd.DataFrame:
    """Where the bands are apart, each event appears once for each, as in "tone, 22 kHz"."""
    if not bands:
        return event_bins(calls, sessions, events, window_s)
    parts = []
    for band, title in bands.items():
        named = events.assign(event=events["event"] + f", {title}")
        parts.append(
            event_bins(calls.loc[calls["band"] == band, ["session", "start_s"]], sessions, named, window_s)
        )
    return pd.concat(parts, ignore_index=True)


def _event_changes(rates: pd.DataFrame, count: int) -> dict[Measure, Any]:
    common = rates.groupby("event")["events"].sum().nlargest(MOST_EVENTS_COMPARED).index
    changes = rates[rates["event"].isin(common)].pivot(index="unit", columns="event", values="change_per_min")
    return {
        replace(
            known.EVENT_CHANGE.of(str(event), ""), title=f"{known.EVENT_CHANGE.title} after {event}"
        ): values.to_numpy()
        for event, values in changes.reindex(range(count)).items()
    }
