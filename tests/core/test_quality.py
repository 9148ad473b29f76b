import cv2
import numpy as np

from crackcore.quality import quality_of
from support.drawn import cracked
from support.shared import SHARED, needs_shared


def test_blur_and_darkness_are_flagged_each_by_itself():
    bgr, _ = cracked()
    assert quality_of(bgr).flags == []
    assert quality_of(cv2.GaussianBlur(bgr, (0, 0), 4)).flags == ["blurred"]
    assert quality_of(cv2.blur(bgr, (1, 15))).flags == quality_of(cv2.blur(bgr, (15, 1))).flags == ["blurred"]
    assert quality_of(bgr // 6).flags == ["dark"]
    assert quality_of(np.zeros_like(bgr)).flags == ["blurred", "dark"]


@needs_shared
def test_no_real_drone_picture_is_called_blurred():
    files = (SHARED / "data/uav75/images").iterdir()
    assert min(quality_of(cv2.imread(str(file))).sharpness for file in files) > 0.5
