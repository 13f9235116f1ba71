"""How long work reports to its caller, and how the caller stops it."""

from collections.abc import Callable

# Called with (what is being done, amount done, total amount). It may raise CancelledError to stop the work.
Progress = Callable[[str, float, float], None]


def no_progress(task: str, done: float, total: float) -> None:
    """The default callback: the library never prints."""
