"""One way to compile the loops that do not vectorise."""

import logging
import os
import stat
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, cast

from squeakscope.core.errors import naming_missing_runtime

# On Windows, Numba would otherwise set up the console's colours anew for many of the steps of compiling.
os.environ.setdefault("NUMBA_DISABLE_ERROR_MESSAGE_HIGHLIGHTING", "1")
with naming_missing_runtime():
    import numba
    from numba.core import event


def compiled[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile with Numba: cached on disk, free of the GIL so that threads scale, and vectorised.

    Sums may be reordered, but NaN and infinity keep their meaning. Indices are not checked.
    """
    relaxed = {"reassoc", "contract", "arcp", "nsz", "afn"}
    loop = numba.njit(nogil=True, fastmath=relaxed, error_model="numpy", no_cfunc_wrapper=True)(function)
    if numba.config.DISABLE_JIT:
        return function
    try:
        loop.enable_caching()
    except RuntimeError:  # Numba can write neither beside the code nor in the home folder.
        with suppress(OSError, RuntimeError):
            numba.config.CACHE_DIR = str(_spare_cache())
            loop.enable_caching()
    return cast(Function, loop)


def _spare_cache() -> Path:
    """A temporary folder of this user's alone: what is loaded from it gets run."""
    user = os.getuid() if hasattr(os, "getuid") else None
    folder = Path(tempfile.gettempdir()) / f"squeakscope-compiled-{user or 0}"
    folder.mkdir(mode=0o700, exist_ok=True)
    status = folder.lstat()
    if user is not None and (status.st_uid != user or status.st_mode != stat.S_IFDIR | 0o700):
        raise PermissionError(folder)
    return folder


@cache
def _announce() -> None:
    logging.getLogger("squeakscope").info(
        "Compiling for this computer's processor. This takes a few seconds, on first use only."
    )


class _Announcer(event.Listener):
    def on_start(self, started: Any) -> None:
        if started.data["dispatcher"].py_func.__module__.startswith("squeakscope."):
            _announce()

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
