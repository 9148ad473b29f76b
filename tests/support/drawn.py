"""Pictures of known cracks, and what detection makes of them."""

import numpy as np

from crackcore.detect import prepare, segment
from crackcore.measure.observe import observe
from crackcore.measure.trace import trace
from crackcore.simulate.surface import Crack, jagged, picture
from crackflow.tasks.config import settings_with


def settings(**changes):
    return settings_with(changes).detection


def cracked(width_px=3, size=(640, 480), seed=0):
    """A picture with one crack from corner to corner, nearly; and the crack."""
    crack = Crack(jagged(np.random.default_rng(seed), np.multiply(size, 0.15), np.multiply(size, 0.85)), width_px)
    return picture(*size, [crack], seed), crack


def mask_of(bgr, **changes):
    return segment(prepare(bgr), settings(**changes)).mask


def observed(bgr, to_mm=None, **changes):
    return observe(trace(bgr, segment(prepare(bgr), settings(**changes))), to_mm)
