"""One family of errors. Each message is one line that names the input, the cause and the remedy."""

import importlib
from collections.abc import Sequence
from types import ModuleType
from typing import Any


class SqueakscopeError(Exception):
    """Something the user can put right; the command line prints it without a traceback."""


class AudioError(SqueakscopeError):
    """A recording cannot be read, or cannot hold what is asked of it."""


class TableError(SqueakscopeError):
    """A table or sheet cannot be understood, or does not suit the job."""


class SettingsError(SqueakscopeError):
    """A method, preset or setting is unknown or out of range."""


class ModelError(SqueakscopeError):
    """A model file is damaged, or is of the wrong kind."""


class StudyError(SqueakscopeError):
    """A study cannot be opened or changed."""


class OutputError(SqueakscopeError):
    """A result cannot be written."""


class MissingExtraError(SqueakscopeError):
    """An optional part of Squeakscope is not installed."""


class IncompleteError(SqueakscopeError):
    """Some inputs failed, each on a line of the message. `result` holds what the others gave."""

    def __init__(self, errors: Sequence[str], result: Any = None) -> None:
        super().__init__("\n".join(errors))
        self.errors = list(errors)
        self.result = result


class CancelledError(SqueakscopeError):
    """Raised by a progress callback to stop the work that reports to it."""


def import_extra(module: str, extra: str) -> ModuleType:
    """Import a module that needs an optional extra, or say how to install that extra."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        if (error.name or "").startswith("squeakscope"):
            raise
        raise MissingExtraError(
            f"This needs {error.name}, which comes with the '{extra}' extra. "
            f'In the Squeakscope folder, run: pip install ".[{extra}]"'
        ) from error
