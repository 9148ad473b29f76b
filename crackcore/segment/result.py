"""What every segmentation method returns."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

Stages = dict[str, Callable[[], np.ndarray]]


@dataclass(frozen=True)
class Segmentation:
    mask: np.ndarray  # bool, H × W
    confidence: np.ndarray  # uint8, H × W; 255 is sure. Only read under the mask
    gap_px: int  # pieces of the mask this close are one crack
    stages: Stages  # the intermediate pictures in order, each drawn only when asked for
