import numpy as np
import pandas as pd
import pytest
import soundfile

import squeakscope
from squeakscope.core.errors import IncompleteError, SettingsError
from tests.classification.repertoire import write_cohort
from tests.measurement.whistles import noise, through, whistle

COURSES = {
    "up": through((0, 50), (40, 70)),
    "ui": through((0, 60), (20, 75), (40, 62)),
    "c3": through((0, 55), (15, 56), (15.01, 80), (28, 80), (28.01, 52), (40, 50)),
}


@pytest.fixture
def table(tmp_path):
    starts_s = [0.2, 0.5, 0.8]
    calls = [
        whistle(course, start_s=start_s) for course, start_s in zip(COURSES.values(), starts_s, strict=True)
    ]
    soundfile.write(tmp_path / "a.wav", sum(calls) + noise(), 250_000)
    rows = {
        "recording": "a.wav",
        "start_s": starts_s,
        "end_s": np.add(starts_s, 0.04),
        "Note": ["x", "007", "z"],
    }
    pd.DataFrame(rows).to_csv(tmp_path / "given.csv", index=False)
    return tmp_path / "given.csv"


def append(table, line):
    with table.open("a") as file:
        file.write(line + "\n")


def test_calls_are_measured_and_typed_and_other_columns_survive(table, cli, tmp_path):
    status, printed = cli("classify", table, "-o", tmp_path / "out" / "calls.csv")
    calls = pd.read_csv(tmp_path / "out" / "calls.csv", dtype={"Note": str})
    assert status == 0 and "3 calls" in printed
    assert list(calls["label"]) == list(COURSES)
    assert list(calls["Note"]) == ["x", "007", "z"]
    assert set(calls["recording"]) == {"../a.wav"}
    assert calls["mean_hz"][0] == pytest.approx(60e3, abs=250)
    assert list(calls["interval_s"][1:]) == pytest.approx([0.26, 0.26])


def test_classifying_the_result_again_changes_nothing(table, tmp_path):
    squeakscope.classify(table, tmp_path / "once.csv")
    squeakscope.classify(tmp_path / "once.csv", tmp_path / "twice.csv")
    assert (tmp_path / "once.csv").read_text() == (tmp_path / "twice.csv").read_text()


def test_silent_recordings_stay_listed(table, tmp_path):
    soundfile.write(tmp_path / "silent.wav", noise(), 250_000)
    (tmp_path / "given.recordings.csv").write_text("recording,status,calls\na.wav,ok,3\nsilent.wav,ok,0\n")
    squeakscope.classify(table, tmp_path / "calls.csv")
    listed = pd.read_csv(tmp_path / "calls.recordings.csv")
    assert dict(zip(listed["recording"], listed["calls"], strict=True)) == {"a.wav": 3, "silent.wav": 0}


def test_pooling_species_and_classifier(table):
    pooled = squeakscope.classify(table, pool=6)
    assert (list(pooled["label"]), set(pooled["scheme"])) == (["rise", "ui", "split"], {"mouse-6"})
    assert list(squeakscope.classify(table, species="rat")["label"]) == ["oc", "oc", "mc"]
    assert set(squeakscope.classify(table, classifier="frequency")["label"]) == {"high"}
    with pytest.raises(SettingsError, match="7 classes"):
        squeakscope.classify(table, pool=7)


def test_rows_with_missing_audio_are_kept_and_the_exit_is_not_zero(table, cli, tmp_path):
    append(table, "gone.wav,0.1,0.2,lost")
    status, printed = cli("classify", table, "-o", tmp_path / "calls.csv")
    calls = pd.read_csv(tmp_path / "calls.csv")
    assert status == 1 and "gone.wav" in printed
    assert list(calls["label"][:3]) == list(COURSES)
    assert (calls["flags"][3], calls["Note"][3]) == ("no_audio", "lost")
    with pytest.raises(IncompleteError) as raised:
        squeakscope.classify(table)
    assert len(raised.value.result) == 4


def test_odd_boxes_do_not_stop_the_rest(table):
    append(table, "a.wav,0.3,0.3,\na.wav,7,8,")
    calls = squeakscope.classify(table)
    assert list(calls["flags"]) == ["", "", "", "empty_box", "outside_recording"]
    assert list(calls["label"]) == [*COURSES, "unsure", "unsure"]


def test_a_table_without_calls(tmp_path, cli):
    (tmp_path / "none.csv").write_text("recording,start_s,end_s\n")
    assert cli("classify", tmp_path / "none.csv", "-o", tmp_path / "calls.csv", "--pool", 6)[0] == 0
    assert pd.read_csv(tmp_path / "calls.csv").empty


def test_real_clips_need_only_their_names(data):
    rats = pd.DataFrame({"recording": [str(data / "rat-clips" / f"rat_{n:03}.wav") for n in (100, 52)]})
    calls = squeakscope.classify(rats, species="rat", sample_rate=250_000)
    assert list(calls["label"]) == ["fl", "tr"]
    assert set(squeakscope.classify(rats)["flags"]) == {"audible_rate"}


@pytest.mark.parametrize("command", ["classify", "cluster"])
@pytest.mark.parametrize(
    "text", ["0.2\t0.24\tfrom Audacity\n", "recording,start_s,end_s,status\na.wav,0.2,0.24,rejected\n"]
)
def test_a_table_is_not_replaced_by_one_that_holds_less(table, cli, command, text):
    (marks := table.with_name("a.txt")).write_text(text)
    status, printed = cli(command, marks, "-o", marks)
    assert status == 1 and "is also the input" in printed
    assert marks.read_text() == text


def test_our_own_table_may_be_typed_in_place(table):
    squeakscope.classify(table, table)
    assert list(pd.read_csv(table)["label"]) == list(COURSES)


def test_clusters_keep_silent_recordings_and_an_earlier_list_never_stays(table, tmp_path):
    table.write_text("recording,start_s,end_s\n" + "a.wav,0.2,0.24\na.wav,0.5,0.54\n" * 10)
    (given := tmp_path / "given.recordings.csv").write_text("recording,status,calls\nsilent.wav,ok,0\n")
    squeakscope.cluster(table, tmp_path / "calls.csv", clusters=2)
    assert pd.read_csv(tmp_path / "calls.recordings.csv")["calls"].tolist() == [0, 20]
    given.unlink()
    squeakscope.classify(table, tmp_path / "calls.csv")
    assert pd.read_csv(tmp_path / "calls.recordings.csv")["calls"].tolist() == [20]


def test_a_scheme_names_its_types_and_a_corrected_label_gets_its_own_name(cli, tmp_path):
    table, typed = write_cohort(tmp_path, 1), tmp_path / "typed.csv"
    assert cli("classify", table, "-o", typed, "--scheme", "holy")[0] == 0
    calls = pd.read_csv(typed)
    assert calls["label_name"][:4].tolist() == ["simple", "simple", "simple", "up jump"]
    assert set(calls["scheme"]) == {"holy"} and calls["label_score"].between(0.5, 1).all()
    calls.assign(label="down_jump").to_csv(typed, index=False)
    assert cli("convert", typed, "-o", tmp_path / "again.csv")[0] == 0
    assert set(pd.read_csv(tmp_path / "again.csv")["label_name"]) == {"down jump"}
