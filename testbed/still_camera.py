"""A seeded, noisy camera on a room in which nothing moves, but for what a caller puts there."""

import cv2
import numpy as np

LAMP_PX = 4


class StillCamera:
    def __init__(self, width=1280, height=720, noise=4.0, seed=0):
        self._random = random = np.random.default_rng(seed)
        self._room = cv2.resize(random.integers(70, 170, (9, 16, 3), np.uint8), (width, height))
        for _ in range(40):
            x, y = int(random.integers(width)), int(random.integers(height))
            corner = x + int(random.integers(width // 6)), y + int(random.integers(height // 6))
            cv2.rectangle(self._room, (x, y), corner, random.integers(30, 200, 3).tolist(), -1)
        self.lamp_at = x, y = width // 2 + 1, height // 3 + 1
        self._room[y - 8 : y + 12, x - 8 : x + 12] = 60  # its housing
        self._noise = random.normal(0, noise, (height + 64, width + 64, 3)).round().astype(np.int16)

    def picture(self, light=1.0, *, lamp=False, person_at=None):
        """`person_at` is a share of the width."""
        room = cv2.convertScaleAbs(self._room, alpha=light)
        height, width = room.shape[:2]
        if lamp:
            x, y = self.lamp_at
            room[y : y + LAMP_PX, x : x + LAMP_PX] = 40, 40, 230
        if person_at is not None:
            x = round(person_at * width)
            cv2.ellipse(
                room, (x, height // 2), (width // 60, height // 10), 0, 0, 360, (30,) * 3, -1
            )
        top, left = self._random.integers(64, size=2)
        return cv2.add(room, self._noise[top : top + height, left : left + width], dtype=cv2.CV_8U)
