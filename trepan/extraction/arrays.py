"""Names for the kinds of array that the engine passes around."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Indices = NDArray[np.intp]
Keys = NDArray[np.uint64]
Ranks = NDArray[np.uint16]
"""Cells as positions among their column's distinct real values (levels.py)."""
