"""Keeps the pictures of one recording the same size, so that a region keeps its meaning."""

import cv2
import numpy as np

from saccade_drivers.sensors import Pixels


def fit(pixels: Pixels, width: int, height: int) -> Pixels:
    """Scaled to fit without distortion, and centred on black."""
    if pixels.shape[:2] == (height, width):
        return pixels
    scale = min(width / pixels.shape[1], height / pixels.shape[0])
    columns, rows = (max(1, round(side * scale)) for side in pixels.shape[1::-1])
    left, top = (width - columns) // 2, (height - rows) // 2
    fitted = np.zeros((height, width, 3), np.uint8)
    fitted[top : top + rows, left : left + columns] = cv2.resize(
        pixels, (columns, rows), interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    )
    return fitted
