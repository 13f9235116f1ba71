from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.io
import soundfile

import squeakscope
from squeakscope.core.calls import calls_table
from squeakscope.core.contour import Contour
from squeakscope.core.errors import IncompleteError, OutputError, TableError
from squeakscope.io.audio import write_audio
from squeakscope.io.tables import load_calls, read_calls
from squeakscope.io.tables.formats import export_calls
from tests.io.cells import read_table

RATE = 250_000
BOX = ["start_s", "end_s", "low_hz", "high_hz"]
RAVEN = "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\tLow Freq (Hz)\tHigh Freq (Hz)"


@pytest.fixture
def folder(tmp_path):
    """Three recordings of 1 s: a.wav, b.wav and c.wav."""
    (folder := tmp_path / "lab #1").mkdir()
    for seed, name in enumerate("abc"):
        write_audio(folder / f"{name}.wav", np.random.default_rng(seed).normal(0, 0.01, RATE), RATE)
    return folder


@pytest.fixture
def calls(folder):
    return calls_table(
        {"recording": [str(folder / f"{name}.wav") for name in "aaac"], "label": ["=1+1", "up", "d", "f"]}
        | {"start_s": [0.1, 0.3, 0.5, 0.25], "end_s": [0.15, 0.35, 0.55, 0.375]}
        | {"low_hz": 40_000, "high_hz": 61_500, "status": ["kept", "noise", "rejected", "kept"]}
    )


def table(folder, name, text, **options):
    (folder / name).write_text(text, encoding="utf-8")
    return read_calls(folder / name, **options)


def names(frame):
    return [Path(name).name for name in frame["recording"]]


@pytest.mark.parametrize(
    ("name", "tool", "rows", "kept", "first"),
    [
        ("deepsqueak/mouse.mat", "DeepSqueak", 714, 714, [3.952736, 3.997536, 59375, 69687.5]),
        ("deepsqueak/rat.mat", "DeepSqueak", 638, 638, [1.567607, 1.619208, 51875, 63750]),
        ("deepsqueak/rat_v73.mat", "DeepSqueak", 638, 638, [1.567607, 1.619208, 51875, 63750]),
        ("vocalmat/audio_example.xlsx", "VocalMat", 143, 89, [4.74368, 4.754432, 51757.81, 57250.98]),
        ("audacity/labels.txt", "Audacity", 270, 270, [22.571383, 22.602415, 22427.44, 28693.93]),
        ("usvseg/clean_sparse_dat.csv", "USVSEG", 16, 16, [0.058028, 0.066028, np.nan, np.nan]),
    ],
)
def test_real_files_of_other_tools(data, name, tool, rows, kept, first):
    read = read_calls(data / "other-formats" / name)
    assert (read.format, len(read.calls), read.recordings["calls"].tolist()) == (tool, rows, [kept])
    np.testing.assert_allclose(read.calls[BOX].iloc[0], first, rtol=1e-6)


def test_real_files_that_hold_no_calls(data):
    with pytest.raises(TableError, match="without _DL"):
        load_calls(data / "other-formats" / "vocalmat" / "audio_example_DL.xlsx")
    with pytest.raises(TableError, match="no variable 'Calls'"):
        load_calls(data / "deepsqueak-networks" / "2025.02.18.Mouse.YoloR3.mat")


MUPET = (
    "Syllable number,Syllable start time (sec),Syllable end time (sec),inter-syllable interval (sec),"
    "minimum frequency (kHz),maximum frequency (kHz)\n"
)


