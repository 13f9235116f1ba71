"""Settings files, in TOML."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomli_w

from squeakscope.core.errors import SettingsError
from squeakscope.io.atomic import atomic_path

FORMAT_VERSION = 1


def read_settings(path: str | Path) -> dict[str, Any]:
    """The file's values, without its format version."""
    try:
        values = tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise SettingsError(f"{path}: cannot be opened ({error.strerror}). Check the path.") from error
    except (ValueError, RecursionError) as error:
        raise SettingsError(
            f"{path}: not valid TOML in UTF-8 ({error}). Correct it and save it again."
        ) from error
    version = values.pop("version", FORMAT_VERSION)
    if str(version) != str(FORMAT_VERSION):
        raise SettingsError(f"{path}: its version is {version!r}, not {FORMAT_VERSION}. Upgrade Squeakscope.")
    return values


def write_settings(values: Mapping[str, Any], path: str | Path) -> None:
    with atomic_path(path) as scratch:
        scratch.write_text(tomli_w.dumps({"version": FORMAT_VERSION, **values}), encoding="utf-8")
