"""`export`: write a study's calls, as reviewed, for other programs."""

from pathlib import Path

from squeakscope.core.errors import OutputError, SettingsError
from squeakscope.core.progress import Progress, no_progress
from squeakscope.io.formats import EXPORT_FORMATS, export_calls
from squeakscope.io.tables import recordings_path, write_table
from squeakscope.study import Study
from squeakscope.study.files import EXPORTS
from squeakscope.study.outputs import recordings_table

_OWN_FORMATS = ("csv", "tsv", "xlsx")


def export(
    study: str | Path,
    to: str = "csv",
    output: str | Path | None = None,
    *,
    all_rows: bool = False,
    progress: Progress = no_progress,
) -> Path:
    """Write the kept calls, or all rows, in one of `EXPORT_FORMATS`, and return the file or folder written.

    By default it lies in the study's folder `exports`.
    """
    opened = Study.open(study)
    to = to.lower()
    if to not in EXPORT_FORMATS:
        raise SettingsError(f"There is no format {to!r}. Choose from: {', '.join(EXPORT_FORMATS)}.")
    kind = EXPORT_FORMATS[to]
    name = ("calls" if to in _OWN_FORMATS else to) + kind.suffix
    output = opened.folder / EXPORTS / name if output is None else Path(output)
    if opened.owns(output):
        raise OutputError(f"{output}: is one of the study's own files. Choose another name.")

    progress("Reading the calls", 0, 1)
    recordings = recordings_table(opened, output.parent)
    folder = opened.audio_folder or opened.folder
    paths = {name: str(folder / name) for name in recordings["recording"][recordings["status"] == "ok"]}
    calls = opened.calls(all_rows=all_rows)
    calls["recording"] = calls["recording"].map(paths).astype(str)
    written = export_calls(
        calls,
        output,
        to,
        all_rows=all_rows,
        contours=opened.contours(calls["call_id"]) if kind.uses_contours else None,
        recordings=list(paths.values()),
        sample_rate=opened.setting("recipe", {}).get("sample_rate"),
        progress=progress,
    )
    if to in _OWN_FORMATS:
        write_table(recordings.assign(recording=recordings.pop("path")), recordings_path(written))
    return written
