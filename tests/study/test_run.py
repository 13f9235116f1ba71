import os
import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import squeakscope
from squeakscope.core.errors import (
    AudioError,
    CancelledError,
    IncompleteError,
    SettingsError,
    StudyError,
    TableError,
)
from squeakscope.study import Relabel, Study
from squeakscope.study.files import relink

pytestmark = pytest.mark.usefixtures("no_report")


def counts(study):
    table = pd.read_csv(study.folder / "recordings.csv")
    return dict(zip(table["recording"], table["calls"].fillna(-1), strict=True))


def flags(study):
    return {name: flag for name, flag in study.recordings()[["recording", "flags"]].to_numpy() if flag}


def again(study, folder=None, **options):
    return squeakscope.run(folder, study.folder, **options)


def label_first_call(study, recording="a.wav"):
    study.edit([Relabel(call_ids=(study.calls(recording)["call_id"][0],), label="mine")])


def labelled(study):
    return study.calls().query("label == 'mine'")["recording"].tolist()


def test_a_run_gives_the_calls_of_detect_and_keeps_the_silent(study, audio):
    assert counts(study) == {"a.wav": 4, "b.wav": 2, "c.wav": 0}
    detected = squeakscope.detect(audio, method="threshold").drop(columns=["recording", "call_id"])
    assert_frame_equal(study.calls()[detected.columns], detected)
    assert pd.read_csv(study.folder / "calls.csv")["recording"].tolist() == ["a.wav"] * 4 + ["b.wav"] * 2
    (run,) = study.runs()
    assert (run["version"], run["recipe"]["detector"]["method"]) == (squeakscope.__version__, "threshold")


def test_an_unchanged_run_writes_nothing(study):
    def times():
        return [(study.folder / name).stat().st_mtime_ns for name in ("study.sqlite", "calls.csv")]

    before = times()
    assert again(study).done == 0
    assert times() == before


def test_outputs_are_written_again_after_an_edit_or_their_loss(study):
    label_first_call(study)
    again(study)
    assert pd.read_csv(study.folder / "calls.csv")["label"][0] == "mine"
    (study.folder / "calls.csv").write_text("spoilt")
    again(study)
    assert len(pd.read_csv(study.folder / "calls.csv")) == 6


def test_only_new_and_changed_files_are_analysed(study, audio, whistles):
    whistles(audio / "day 2" / "a.wav", [0.5], seed=7)
    whistles(audio / "b.wav", [0.1, 0.4, 0.7], seed=8)
    os.utime(audio / "a.wav", (1e9, 1e9))
    assert again(study).done == 2
    assert counts(study) == {"a.wav": 4, "b.wav": 3, "c.wav": 0, "day 2/a.wav": 1}


def test_options_change_the_stored_settings_and_are_kept(study):
    assert again(study, species="rat", denoise="sdts").done == 3
    assert again(study).done == again(study, species="rat", denoise="sdts").done == 0
    assert set(study.calls()["scheme"]) == {"rat"}
    assert again(study, denoise="none").done == 3
    assert (study.recipe.denoiser, study.recipe.species) == (None, "rat")


def test_a_named_method_starts_afresh_and_a_missing_model_changes_nothing(study):
    defaults = study.recipe
    again(study, values={"low_hz": 40_000}, denoise="sdts")
    again(study, method="threshold")
    with pytest.raises(SettingsError, match=r"lost\.sqm"):
        again(study, method="squeaknet", model="lost.sqm")
    assert study.recipe == defaults


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow only Unicode in names")
def test_a_name_that_is_not_unicode_is_analysed(study, audio):
    shutil.copy(audio / "a.wav", audio / os.fsdecode(b"m\xe4use.wav"))
    assert again(study).recordings["calls"].tolist() == [4, 2, 0, 4]