@pytest.mark.parametrize(
    ("name", "tool", "header", "body"),
    [
        ("b.csv", "MUPET", MUPET, "1,0.25,0.5,_,40,61.5"),
        ("b_annotations.csv", "DAS", "name,start_seconds,stop_seconds,channel\n", "up,0.25,0.5,-1\nd,,,-1"),
        (
            "b_dat.csv",
            "USVSEG",
            "#,start,end,duration,maxfreq,maxamp,meanfreq,cvfreq\n",
            "1,0.25,0.5,250,1,1,1,1",
        ),
        ("b.txt", "Audacity", "", '0,25\t0,5\t"start" of it\n\\\t40000,0\t61500,0\n'),
        ("b.Table.1.selections.txt", "Raven", f"{RAVEN}\n", "1\tSpectrogram 1\t1\t0.25\t0.5\t40000\t61500"),
        ("B.csv", "Squeakscope", "Onset (ms),Duration (ms),Low (kHz),High (kHz)\n", "250,250,40,61.5"),
    ],
)
def test_a_table_finds_the_audio_it_is_named_after_even_when_empty(folder, name, tool, header, body):
    read = table(folder, name, header + body)
    assert (read.format, names(read.calls)) == (tool, ["b.wav"])
    band = [np.nan, np.nan] if tool in ("DAS", "USVSEG") else [40_000, 61_500]
    np.testing.assert_allclose(read.calls[BOX].iloc[0], [0.25, 0.5, *band])
    empty = table(folder, name, header)
    assert (len(empty.calls), names(empty.recordings), empty.recordings["calls"][0]) == (0, ["b.wav"], 0)


def test_audacity_points_and_labels_without_frequencies(folder):
    calls = table(folder, "a.txt", "0.1\t0.1\n0.2\t0.3\tNoise\n\\\t-1\t5000\n0.4\t0.5\t007\n").calls
    assert calls[["label", "status"]].values.tolist() == [["", "kept"], ["Noise", "noise"], ["007", "kept"]]
    np.testing.assert_array_equal(calls[["low_hz", "high_hz"]], [[np.nan] * 2, [np.nan, 5000], [np.nan] * 2])


def test_raven_lists_a_selection_once_for_each_view(folder):
    rows = "1\tWaveform 1\t1\t0.1\t0.2\t0\t9\t3\ttrill\n1\tSpectrogram 1\t1\t0.1\t0.2\t5\t9\t3\ttrill\n"
    calls = table(folder, "a.txt", f"{RAVEN}\tPower\tMy kinds\n{rows}").calls
    assert calls[["low_hz", "label", "Power"]].values.tolist() == [[5, "trill", 3]]


@pytest.mark.parametrize(
    ("columns", "first", "second"),
    [
        ("Begin Path\tFile Offset (s)", "0.5\t0.6\tD:\\x\\a.wav\t0.5", "2.25\t2.5\tD:\\x\\c.wav\t0.25"),
        ("Begin File", "0.5\t0.6\ta.wav", "1.25\t1.5\tc.wav"),
        ("Begin File", "0.5\t0.6\ta.wav", "2.25\t2.5\tc.wav"),
        ("Begin File", "0.5\t0.6\ta.wav", "0.25\t0.5\tc.wav"),
    ],
)
def test_raven_times_that_run_on_become_those_of_each_file(folder, columns, first, second):
    calls = table(folder, "all.txt", f"Begin Time (s)\tEnd Time (s)\t{columns}\n{first}\n{second}").calls
    assert calls["recording"].tolist() == [str(folder / "a.wav"), str(folder / "c.wav")]
    np.testing.assert_allclose(calls[["start_s", "end_s"]], [[0.5, 0.6], [0.25, 0.5]])


def test_mouse_times_run_on_through_a_silent_file(folder):
    text = (
        '# Project name: x\n# cage: "2,"\n# Audio files: /old/a.wav,/old/b.wav,/old/c.wav\n'
        "Begin Time (s),End Time (s),Low Freq (Hz),High Freq (Hz),USV TYPE\n0.5,0.6,1,2,fl\n2.25,2.5,1,2,tr\n"
    )
    read = table(folder, "project.csv", text)
    assert (read.format, names(read.calls), read.calls["start_s"][1]) == ("MoUSE", ["a.wav", "c.wav"], 0.25)
    assert read.recordings["calls"].tolist() == [1, 0, 1]
    (folder / "b.wav").unlink()
    with pytest.raises(TableError, match=r"lengths are needed.*b\.wav"):
        table(folder, "project.csv", text)


