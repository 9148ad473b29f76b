"""Fuzzy C-means (Bezdek, 1981) on weighted samples."""

import numpy as np

from crackcore.settings import Fcm

LEVELS = np.arange(256.0)[:, None]


def memberships(samples: np.ndarray, centres: np.ndarray, fuzziness: float) -> np.ndarray:
    """How much each of N samples belongs to each of C centres, as C × N. Each column sums to 1."""
    squared = np.maximum(((samples - centres[:, None]) ** 2).sum(axis=2), 1e-12)
    closeness = (squared.min(axis=0) / squared) ** (1 / (fuzziness - 1))
    return closeness / closeness.sum(axis=0)


def cluster(samples: np.ndarray, weights: np.ndarray, centres: np.ndarray, settings: Fcm) -> np.ndarray:
    """The centres that minimise J = Σᵢ Σⱼ wⱼ uᵢⱼᵐ ‖xⱼ − vᵢ‖², from those given. Stops when memberships settle."""
    shares = memberships(samples, centres, settings.fuzziness)
    for _ in range(settings.max_iterations):
        pull = weights * shares**settings.fuzziness + np.finfo(float).tiny
        centres = pull @ samples / pull.sum(axis=1, keepdims=True)
        before, shares = shares, memberships(samples, centres, settings.fuzziness)
        if np.sqrt((weights * (shares - before) ** 2).sum()) < settings.tolerance:
            break
    return centres


def moments(counts: np.ndarray) -> tuple[float, float]:
    """The mean and standard deviation of the grey levels that a histogram counts."""
    mean = np.average(LEVELS[:, 0], weights=counts)
    return mean, np.sqrt(np.average((LEVELS[:, 0] - mean) ** 2, weights=counts))


def cluster_histogram(counts: np.ndarray, settings: Fcm) -> tuple[np.ndarray, np.ndarray]:
    """Centres, darkest first, and each grey level's memberships (C × 256).

    Pixels of one grey level share their memberships, so this is the computation over all pixels, at no cost per pixel.
    """
    mean, deviation = moments(counts)
    start = mean + deviation * np.linspace(-1, 1, settings.clusters)[:, None]
    centres = np.sort(cluster(LEVELS, counts, start, settings), axis=0)
    return centres[:, 0], memberships(LEVELS, centres, settings.fuzziness)


def darkness(centres: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """For each grey level, from 1 in the darkest cluster to 0 in the lightest.

    Far from every centre the memberships even out, which must not make black less of a crack than dark grey.
    """
    return np.linspace(1, 0, len(centres)) @ shares[:, np.arange(256).clip(round(centres[0]), round(centres[-1]))]
