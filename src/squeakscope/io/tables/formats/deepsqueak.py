"""DeepSqueak's detection files (.mat) and the Excel table that it exports."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from squeakscope.core.calls import NOISE, REJECTED
from squeakscope.core.contour import Contour
from squeakscope.core.errors import TableError
from squeakscope.io.tables.paths import paths_from
from squeakscope.io.tables.write import rounded, write_table

ROLES = {"label": "Type", "accepted": "Accept"}
_BOX = ("Box_1", "Box_2", "Box_3", "Box_4")


def read_detections(path: Path) -> tuple[pd.DataFrame, dict[str, dict[str, Any]]]:
    """The calls, indexed from 1, and what the file says of its recording."""
    import matio

    try:
        with np.errstate(all="ignore"):
            variables = matio.load_from_mat(str(path), variable_names=["Calls", "audiodata", "AudioFile"])
        if "Calls" in variables:
            return _parse_detections(variables)
    except Exception as error:  # The MAT readers raise errors of every kind for a damaged file.
        raise TableError(
            f"{path}: is damaged, or is not from DeepSqueak. Copy it again, or export it to Excel there."
        ) from error
    raise TableError(f"{path}: holds no variable 'Calls'. Give a file from DeepSqueak's Detections folder.")


def _parse_detections(variables: dict[str, Any]) -> tuple[pd.DataFrame, dict[str, dict[str, Any]]]:
    calls = variables["Calls"]
    frame = calls if isinstance(calls, pd.DataFrame) else _from_structs(np.ravel(calls))
    # Older files hold each call's audio and its box within that.
    plain = [name for name in frame if not name.startswith(("Audio", "RelBox")) and _is_plain(frame[name])]
    start_s, low_khz, duration_s, height_khz = (
        frame[list(_BOX)].to_numpy(float) if len(frame) else np.empty((0, 4))
    ).T
    # A box that was drawn or padded over the edge of the recording is cut to it.
    box = {
        "start (s)": np.maximum(start_s, 0),
        "end (s)": np.maximum(start_s + duration_s, 0),
        "low (kHz)": np.maximum(low_khz, 0),
        "high (kHz)": low_khz + height_khz,
    }
    marks = (
        frame[plain]
        .drop(columns=list(_BOX), errors="ignore")
        .assign(**box)
        .set_axis(range(1, len(frame) + 1))
    )

    about = np.ravel(variables.get("audiodata", []))
    fields = {name: _scalar(about[0][name]) for name in about.dtype.names or ()} if len(about) else {}
    name = fields.get("Filename") or _scalar(variables.get("AudioFile", []))
    facts = {"duration_s": fields.get("Duration"), "sample_rate": fields.get("SampleRate")}
    known = {key: float(value) for key, value in facts.items() if value and 0 < value < 2**31}
    return marks, {name if isinstance(name, str) else "": known}


def _from_structs(structs: Any) -> pd.DataFrame:
    names = structs.dtype.names or ()
    boxes = np.array([np.ravel(call["Box"]) for call in structs], float).reshape(-1, 4)
    fields = {
        name: [_scalar(call[name]) for call in structs]
        for name in ("Score", "Type", "Accept")
        if name in names
    }
    return pd.DataFrame(dict(zip(_BOX, boxes.T, strict=True)) | fields)


def _is_plain(column: pd.Series) -> bool:
    return column.dtype != object or all(map(pd.api.types.is_scalar, column))


def _scalar(value: Any) -> Any:
    """The first value inside MATLAB's nested arrays, or None."""
    while not pd.api.types.is_scalar(value):
        value = next(iter(np.ravel(value)), None)
    return value


def write_statistics(calls: pd.DataFrame, path: Path, contours: Sequence[Contour] | None) -> None:
    """The principal frequency is the contour's median, or without contours its mean.

    Mean power stays blank: Squeakscope measures a call's level, not its density per hertz.
    """

    def khz(values: Any) -> Any:
        return (np.asarray(values, float) / 1000).round(3)

    principal_hz = calls["mean_hz"].to_numpy(copy=True)
    for row, contour in enumerate(contours or ()):
        if len(contour):
            principal_hz[row] = np.median(contour.frequency_hz)
    low_hz, high_hz = calls["min_hz"].fillna(calls["low_hz"]), calls["max_hz"].fillna(calls["high_hz"])
    table = {
        "File": paths_from(calls["recording"], path.parent),
        "ID": calls["call_id"],
        "Label": calls["label"].mask(calls["status"] == NOISE, "Noise"),
        "Accepted": (calls["status"] != REJECTED).astype(int),
        "Score": rounded("score", calls["score"]),
        "Begin Time (s)": rounded("start_s", calls["start_s"]),
        "End Time (s)": rounded("end_s", calls["end_s"]),
        "Call Length (s)": rounded("duration_s", calls["duration_s"]),
        "Principal Frequency (kHz)": khz(principal_hz),
        "Low Freq (kHz)": khz(low_hz),
        "High Freq (kHz)": khz(high_hz),
        "Delta Freq (kHz)": khz(high_hz - low_hz),
        "Frequency Standard Deviation (kHz)": khz(calls["spread_hz"]),
        "Slope (kHz/s)": khz(calls["slope_hz_per_s"]),
        "Sinuosity": rounded("sinuosity", calls["sinuosity"]),
        "Mean Power (dB/Hz)": np.nan,
        "Tonality": rounded("tonality", calls["tonality"]),
        "Peak Freq (kHz)": khz(calls["peak_hz"]),
    }
    write_table(pd.DataFrame(table, index=calls.index), path)