def test_an_older_deepsqueak_file_with_rejected_calls(folder):
    kinds = [(name, object) for name in ("Box", "Audio", "Score", "Type", "Accept")]
    rows = [([0.1, 40.0, 0.05, 21.5], np.zeros(9), 0.9, "USV", accept) for accept in (1, 0)]
    (folder / "Detections").mkdir()
    path = folder / "Detections" / "b 2021-05-01  3_04 PM.mat"
    scipy.io.savemat(path, {"Calls": np.array(rows, kinds)})
    calls = load_calls(path)
    assert (calls["status"].tolist(), calls["recording"][0]) == (["kept", "rejected"], str(folder / "b.wav"))
    np.testing.assert_allclose(calls[BOX].iloc[0], [0.1, 0.15, 40_000, 61_500])
    content = path.read_bytes()
    scipy.io.savemat(
        path, {"Calls": np.empty((0, 0)), "audiodata": {"Filename": "C:\\x\\c.wav", "Duration": 1}}
    )
    assert read_calls(path).recordings[["recording", "calls", "duration_s"]].values.tolist() == [
        [str(folder / "c.wav"), 0, 1]
    ]
    for keep in range(20, len(content), 150):
        path.write_bytes(content[:keep])
        with pytest.raises(TableError):
            load_calls(path)


def test_audio_is_never_found_by_a_similar_name(folder):
    (folder / "c.wav").rename(folder / "pup10.wav")
    typed = ["pup1.wav", "day1/a.wav", "D:\\day1\\b.wav", "D:\\day2\\b.wav", "D:\\day1\\PUP10.wav"]
    found = table(folder, "x.csv", "\n".join(["recording", *typed])).calls["recording"]
    assert [Path(name).is_file() for name in found] == [False, False, False, False, True]
    assert found.nunique() == 5


def test_audio_elsewhere_can_be_named(folder, tmp_path):
    (tables := tmp_path / "far" / "away").mkdir(parents=True)
    assert table(tables, "b.txt", "0\t1", audio=tmp_path).calls["recording"][0] == str(folder / "b.wav")
    assert table(tables, "b.txt", "0\t1", audio=folder / "c.wav").calls["recording"][0] == str(
        folder / "c.wav"
    )
    write_audio(tmp_path / "other" / "b.wav", np.zeros(9), RATE)
    with pytest.raises(TableError, match="could be any of"):
        table(tables, "b.txt", "0\t1", audio=tmp_path)


def test_silent_and_failed_recordings_survive_conversion(folder):
    (folder / "calls.recordings.csv").write_text(
        "recording,status,calls,duration_s,error\na.wav,ok,1,1,\nb.wav,ok,0,1,\nc.wav,failed,,,damaged\n"
    )
    (folder / "calls.csv").write_text("recording,start_s,end_s\na.wav,0.1,0.2\n")
    squeakscope.convert(folder / "calls.csv", folder / "out" / "copy.xlsx")
    recordings = read_calls(folder / "out" / "copy.xlsx").recordings
    assert recordings["recording"].tolist() == [str(folder / f"{name}.wav") for name in "abc"]
    assert recordings["calls"].tolist() == [1, 0, pd.NA]
    assert recordings["error"].tolist() == ["", "", "damaged"]


@pytest.mark.parametrize("all_rows", [False, True])
@pytest.mark.parametrize(
    ("to", "name"),
    [
        *(("csv", "x.csv"), ("tsv", "x.tsv"), ("excel", "x.xlsx"), ("deepsqueak", "x.xlsx")),
        *(("raven", "x.txt"), ("raven", "x"), ("mouse", "x.csv"), ("mouse", "x"), ("audacity", "x")),
    ],
)
def test_exports_read_back(folder, calls, to, name, all_rows):
    path = export_calls(calls, folder / name, to, all_rows=all_rows, recordings=[folder / "b.wav"])
    files = sorted(path.iterdir()) if path.is_dir() else [path]
    assert len(files) == (1 if "." in name else 3)
    read = pd.concat(map(load_calls, files), ignore_index=True)
    expected = calls if all_rows else calls.iloc[[0, 3]]
    assert read[["recording", "status"]].values.tolist() == expected[["recording", "status"]].values.tolist()
    assert read["label"][read["status"] == "kept"].tolist() == ["=1+1", "f"]
    np.testing.assert_allclose(read[BOX], expected[BOX])


