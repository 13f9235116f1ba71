"""`cluster`: group calls by the shape of their contours, and map them."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from squeakscope.classification.clusters import (
    assign_clusters,
    check_cluster_count,
    cluster_centres,
    find_clusters,
)
from squeakscope.classification.embedding import map_contours
from squeakscope.core.calls import kept_calls, with_type_names
from squeakscope.core.errors import IncompleteError, ModelError, SettingsError, TableError
from squeakscope.core.progress import Progress, no_progress
from squeakscope.io.models import Model, read_model, write_model
from squeakscope.io.tables import (
    CallsFile,
    check_output,
    check_rewrite,
    find_column,
    read_calls,
    write_calls,
    write_covered,
)
from squeakscope.io.tables.frames import remembering_audio, true_rate
from squeakscope.io.tables.paths import check_picture
from squeakscope.pipeline.executors import local_workers
from squeakscope.pipeline.given_calls import describe_calls
from squeakscope.pipeline.recipe import build_recipe

type Table = str | Path | pd.DataFrame


def cluster(
    table: Table | Sequence[Table],
    output: str | Path | None = None,
    *,
    clusters: int | None = None,
    model: str | Path | None = None,
    save: str | Path | None = None,
    map_file: str | Path | None = None,
    colour_by: str = "cluster",
    species: str | None = None,
    scheme: str | None = None,
    sample_rate: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
    progress: Progress = no_progress,
) -> pd.DataFrame:
    """Group calls by the shape of their contours. Their labels stay as they are.

    Parameters
    ----------
    table : path, DataFrame, or a list of them
        Tables of calls. With several, the column `data_set` names each call's.
    output : path, optional
        Also write the result there.
    clusters : int, optional
        How many to make. By default the number is chosen from the calls.
    model : path, optional
        Apply the clusters that were saved in this file.
    save : path, optional
        Save the clusters in this file.
    map_file : path, optional
        Draw a t-SNE map as PNG, SVG or PDF, and add the columns `map_x` and `map_y`.
    colour_by : str
        The column that colours the map.
    species : {"mouse", "rat"}, optional
        Whose types to give to calls that have none.
    scheme : {"mouse", "scattoni", "vocalmat", "holy", "bootsnap", "rat", "wright"}, optional
        Whose definitions of the types to use. The default is the species' own.
    sample_rate : int, optional
        The true sample rate in hertz, where the files' headers are wrong.
    seed : int
        The same seed gives the same result.
    jobs : int, optional
        Threads to use. By default, one for each core that this program may use, up to 8.
    progress : callable, optional
        Called with the task, the amount done and the total. It may raise `CancelledError` to stop the work.

    Returns
    -------
    DataFrame
        The kept calls, measured, with a column `cluster`.

    Raises
    ------
    IncompleteError
        If some audio cannot be read, as in `classify`.

    Examples
    --------
    >>> squeakscope.cluster("calls.csv", clusters=2)["cluster"].nunique()
    2
    """
    tables = [table] if isinstance(table, str | Path | pd.DataFrame) else table
    sample_rate = true_rate(sample_rate, tables)
    recipe = build_recipe(species=species, scheme=scheme, sample_rate=sample_rate, classifier="rules")
    check_cluster_count(clusters)
    if model is not None and clusters is not None:
        raise SettingsError(f"{model}: saved clusters have their number already. Leave out --clusters.")
    if map_file is not None:
        check_picture(map_file)
    found = None if model is None else _read_clusters(model)
    if not tables:
        raise TableError("No table was given. Name at least one table of calls.")
    for path, kind in ((save, "model"), (map_file, None)):
        if path:
            check_output(path, inputs=tables, kind=kind)
    sources = [read_calls(one, sample_rate=sample_rate) for one in tables]
    if output is not None:
        check_output(output, inputs=[model])
        for one, source in zip(tables, sources, strict=True):
            check_rewrite(one, source, output)
    given = _joined(tables, sources)
    colour_by = find_column(given.assign(cluster=0), "label" if colour_by == "type" else colour_by)

    with local_workers(jobs) as workers:
        described = describe_calls(given, recipe, workers, retype=False, progress=progress)
    calls, contours = with_type_names(remembering_audio(described.calls, sample_rate)), described.contours
    try:
        found = found or find_clusters(contours, clusters, seed, progress)
        calls["cluster"] = pd.array(assign_clusters(found, contours), dtype="Int64")
        if map_file is not None:
            calls[["map_x", "map_y"]] = map_contours(contours, seed, progress).round(3)
    except TableError as error:
        raise TableError("\n".join([*described.errors, str(error)])) from error
    if output is not None:
        write_calls(calls, output)
        write_covered(sources, calls, output)
    if save is not None:
        write_model(found, save)
    if map_file is not None:
        from squeakscope.reporting.call_map import call_map
        from squeakscope.reporting.style import save_figure

        save_figure(
            call_map(
                calls[["map_x", "map_y"]].to_numpy(),
                calls["label_name" if colour_by == "label" else colour_by],
                colour_by,
            ),
            map_file,
        )
    if described.errors:
        raise IncompleteError(described.errors, calls)
    return calls


def _read_clusters(path: str | Path) -> Model:
    model = read_model(path, "clusters")
    try:
        cluster_centres(model)
    except ModelError as error:
        raise ModelError(f"{path}: {error}") from error
    return model


def _joined(tables: Sequence[Table], sources: Sequence[CallsFile]) -> pd.DataFrame:
    # A map from an earlier run would not match the new clusters.
    parts = [kept_calls(source.calls).drop(columns=["map_x", "map_y"], errors="ignore") for source in sources]
    if len(parts) == 1:
        return parts[0]
    for number, (table, part) in enumerate(zip(tables, parts, strict=True), 1):
        if "data_set" not in part:
            part["data_set"] = f"table {number}" if isinstance(table, pd.DataFrame) else str(table)
    return pd.concat(parts, ignore_index=True)
