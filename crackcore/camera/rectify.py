"""Perspective correction: the picture as a camera square to the surface would have taken it."""

from dataclasses import dataclass

import cv2
import numpy as np

from crackcore.camera.lens import Lens
from crackcore.camera.surface import GRAZING_DEG, squared_to, tilt_deg

LEAST_TILT_DEG = 1  # the gimbal angles are no better than this, and every warp blurs
MOST_GROWTH = 2  # in area: the far corners of a wide, oblique view would otherwise take all memory


@dataclass(frozen=True)
class Warp:
    matrix: tuple[float, ...]  # a homography, row by row, from stored to rectified pixel indices
    shape: tuple[int, int]  # the rectified height and width

    def forward(self, picture: np.ndarray) -> np.ndarray:
        """Mirrored beyond its edges: a flat fill would become the darkest cluster, and its border a line."""
        matrix = np.reshape(self.matrix, (3, 3))
        return cv2.warpPerspective(picture, matrix, self.shape[::-1], borderMode=cv2.BORDER_REFLECT_101)

    def back(self, plane: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
        matrix, flags = np.reshape(self.matrix, (3, 3)), cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
        return cv2.warpPerspective(plane, matrix, (shape[1], shape[0]), flags=flags, borderMode=cv2.BORDER_REPLICATE)


def rectifying(lens: Lens, normal: np.ndarray, shape: tuple[int, int]) -> Warp | None:
    """The warp that keeps the central pixel's width. None if there is no tilt, or if the view reaches the horizon."""
    height, width = shape
    to_rays = np.linalg.inv(np.array([[lens.fx, 0, lens.cx - 0.5], [0, lens.fy, lens.cy - 0.5], [0, 0, 1]]))
    to_plane = squared_to(normal) @ to_rays
    corners = np.array([(0, 0, 1), (width - 1, 0, 1), (0, height - 1, 1), (width - 1, height - 1, 1)]) @ to_plane.T
    grazes = corners[:, 2] < np.cos(np.radians(GRAZING_DEG)) * np.linalg.norm(corners, axis=1)
    if tilt_deg(normal) < LEAST_TILT_DEG or grazes.any() or min(shape) < 2:
        return None
    corners = corners[:, :2] / corners[:, 2:]
    extent = np.ptp(corners, axis=0)
    scale = min(lens.fx * normal[2], np.sqrt(MOST_GROWTH * height * width / extent.prod()))
    left, top = scale * corners.min(axis=0)
    matrix = np.array([[scale, 0, -left], [0, scale, -top], [0, 0, 1]]) @ to_plane
    columns, rows = np.ceil(scale * extent).astype(int).tolist()
    # Rounded, because the warp is part of a record's key and must not depend on a processor's last digit.
    return Warp(tuple(float(f"{value:.9g}") for value in matrix.round(14).ravel()), (rows + 1, columns + 1))