def test_a_bad_file_is_missing_not_zero_and_is_tried_again(study, audio, cli):
    label_first_call(study)
    good = (audio / "a.wav").read_bytes()
    (audio / "a.wav").write_bytes(b"not sound")
    status, printed = cli("run", audio, "-o", study.folder)
    assert status == 1 and "a.wav" in printed and "3 (2 unchanged, 1 failed)" in printed
    assert counts(study) == {"a.wav": -1, "b.wav": 2, "c.wav": 0}
    stamp = study.stamp
    with pytest.raises(IncompleteError) as failure:
        again(study)
    assert (failure.value.result.done, study.stamp) == (1, stamp)
    (audio / "a.wav").write_bytes(good)
    again(study)
    assert counts(study)["a.wav"] == 4 and labelled(study) == ["a.wav"]


def test_a_bad_file_that_is_taken_away_leaves_the_study(study, audio):
    (audio / "bad.wav").touch()
    with pytest.raises(IncompleteError):
        again(study)
    (audio / "bad.wav").unlink()
    again(study)
    assert list(counts(study)) == ["a.wav", "b.wav", "c.wav"]


def test_a_review_is_not_laid_over_other_audio_of_the_same_name(study, audio, whistles):
    label_first_call(study)
    whistles(audio / "a.wav", [0.2], seed=9)
    assert "set aside" in again(study).notes[0]
    assert labelled(study) == []


@pytest.mark.parametrize("carry", [shutil.move, shutil.copytree])
def test_a_study_travels_with_its_audio(study, audio, tmp_path, carry):
    label_first_call(study)
    (tmp_path / "new").mkdir()
    for folder in (audio, study.folder):
        carry(folder, tmp_path / "new" / folder.name)
    moved = Study.open(tmp_path / "new" / "study")
    assert moved.audio_folder == tmp_path / "new" / "audio"
    assert moved.open_recording("a.wav").duration_s == 1.5
    assert again(moved).done == 0 and labelled(moved) == ["a.wav"]


def test_a_study_moved_alone_still_finds_its_audio(study, audio, tmp_path):
    shutil.move(study.folder, tmp_path / "far" / "away")
    assert Study.open(tmp_path / "far" / "away").audio_folder == audio


def test_lost_audio_is_relinked_by_content_not_by_name(study, audio, tmp_path, whistles):
    label_first_call(study)
    elsewhere = tmp_path / "elsewhere"
    whistles(elsewhere / "b.wav", [0.3, 0.9], seed=9)
    shutil.move(audio / "a.wav", elsewhere / "renamed.wav")
    shutil.rmtree(audio)
    assert relink(study, elsewhere) == ["b.wav", "c.wav"]
    assert labelled(study) == ["renamed.wav"]
    assert study.open_recording("renamed.wav").duration_s == 1.5
    with pytest.raises(AudioError, match="not the file"):
        study.open_recording("b.wav")


def test_files_that_swap_names_keep_their_own_calls(study, audio):
    label_first_call(study)
    for old, new in (("a", "x"), ("b", "a"), ("x", "b")):
        (audio / f"{old}.wav").rename(audio / f"{new}.wav")
    os.utime(audio / "a.wav", (1e9, 1e9))
    assert again(study).done == 0
    assert counts(study) == {"a.wav": 2, "b.wav": 4, "c.wav": 0} and labelled(study) == ["b.wav"]


def test_missing_audio_keeps_its_calls_but_cannot_follow_new_settings(study, audio):
    (audio / "b.wav").unlink()
    assert "b.wav" in again(study).notes[0]
    assert counts(study)["b.wav"] == 2 and flags(study) == {"b.wav": "audio_missing"}
    with pytest.raises(IncompleteError, match=r"b\.wav"):
        again(study, species="rat")
    assert flags(study) == {"b.wav": "audio_missing;other_settings"}