@pytest.mark.parametrize("to", ["raven", "mouse", "audacity", "deepsqueak", "contours", "clips"])
def test_a_table_without_calls_exports(folder, to):
    path = folder / {"raven": "x.txt", "deepsqueak": "x.xlsx", "clips": "x"}.get(to, "x.csv")
    assert export_calls(calls_table(), path, to, contours=[], recordings=[folder / "a.wav"]).exists()


def test_a_joined_raven_table_runs_on_and_gives_offsets(folder, calls):
    export_calls(calls.assign(high_hz=np.nan), folder / "x.txt", "raven", recordings=[folder / "b.wav"])
    last = pd.read_csv(folder / "x.txt", sep="\t").iloc[-1]
    assert last[["Begin Time (s)", "File Offset (s)", "High Freq (Hz)"]].tolist() == [2.25, 0.25, RATE / 2]
    assert last[["View", "Begin Path", "Annotation"]].tolist() == [
        "Spectrogram 1",
        str(folder / "c.wav"),
        "f",
    ]


def test_recordings_of_one_name_get_separate_files(tmp_path):
    recordings = [tmp_path / name for name in ("1/T1.wav", "2/T1.wav", "2/T1.flac")]
    export_calls(calls_table(), tmp_path / "out", "audacity", recordings=recordings)
    written = {path.relative_to(tmp_path / "out").as_posix() for path in tmp_path.rglob("*.txt")}
    assert written == {"1/T1.txt", "2/T1.wav.txt", "2/T1.flac.txt"}


def test_contours_follow_their_calls(folder, calls):
    contours = [Contour(np.arange(3.0), np.array([1, 2, 9]) * 1e4 + row, np.zeros(3)) for row in range(4)]
    points = read_table(export_calls(calls, folder / "x.csv", "contours", contours=contours))
    assert points[["recording", "call_id", "frequency_hz"]].values.tolist()[2:4] == [
        ["a.wav", 1, 90_000],
        ["c.wav", 4, 10_003],
    ]
    export_calls(calls, folder / "x.xlsx", "deepsqueak", contours=contours)
    assert pd.read_excel(folder / "x.xlsx", engine="openpyxl")["Principal Frequency (kHz)"].tolist() == [
        20,
        20.003,
    ]


def test_clips_hold_the_very_samples_and_replace_only_clips(folder, calls):
    export_calls(calls, folder / "clips", "clips", all_rows=True)
    export_calls(calls, folder / "clips", "clips")
    clips = load_calls(folder / "clips" / "clips.csv")
    assert sorted(path.name for path in (folder / "clips").glob("*.wav")) == ["a_00001.wav", "c_00004.wav"]
    clip = soundfile.read(clips["recording"][1])[0][round(clips["start_s"][1] * RATE) :][:31_250]
    np.testing.assert_array_equal(clip, soundfile.read(folder / "c.wav")[0][62_500:93_750])
    with pytest.raises(OutputError, match="holds recordings"):
        export_calls(calls, folder, "clips")
    (folder / "a.wav").unlink()
    with pytest.raises(IncompleteError, match=r"a\.wav"):
        export_calls(calls, folder / "clips", "clips")
    assert names(load_calls(folder / "clips" / "clips.csv")) == ["c_00004.wav"]


