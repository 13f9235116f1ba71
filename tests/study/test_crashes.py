"""Runs that are killed, that run out of disk, or that meet another run."""

import sqlite3
import subprocess
import sys

import pytest
from pandas.testing import assert_frame_equal

import squeakscope
from squeakscope.core.errors import StudyError
from squeakscope.study import SetStatus, Study
from squeakscope.study.database import Transaction

pytestmark = pytest.mark.usefixtures("no_report")

# Runs a study, and stops dead for the test to kill it: before commit number `stop`, with the changed pages
# already spilt into the file, or else with calls.csv written but not yet in place.
STALLING_RUN = """
import pathlib, sys, time
import squeakscope
from squeakscope.study.database import Transaction

audio, output, stop = sys.argv[1:]
commits = []

def stall(*arguments):
    print("stalled", flush=True)
    time.sleep(60)

def commit(db, commit=Transaction.commit):
    if db.total_changes:
        commits.append(db)
        if str(len(commits)) == stop:
            stall()
    commit(db)

def execute(db, sql, *values, execute=Transaction.execute):
    return execute(db, "PRAGMA cache_size = 1" if "cache_spill" in sql else sql, *values)

Transaction.commit, Transaction.execute, pathlib.Path.replace = commit, execute, stall
squeakscope.run(audio, output, method="threshold")
"""


def assert_resumes_to(expected, audio, folder):
    resumed = squeakscope.run(audio, folder, method="threshold").study
    assert_frame_equal(resumed.calls(all_rows=True), expected.calls(all_rows=True))
    assert (folder / "calls.csv").read_bytes() == (expected.folder / "calls.csv").read_bytes()
    with resumed.database.read() as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert db.execute("SELECT count(*) FROM contours").fetchone() == (6,)
    assert not list(folder.glob("*partial*"))


@pytest.mark.parametrize(("stop", "finished"), [(1, None), (6, 1), ("output", 3)])
def test_a_run_killed_outright_resumes(study, audio, tmp_path, stop, finished):
    folder = tmp_path / "killed"
    command = [sys.executable, "-c", STALLING_RUN, audio, folder, str(stop)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as run:
        try:
            assert run.stdout.readline() == "stalled\n"
            if stop == "output":
                with pytest.raises(StudyError, match="another run"):
                    squeakscope.run(audio, folder)
        finally:
            run.kill()
    if finished is not None:
        assert (Study.open(folder).recordings()["status"] == "ok").sum() == finished
    assert_resumes_to(study, audio, folder)


@pytest.fixture
def fill_disk():
    """Make SQLite itself report a full disk as soon as a study's file must grow."""

    def connect(*arguments, connect=sqlite3.connect, **options):
        db = connect(*arguments, **options)
        db.execute("PRAGMA max_page_count = 1")
        return db

    return lambda patch: patch.setattr(sqlite3, "connect", connect)


def test_a_run_on_a_full_disk_says_so_and_resumes(audio, tmp_path, whistles, fill_disk, monkeypatch, cli):
    whistles(audio / "b.wav", [0.1 * number for number in range(1, 60)], duration_s=6)
    study = Study.create(tmp_path / "full")
    with monkeypatch.context() as patch:
        fill_disk(patch)
        status, printed = cli("run", audio, "-o", study.folder, "--method", "threshold")
    assert status == 1 and "Free some space" in printed and printed.count("\n") == 1
    assert study.recordings()["calls"].fillna(-1).tolist() == [4, -1, -1]
    result = squeakscope.run(audio, study.folder)
    assert (result.done, result.recordings["calls"].tolist()) == (2, [4, 59, 0])


def test_an_edit_that_cannot_be_saved_raises_and_changes_nothing(study, monkeypatch):
    def fail(db):
        raise sqlite3.OperationalError("disk I/O error")

    before = study.calls()
    with monkeypatch.context() as patch:
        commit = Transaction.commit
        patch.setattr(Transaction, "commit", lambda db: fail(db) if db.total_changes else commit(db))
        with pytest.raises(StudyError, match="disk I/O error"):
            study.edit([SetStatus(call_ids=tuple(before["call_id"]), status="rejected")])
    assert_frame_equal(study.calls(), before)
    assert study.history() == (None, None)


def test_the_review_goes_on_during_a_run(study):
    def reject_one(task, done, total):
        if task.startswith("Analysing") and study.history()[0] is None:
            study.edit([SetStatus(call_ids=(study.calls("b.wav")["call_id"][0],), status="rejected")])

    result = squeakscope.run(None, study.folder, channel=1, progress=reject_one)
    assert result.recordings["calls"].tolist() == [4, 1, 0]
