"""Names for the arrays that pass between modules. Coordinates are always (row, column)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

Grey = NDArray[np.uint8]
"""A scan: 0 is black, 255 is white."""

Mask = NDArray[np.uint8]
"""A bitonal image: 1 is ink, 0 is paper."""

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]
