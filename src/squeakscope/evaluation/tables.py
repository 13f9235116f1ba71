"""Every table of scores, for several found tables side by side."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Self

import pandas as pd

from squeakscope.evaluation import detection_tables, label_tables
from squeakscope.evaluation.comparison import Comparison, Row
from squeakscope.evaluation.label_pairs import LabelPairs


@dataclass(frozen=True, eq=False)
class ScoreTables:
    """Each table's first column, `table`, names the found table. One that does not apply is empty."""

    detection: pd.DataFrame
    by_recording: pd.DataFrame
    by_set: pd.DataFrame
    durations: pd.DataFrame
    coverage: pd.DataFrame
    hits: pd.DataFrame
    recall_by_type: pd.DataFrame
    noise_confusion: pd.DataFrame
    types: pd.DataFrame
    per_class: pd.DataFrame
    confusion: pd.DataFrame
    unknown_types: pd.DataFrame
    typical_calls: pd.DataFrame
    agreement: pd.DataFrame

    @classmethod
    def of(
        cls,
        comparisons: Mapping[str, Comparison],
        recordings: Sequence[str],
        sets: Mapping[str, Sequence[str]],
    ) -> Self:
        """`recordings` are all that are scored, and `sets` lists those of each data set to score by itself."""
        timed = {name: comparison for name, comparison in comparisons.items() if _is_timed(comparison)}
        labelled = {
            name: pairs for name, one in comparisons.items() if (pairs := LabelPairs(one)).is_labelled
        }
        return cls(
            detection=_stack(timed, detection_tables.detection_rows),
            by_recording=_stack(timed, lambda one: detection_tables.recording_rows(one, recordings)),
            by_set=_stack(comparisons, lambda one: [_set_row(one, *item) for item in sets.items()]),
            durations=_stack(timed, detection_tables.duration_rows),
            coverage=_stack(timed, detection_tables.coverage_rows),
            hits=_stack(timed, detection_tables.hit_rows),
            recall_by_type=_stack(timed, detection_tables.type_recall_rows),
            noise_confusion=_stack(labelled, label_tables.noise_confusion_rows if timed else lambda _: []),
            types=_stack(labelled, label_tables.type_rows),
            per_class=_stack(labelled, label_tables.class_rows),
            confusion=_stack(labelled, label_tables.confusion_rows),
            unknown_types=_stack(labelled, label_tables.unknown_type_rows),
            typical_calls=_stack(labelled, label_tables.typical_rows),
            agreement=_stack(labelled, label_tables.agreement_rows),
        )

    def by_name(self) -> dict[str, pd.DataFrame]:
        return {table.name: getattr(self, table.name) for table in fields(ScoreTables)}


def _is_timed(comparison: Comparison) -> bool:
    """A truth whose rows are whole files tests only the types."""
    return comparison.truth.empty or bool(comparison.truth["start_s"].notna().any())


def _set_row(comparison: Comparison, name: str, recordings: Sequence[str]) -> Row:
    truth, found = (
        rows[rows["recording"].isin(recordings)] for rows in (comparison.truth_rows, comparison.found_rows)
    )
    part = replace(comparison, truth_rows=truth, found_rows=found)
    row: Row = {"set": name, "recordings": len(recordings)}
    if _is_timed(comparison):
        row |= detection_tables.detection_rows(part)[0]
    if (labels := LabelPairs(part)).is_labelled:
        row |= next(iter(label_tables.type_rows(labels)), {})
    return row


def _stack[T](sources: Mapping[str, T], make_rows: Callable[[T], list[Row]]) -> pd.DataFrame:
    table = pd.DataFrame(
        [{"table": name, **row} for name, source in sources.items() for row in make_rows(source)]
    )
    return table.astype({"classes": "Int64"}) if "classes" in table else table
