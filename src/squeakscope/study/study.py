"""`Study`: the one way to read and change a study."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from squeakscope.core.arrays import Columns
from squeakscope.core.calls import KEPT, REJECTED, with_type_names
from squeakscope.core.contour import Contour
from squeakscope.core.errors import StudyError
from squeakscope.core.schemes import SCHEMES
from squeakscope.io.audio.files import natural_path_key
from squeakscope.io.tables.frames import AUDIO_FOLDER
from squeakscope.pipeline.recipe import Recipe, scheme_in
from squeakscope.pipeline.runner import RecordingResult
from squeakscope.study import journal, naming, overlay, review, storing
from squeakscope.study.accuracy import AccuracyCheck
from squeakscope.study.columns import join, take, to_table
from squeakscope.study.database import Transaction
from squeakscope.study.edits import Edit, Relabel, SetStatus
from squeakscope.study.guesses import count_guesses
from squeakscope.study.identity import Identity
from squeakscope.study.journal import ConflictError, Direction, Editor, Step
from squeakscope.study.measuring import Measurer
from squeakscope.study.notices import notices
from squeakscope.study.recipes import classifier_checksum
from squeakscope.study.record import Record
from squeakscope.study.review import Change

type CallIds = int | Iterable[int] | pd.DataFrame


class Study(Record):
    """A study: its recordings, their calls, and the review of those calls.

    Get one from `Study.open(folder)`, or from the result of `run`. It holds no file open and needs no closing.
    Several programs may use one study at once, and a change is on disk when its method returns.

    Parameters
    ----------
    folder : path
        The study's folder. `Study.open` also checks that a study is there.

    Examples
    --------
    >>> result = squeakscope.run("recordings", "study")
    >>> study = squeakscope.Study.open("study")
    >>> len(study.recordings())
    4
    """

    def __init__(self, folder: str | Path) -> None:
        super().__init__(folder)
        self.database = replace(self.database, upgrade=self._upgrade)
        self.accuracy = AccuracyCheck(self.database)

    def __repr__(self) -> str:
        try:
            table = self.recordings()
        except StudyError:
            return f"Study({str(self.folder)!r})"
        counts = {
            "recordings": len(table),
            "kept calls": table["calls"].sum(),
            "checked": table["reviewed"].sum(),
        }
        counts |= {"failed recordings": failed} if (failed := (table["status"] != "ok").sum()) else {}
        facts = ", ".join(f"{what}: {count:,}" for what, count in counts.items())
        return f"<Study {self.info.name!r} in {self.folder} ({facts})>"

    def recordings(self) -> pd.DataFrame:
        """One row a recording, by name.

        `status` is ok or failed; `calls` counts kept calls after review and is blank for a failed one,
        which has an `error`. One that a stopped run did not reach is failed too. Then `duration_s`,
        `sample_rate`, `channels`, `low_hz`, `high_hz` (blank if imported without audio), `flags` joined
        by ";", `origin` (run or import), `run_id`, `checksum`, `reviewed` (the calls that a person has
        checked, rejected ones included) and `rejected`.
        """
        table = self._recordings()
        with self.database.read() as db:
            counts = [overlay.review_counts(db, one) for one in table.pop("recording_id").tolist()]
        gained, reviewed, rejected = np.array(counts, np.int64).reshape(-1, 3).T
        ok = table["status"] == "ok"
        return table.assign(calls=table["calls"] + gained, reviewed=reviewed * ok, rejected=rejected * ok)

    def removed_recordings(self) -> list[str]:
        """Those that `RemoveRecordings` took out."""
        with self.database.read() as db:
            names = [
                name
                for (name,) in db.execute(
                    "SELECT recording FROM removed JOIN files USING (recording_id) WHERE NOT aside"
                )
            ]
        return sorted(names, key=natural_path_key)

    def notices(self, *, waiting: bool = True) -> list[str]:
        """What anyone who uses the study's calls should know first, such as that a run was stopped.

        `waiting` includes audio files that no run has reached.
        """
        return notices(self, waiting)

    def calls(
        self,
        recording: str | None = None,
        *,
        start_s: float = -np.inf,
        end_s: float = np.inf,
        all_rows: bool = False,
        columns: Sequence[str] | None = None,
    ) -> pd.DataFrame:
        """The calls table after review, of one recording or all, by recording and then by time.

        It holds the kept calls that touch the time range; `all_rows` adds noise and rejected ones.
        `recording` is relative to the last column, `audio_folder`. After the standard columns come `reviewed` (a person
        has edited the call in any way), `relabelled` (a person gave its label) and, once calls have been
        clustered, `cluster`. Naming `columns` saves memory.
        """
        parts = []
        for calls in self._each(recording):
            wanted = ~((calls["end_s"] < start_s) | (calls["start_s"] > end_s))
            names = calls if columns is None else [name for name in calls if name in ("call_id", *columns)]
            rows = wanted if all_rows else wanted & (calls["status"] == KEPT)
            parts.append(take({name: calls[name] for name in names}, rows))
        table = to_table(join(parts))
        folder = str(self.audio_folder or self.folder)
        table = (
            with_type_names(table).assign(audio_folder=folder)
            if columns is None
            else table.reindex(columns=list(columns))
        )
        table.attrs = {AUDIO_FOLDER: folder, "sample_rate": self.setting("recipe", {}).get("sample_rate")}
        return table

    def calls_by_id(self, call_ids: Iterable[int]) -> pd.DataFrame:
        """These calls in the order given, whatever their status. Ids that are no call are left out.

        Their `interval_s` is blank.
        """
        with self.database.read() as db:
            return to_table(overlay.find_calls(db, list(call_ids)))

    def contours(self, call_ids: Iterable[int]) -> list[Contour]:
        """A contour for each id, in order; an empty one where none was measured."""
        with self.database.read() as db:
            return overlay.read_contours(db, call_ids)

    @property
    def revision(self) -> int:
        """Rises with each edit, undo and redo, and whenever calls that were there are replaced."""
        return self.setting("revision", 0)

    def accept(self, ids: CallIds) -> Change:
        """Confirm calls. Each then keeps its box and type through any analysis, import or classifier.

        Parameters
        ----------
        ids : int, sequence of int, or DataFrame
            Values of `call_id`, or rows of the study's calls. Noise and rejected rows become kept calls.

        Returns
        -------
        Change
            The calls as they now are. `undo()` takes the change back.

        Examples
        --------
        >>> study = squeakscope.run("recordings", "study").study
        >>> change = study.accept(study.calls()["call_id"][:3])
        >>> change.summary, change.calls["reviewed"].tolist()
        ('Accept 3 calls', [True, True, True])
        >>> study.undo().summary
        'Accept 3 calls'
        """
        return self._judge(ids, SetStatus, status=KEPT)

    def reject(self, ids: CallIds) -> Change:
        """Mark calls as no calls. They no longer count, and no later analysis brings them back.

        Parameters
        ----------
        ids : int, sequence of int, or DataFrame
            Values of `call_id`, or rows of the study's calls.

        Returns
        -------
        Change
            The rejected rows, which `calls(all_rows=True)` still lists. `undo()` takes the change back.

        Examples
        --------
        >>> study = squeakscope.run("recordings", "study").study
        >>> calls = study.calls()
        >>> change = study.reject(calls.nsmallest(2, "snr_db"))
        >>> len(calls) - len(study.calls())
        2
        >>> study.undo().summary
        'Reject 2 calls'
        """
        return self._judge(ids, SetStatus, status=REJECTED)

    def relabel(self, ids: CallIds, label: str) -> Change:
        """Give calls a type, which no classifier will change.

        Parameters
        ----------
        ids : int, sequence of int, or DataFrame
            Values of `call_id`, or rows of the study's calls. Noise rows become kept; rejected ones stay so.
        label : str
            One of the study's types, in any letter case, or a new one.

        Returns
        -------
        Change
            The calls as they now are. `undo()` takes the change back.

        Examples
        --------
        >>> study = squeakscope.run("recordings", "study").study
        >>> study.relabel(study.calls()["call_id"][0], "UP").calls["label"].tolist()
        ['up']
        >>> study.undo().summary
        'Label a call as up'
        """
        return self._judge(ids, Relabel, label=label)

    def edit(
        self,
        edits: Sequence[Edit],
        *,
        revision: int | None = None,
        editor: Editor | None = None,
        token: str | None = None,
    ) -> Change:
        """Apply edits in order as one step, which one `undo` takes back. If one fails, none is saved.

        With the `revision` that the user last saw, ConflictError is raised if the study has moved on.
        A `token` names the request: sent again, it changes nothing and gets the same answer.
        """
        if not edits:
            raise StudyError("There is no edit to save. Give at least one.")

        def make(db: Transaction) -> tuple[Step, list[int]]:
            making = review.Review(self, Step.begin(db, editor))
            summaries = [making.apply(edit) for edit in edits]
            making.step.set("summary", review.summarise(edits, summaries))
            return making.step, making.neighbours

        return self._save(make, revision, token)

    def undo(
        self, *, revision: int | None = None, editor: Editor | None = None, token: str | None = None
    ) -> Change:
        """Take back the latest step, or the `editor`'s. The history lies in the study, so it outlasts a restart."""
        return self._save(lambda db: self._turn(db, "undo", editor), revision, token)

    def redo(
        self, *, revision: int | None = None, editor: Editor | None = None, token: str | None = None
    ) -> Change:
        """Make again the step that was last taken back."""
        return self._save(lambda db: self._turn(db, "redo", editor), revision, token)

    def history(self, editor: Editor | None = None) -> tuple[str | None, str | None]:
        """The summaries of what `undo` and `redo` would do; None where there is nothing."""
        with self.database.read() as db:
            undo, redo = journal.next_step(db, "undo", editor), journal.next_step(db, "redo", editor)
            return undo.get("summary") if undo else None, redo.get("summary") if redo else None

    def has_saved(self, token: str | None) -> bool:
        """Whether a request with this token has been carried out."""
        with self.database.read() as db:
            return journal.earlier_outcome(db, token) is not None

    def type_names(self, recipe: Recipe | None = None) -> dict[str, str]:
        """The published types that the review has renamed, or those of a recipe's classifier, and their new names."""
        checksum = classifier_checksum(recipe) if recipe else None
        with self.database.read() as db:
            return naming.type_names(db, naming.named_since(db, checksum))

    def type_meanings(self) -> dict[str, str]:
        """What each published type is called here, and which of the scheme's types that name now stands for."""
        names = self.type_names()
        merged: dict[str, list[str]] = {}
        for code, meaning in SCHEMES[scheme_in(self.recipe_settings())].items():
            merged.setdefault(names.get(code, code), []).append(meaning)
        return {name: " or ".join(meanings) for name, meanings in merged.items()}

    def retyped_count(self) -> int:
        """How many calls have their type from a classifier that was applied after their analysis."""
        with self.database.read() as db:
            return count_guesses(db)

    def set_clusters(self, clusters: pd.DataFrame) -> None:
        """Replace all clusters by a table of `call_id`, `cluster`, and optionally `x` and `y` on the map."""
        table = clusters.reindex(columns=["call_id", "cluster", "x", "y"]).dropna(subset="cluster")
        with self.database.write() as db:
            db.execute("DELETE FROM clusters")
            rows = zip(*(table[name].tolist() for name in table), strict=True)
            db.executemany("INSERT OR REPLACE INTO clusters VALUES (?, ?, ?, ?)", rows)

    def clusters(self) -> pd.DataFrame:
        """What `set_clusters` stored."""
        with self.database.read() as db:
            rows = db.execute("SELECT * FROM clusters").fetchall()
        types = {"call_id": np.int64, "cluster": np.int64, "x": float, "y": float}
        return pd.DataFrame(rows, columns=list(types)).astype(types)

    def store_result(
        self,
        recording: str,
        result: RecordingResult,
        *,
        identity: Identity | None = None,
        run_id: int | None = None,
        job: str = "",
    ) -> None:
        """Save what came of a recording, all or nothing. Its checked calls stay as they are."""
        with self.database.write() as db:
            storing.store_result(db, recording, result, identity or Identity(), Measurer(self), run_id, job)

    def _each(self, recording: str | None) -> Iterator[Columns]:
        """Each recording in a transaction of its own, so that a long read never holds up an edit."""
        with self.database.read() as db:
            ids = dict(db.execute("SELECT recording, recording_id FROM recordings WHERE status = 'ok'"))
            chosen = [db.recording_id(recording)] if recording is not None else None
        for recording_id in chosen or [ids[name] for name in sorted(ids, key=natural_path_key)] or [0]:
            with self.database.read() as db:
                calls = overlay.shown_calls(db, recording_id)
            yield calls

    def _judge(self, ids: CallIds, kind: type[SetStatus | Relabel], **values: str) -> Change:
        """A selection that turns out to be empty is no error, and no step."""
        given = ids.get("call_id", [None]) if isinstance(ids, pd.DataFrame) else ids
        chosen = np.array(list(given) if isinstance(given, Iterable) else [given])
        if not len(chosen):
            return Change(self.revision, "No calls", self.calls_by_id([]), [], False)
        if chosen.dtype.kind not in "iuf":
            raise StudyError(
                "These are not ids of calls. Give values of call_id, or rows of the study's calls."
            )
        return self.edit([kind.parse({"call_ids": chosen.tolist(), **values})])

    def _turn(self, db: Transaction, direction: Direction, editor: Editor | None) -> tuple[Step, list[int]]:
        if (step := journal.next_step(db, direction, editor)) is None:
            raise StudyError(f"There is nothing to {direction}.")
        journal.check_free(step)
        return step, review.turn(step, Measurer(self), editor)

    def _save(
        self, act: Callable[[Transaction], tuple[Step, list[int]]], revision: int | None, token: str | None
    ) -> Change:
        with self.database.write() as db:
            if (outcome := journal.earlier_outcome(db, token)) is None:
                if revision not in (None, db.setting("revision", 0)):
                    raise ConflictError(
                        "The study was changed in another window, so this edit was not saved. "
                        "Reload, then make it again."
                    )
                outcome = review.outcome(*act(db))
                journal.note_outcome(db, token, outcome)
        calls = self.calls_by_id(outcome["ids"])
        removed = np.setdiff1d(outcome["ids"], calls["call_id"]).astype(np.int64).tolist()
        return Change(outcome["revision"], outcome["summary"], calls, removed, outcome["reload"])

    def _upgrade(self, db: Transaction) -> None:
        from squeakscope.study.format_1 import upgrade

        upgrade(db, Measurer(self))
