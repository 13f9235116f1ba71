"""One way to compile the loops that do not vectorise."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Compile with Numba: cached on disk, free of the GIL so that threads scale, and vectorised.

    Sums may be reordered, but NaN and infinity keep their meaning. Indices are not checked.
    """
    relaxed = {"reassoc", "contract", "arcp", "nsz", "afn"}
    return cast(Function, numba.njit(cache=True, nogil=True, fastmath=relaxed, error_model="numpy")(function))
