"""`classify`: measure and type the calls that a table gives."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from squeakscope.core.calls import kept_calls
from squeakscope.core.errors import IncompleteError
from squeakscope.core.progress import Progress, no_progress
from squeakscope.core.schemes import pool_labels
from squeakscope.io.tables import check_output, check_rewrite, read_calls, write_calls, write_covered
from squeakscope.pipeline.executors import local_workers
from squeakscope.pipeline.given_calls import describe_calls
from squeakscope.pipeline.recipe import build_recipe


def classify(
    table: str | Path | pd.DataFrame,
    output: str | Path | None = None,
    *,
    classifier: str | Path | None = None,
    species: str | None = None,
    sample_rate: int | None = None,
    settings: str | Path | Mapping[str, Any] | None = None,
    pool: int | None = None,
    all_rows: bool = False,
    jobs: int | None = None,
    progress: Progress = no_progress,
) -> pd.DataFrame:
    """The table's calls, in its order and with its other columns, measured and typed anew.

    `pool` renames mouse types to 11, 6, 5, 3 or 2 classes. Rows whose audio cannot be read are kept and
    flagged `no_audio`; the table is still written, and then IncompleteError is raised with it as `result`.
    """
    recipe = build_recipe(classifier=classifier, species=species, sample_rate=sample_rate, settings=settings)
    if pool is not None:
        pool_labels([], pool)
    if output is not None:
        check_output(output)
    source = read_calls(table, sample_rate=recipe.sample_rate)
    if output is not None:
        check_rewrite(table, source, output, all_rows=all_rows)
    with local_workers(jobs) as workers:
        described = describe_calls(source.calls, recipe, workers, progress=progress)
    calls = described.calls
    if pool is not None:
        is_mouse = calls["scheme"] == "mouse"
        calls.loc[is_mouse, "label"] = pool_labels(calls.loc[is_mouse, "label"], pool)
        calls.loc[is_mouse, "scheme"] = "mouse" if pool == 12 else f"mouse-{pool}"
    if output is not None:
        write_calls(calls, output, all_rows=all_rows)
        write_covered([source], calls, output)
    calls = calls if all_rows else kept_calls(calls)
    if described.errors:
        raise IncompleteError(described.errors, calls)
    return calls
