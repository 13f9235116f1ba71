"""Names for the array types in signatures."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]

# Columns of a table by name, all of one length: the calls table before it is worth a DataFrame.
Columns = dict[str, NDArray[Any]]
