"""Names for the arrays that pass between modules."""

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]
"""H×W×3 RGB, or N×H×W×3."""

Floats = NDArray[np.float32]

Indices = NDArray[np.int64]
