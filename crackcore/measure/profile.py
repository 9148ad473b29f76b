"""A crack's width and middle, from the grey profile across it.

Most cracks are thinner than two pixels and show as a paler line, not a thinner one, so a mask says little about
their width. The grey that is missing from the profile does.
"""

import numpy as np

# A crack is not black: on gauged photographs (Benz and Rodehorst, 2021) the deficit sums to this share of the width.
CRACK_DARKNESS = 0.85
# A lens blurs over a few pixels. A valley wider than that has a floor, which may be pale, so its edges give the width.
BLURRED_PX, RESOLVED_PX = 5.0, 8.0
LEAST_DEPTH = 0.03  # of the background: shallower valleys are the surface's grain


def read_valleys(profiles: np.ndarray, search_px: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
    """Width, and offset from the profile's middle, of the deepest valley within `search_px` of it.

    `profiles` holds stored grey values a pixel apart, one profile to a row; its outer quarters are the background.
    Both results are NaN where there is no valley, or where it does not close on both sides.
    """
    size = profiles.shape[1]
    place, row = np.arange(size) - (size - 1) / 2, np.arange(len(profiles))
    near, far = np.median(profiles[:, : size // 4], axis=1), np.median(profiles[:, -(size // 4) :], axis=1)
    deficit = 1 - profiles / np.maximum((near + far) / 2, 1)[:, None]
    floor = np.where(np.abs(place) <= np.reshape(search_px, (-1, 1)), deficit, -np.inf).argmax(axis=1)
    depth = deficit[row, floor]

    index, outside = np.arange(size), deficit < depth[:, None] / 2
    before = np.where(outside & (index < floor[:, None]), index, -1).max(axis=1)
    after = np.where(outside & (index > floor[:, None]), index, size).min(axis=1)
    found = (depth > LEAST_DEPTH) & (before >= 0) & (after < size)
    before, after = before.clip(0, size - 2), after.clip(1, size - 1)

    def edge(outer: np.ndarray, inner: np.ndarray) -> np.ndarray:
        rise = np.maximum(deficit[row, inner] - deficit[row, outer], 1e-6)
        return place[outer] + (inner - outer) * (depth / 2 - deficit[row, outer]) / rise

    left, right = edge(before, before + 1), edge(after, after - 1)
    summed = (deficit * ((index >= before[:, None]) & (index <= after[:, None]))).sum(axis=1) / CRACK_DARKNESS
    resolved = np.interp(right - left, (BLURRED_PX, RESOLVED_PX), (0, 1))
    width = (1 - resolved) * summed + resolved * (right - left)
    found &= width > 0
    return np.where(found, width, np.nan), np.where(found, (left + right) / 2, np.nan)