def test_convert_with_columns_named_by_the_user(folder, cli):
    (avisoft := folder / "b.txt").write_text("1\tup\t0,25\t0,5\t40,5\n2\tnoise\t0,6\t0,7\t41\n")
    status, printed = cli("convert", avisoft, "-o", folder / "out.csv")
    assert (status, "--column" in printed) == (1, True)
    pairs = [f"--column={pair}" for pair in ("label=2", "start_s=3", "end_s=4", "mean_khz=5")]
    status, printed = cli("convert", avisoft, "-o", folder / "out.csv", *pairs)
    assert (status, "1 noise or rejected" in printed) == (0, True)
    written = pd.read_csv(folder / "out.csv")[["recording", "label", "start_s", "end_s", "mean_hz"]]
    assert written.values.tolist() == [["b.wav", "up", 0.25, 0.5, 40_500]]


def test_convert_measures_contours(folder):
    time_s = np.arange(RATE) / RATE
    tone = 0.2 * np.sin(2 * np.pi * 60_000 * time_s) * (np.abs(time_s - 0.5) < 0.02)
    write_audio(folder / "a.wav", tone + np.random.default_rng(0).normal(0, 0.002, RATE), RATE)
    (folder / "a.txt").write_text("0.48\t0.52\n")
    points = read_table(squeakscope.convert(folder / "a.txt", folder / "points.csv", to="contours").path)
    assert points["frequency_hz"].median() == pytest.approx(60_000, abs=200)


@pytest.mark.parametrize(
    ("output", "to", "cause"),
    [
        ("a.txt", "audacity", "write over"),
        (".", "audacity", "write over"),
        ("a.wav", "csv", "audio file"),
        ("x.csv", "excel", "Use .xlsx"),
        ("x.mat", "deepsqueak", "does not export"),
        ("x.csv", "praat", "Choose from"),
    ],
)
def test_convert_refuses_to_do_harm(folder, cli, output, to, cause):
    (folder / "a.txt").write_text("0.1\t0.2\n")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    status, printed = cli("convert", folder / "a.txt", "-o", folder / output, "--to", to)
    assert (status, cause in printed) == (1, True)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_the_table_of_a_study_finds_its_audio_through_the_recordings_table(folder, tmp_path):
    (study := tmp_path / "study").mkdir()
    rows = "".join(f"{name}.wav,ok,0,../{folder.name}/{name}.wav\n" for name in "ab")
    (study / "recordings.csv").write_text(f"recording,status,calls,path\n{rows}")
    read = table(study, "calls.csv", "recording,start_s,end_s\nb.wav,0,1")
    assert read.calls["recording"].tolist() == [str(folder / "b.wav")]
    assert read.recordings["calls"].tolist() == [0, 1]


def test_excel_may_be_called_xlsx(folder, calls):
    assert len(load_calls(squeakscope.convert(calls, folder / "out.xlsx", to="XLSX").path)) == 2


def test_folders_tell_recordings_of_one_name_apart_at_any_depth(tmp_path):
    paths = [tmp_path / "audio" / "2024" / day / "T1.wav" for day in ("day1", "day2")]
    for path in paths:
        write_audio(path, np.zeros(10), RATE)
    (tmp_path / "t.csv").write_text("recording\nD:\\lab\\Day1\\T1.wav\nD:\\lab\\Day2\\t1.WAV\n")
    assert load_calls(tmp_path / "t.csv", audio=tmp_path / "audio")["recording"].tolist() == list(
        map(str, paths)
    )


@pytest.mark.parametrize(
    ("to", "name"), [("raven", "c.Table.1.selections.txt"), ("audacity", "c.txt"), ("mouse", "c.csv")]
)
def test_a_folder_export_replaces_an_earlier_one_but_not_the_laboratorys_marks(folder, calls, to, name):
    for _ in range(2):
        export_calls(calls, folder / "out", to)
    (folder / name).write_text(RAVEN)
    before = set(folder.iterdir())
    with pytest.raises(OutputError, match="your own marks"):
        export_calls(calls, folder, to)
    assert ((folder / name).read_text(), set(folder.iterdir())) == (RAVEN, before)
