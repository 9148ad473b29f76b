"""How usable a picture is, from a grid of samples."""

from dataclasses import dataclass

import cv2
import numpy as np

SAMPLES, SAMPLE_PX = 5, 128  # 5 × 5 patches at full resolution
NOISE_PX, EXTRA_BLUR_PX = 1.0, 3.0
BLURRED = 0.42  # photographs of concrete in focus score 0.5 or more; blur of σ = 3 px or most 15 px smears, less
DARK = 40  # the grey level under which a hairline's few per cent of contrast is lost in rounding


@dataclass(frozen=True)
class Quality:
    sharpness: float  # the share of its gradients that the picture would lose to more blur: 0 to 1
    brightness: float  # the median grey level

    @property
    def flags(self) -> list[str]:
        return [flag for flag, low in (("blurred", self.sharpness < BLURRED), ("dark", self.brightness < DARK)) if low]


def quality_of(bgr: np.ndarray) -> Quality:
    tops, lefts = (np.linspace(0, max(side - SAMPLE_PX, 0), SAMPLES, dtype=int) for side in bgr.shape[:2])
    patches = [cv2.cvtColor(bgr[y : y + SAMPLE_PX, x : x + SAMPLE_PX], cv2.COLOR_BGR2GRAY) for y in tops for x in lefts]
    fine, coarse = (np.array([gradients(patch, blur) for patch in patches]) for blur in (NOISE_PX, EXTRA_BLUR_PX))
    lost = np.divide(fine - coarse, fine, out=np.zeros_like(fine), where=fine > 1e-3)
    # The sharper quarter of the patches speaks for the picture, as the background is often out of focus; and the worst
    # direction does, as motion smears only one.
    return Quality(round(float(np.quantile(lost, 0.75, axis=0).min()), 3), float(np.median(patches)))


def gradients(grey: np.ndarray, blur_px: float) -> list[float]:
    """Their strength across, down and along both diagonals."""
    smooth = cv2.GaussianBlur(grey.astype(np.float32), (0, 0), blur_px)
    across, down = cv2.Sobel(smooth, -1, 1, 0), cv2.Sobel(smooth, -1, 0, 1)
    return [cv2.norm(slope) for slope in (across, down, across + down, across - down)]
