"""Runs: pixels near enough to each other to be judged together."""

from dataclasses import dataclass

import cv2
import numpy as np

CELL_PX = 4  # the grid on which nearness is judged


@dataclass(frozen=True)
class Runs:
    count: int
    labels: np.ndarray  # for each cell of the picture; 0 is no run

    @classmethod
    def of(cls, y: np.ndarray, x: np.ndarray, shape: tuple[int, ...], gap_px: int) -> "Runs":
        """Pixels within about `gap_px` of each other, both across and down, share a run."""
        cells = np.zeros([-(-side // CELL_PX) for side in shape[:2]], np.uint8)
        cells[y // CELL_PX, x // CELL_PX] = 1
        side = max(1, -(-gap_px // CELL_PX))
        return cls(*cv2.connectedComponents(cv2.dilate(cells, np.ones((side, side), np.uint8))))

    def __call__(self, y: np.ndarray, x: np.ndarray) -> np.ndarray:
        return self.labels[y // CELL_PX, x // CELL_PX]

    @property
    def at_edge(self) -> np.ndarray:
        return np.r_[self.labels[0], self.labels[-1], self.labels[:, 0], self.labels[:, -1]]