def test_another_folder_does_not_displace_the_studys_recordings(study, tmp_path, whistles):
    whistles(tmp_path / "day2" / "a.wav", [0.5], seed=9)
    with pytest.raises(StudyError, match="holds them all"):
        again(study, tmp_path / "day2")
    assert again(study, tmp_path).done == 1
    assert counts(study) == {"audio/a.wav": 4, "audio/b.wav": 2, "audio/c.wav": 0, "day2/a.wav": 1}


def test_duplicates_are_flagged(study, audio):
    shutil.copy(audio / "a.wav", audio / "d.wav")
    again(study)
    assert flags(study) == {"d.wav": "duplicate"}


def test_a_new_sample_rate_is_refused_once_there_are_edits(study):
    label_first_call(study)
    with pytest.raises(StudyError, match="sample rate"):
        again(study, sample_rate=300_000)
    settings = study.recipe_settings()
    assert again(study, sample_rate=250_000).done == again(study, settings=settings).done == 3


def test_a_cancelled_run_resumes(audio, tmp_path):
    def cancel(task, done, total):
        if "c.wav" in task:
            raise CancelledError

    with pytest.raises(CancelledError):
        squeakscope.run(audio, tmp_path / "study", method="threshold", progress=cancel)
    study = Study.open(tmp_path / "study")
    assert study.recordings()["status"].tolist() == ["ok", "ok", "failed"]
    assert again(study).done == 1


def test_channels_of_different_animals_are_never_merged(tmp_path, whistles):
    whistles(tmp_path / "audio" / "pair.wav", [0.2, 0.6], [0.2, 0.9])
    sheet = tmp_path / "sheet.csv"
    sheet.write_text("recording,channel,animal\npair.wav,1,m1\npair.wav,2,m1\n")
    study = squeakscope.run(tmp_path / "audio", tmp_path / "study", sheet=sheet, method="threshold").study
    assert counts(study) == {"pair.wav": 3}
    sheet.write_text("recording,channel,animal\npair.wav,1,m1\npair.wav,2,m2\n")
    again(study)
    calls = study.calls().sort_values(["channel", "start_s"])
    assert calls["channel"].tolist() == [1, 1, 2, 2]
    assert calls["interval_s"].fillna(0).tolist() == pytest.approx([0, 0.36, 0, 0.66], abs=0.005)


def test_unmatched_rows_and_files_are_named(study, tmp_path, monkeypatch):
    monkeypatch.undo()
    monkeypatch.chdir(tmp_path)
    sheet = Path("sheet.csv")
    sheet.write_text("Recording;Animal\nA;007\nb.wav;008\nb1.wav;009\n")
    result = again(study, sheet=sheet)
    assert result.done == 0
    assert "b1.wav" in " ".join(result.notes) and "c.wav" in " ".join(result.notes)
    written = result.report.stat().st_mtime_ns
    assert again(study).notes == result.notes
    assert result.report.stat().st_mtime_ns == written
    sheet.unlink()
    gone, *notes = again(study).notes
    assert "the animal sheet is gone" in gone and notes == result.notes
    assert study.sheet()["animal"].tolist() == ["007", "008", "009"]


@pytest.mark.parametrize(
    ("text", "options"),
    [("recording,group\nx.wav,1\n", {}), ("recording,group\na.wav,1\n", {"compare": "sex"})],
)
def test_a_useless_sheet_is_refused_before_any_work(audio, tmp_path, text, options):
    (tmp_path / "sheet.csv").write_text(text)
    with pytest.raises(TableError):
        squeakscope.run(
            audio, tmp_path / "study", sheet=tmp_path / "sheet.csv", method="threshold", **options
        )
    assert not (tmp_path / "study").exists()


def test_a_users_files_are_not_overwritten(audio):
    (audio / "animals.csv").write_text("recording\na.wav\n")
    with pytest.raises(StudyError, match=r"animals\.csv"):
        squeakscope.run(audio, audio, method="threshold")
    assert (audio / "animals.csv").read_text() == "recording\na.wav\n"
