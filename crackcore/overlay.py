"""A picture with its cracks marked, for a person to check."""

import cv2
import numpy as np

OUTLINE_BGR = (200, 0, 255)  # magenta: rare on concrete, and clear to colour-blind readers
VIEW_PX = 1200  # marks are sized to show when the whole picture is viewed at this width


def overlay(bgr: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Draws around each crack, a little way off, so that the crack itself stays in view."""
    thickness = max(1, round(max(mask.shape) / VIEW_PX))
    around = cv2.dilate(mask.view(np.uint8), np.ones((4 * thickness + 3,) * 2, np.uint8))
    outlines, _ = cv2.findContours(around, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    return cv2.polylines(bgr.copy(), outlines, True, OUTLINE_BGR, thickness)
