"""Seeded footage that is hard on a resting Glance, and a judge that knows what is in it."""

import random
from dataclasses import dataclass

import cv2
import numpy as np

from saccade_core.attention.events import Answer, Sighting, Verdict
from saccade_drivers.sensors import Picture
from testbed.attention_scene import HEIGHT, SOURCE, WIDTH, Drawn

FPS = 2


@dataclass(frozen=True)
class Thing:
    watch: str  # empty for clutter
    start_s: float
    end_s: float
    x: int
    y: int
    size: int
    contrast: int
    speed: int  # pixels a frame


class Room:
    """Things of any size and contrast come for any time. With some, the exposure jumps."""

    def __init__(self, seed, watches, length_s=70):
        chance, self._length_s = random.Random(seed), length_s
        noise = np.random.default_rng(seed)
        self._walls = cv2.resize(noise.integers(90, 150, (9, 16, 3), np.uint8), (WIDTH, HEIGHT))
        self._noise = noise.normal(0, chance.choice((1, 2, 4)), (7, HEIGHT, WIDTH, 1)).astype("f")
        self.things, self._gains = [], {0.0: 1.0}
        rows = (*watches, "")
        for row, watch in enumerate(rows):
            t = chance.uniform(6, 12) if watch else chance.uniform(6, length_s)
            while t < length_s:
                end_s = t + chance.choice((0.7, 1.5, 3, 6, 11))
                size, contrast = chance.choice(((4, 90), (10, 90), (55, 90), (30, 18)))
                x, y = chance.randrange(WIDTH - size), row * HEIGHT // len(rows)
                speed = chance.choice((0, 0, 3))
                self.things.append(Thing(watch, t, end_s, x, y, size, contrast, speed))
                if chance.random() < 0.3:
                    self._gains[t] = chance.choice((0.7, 1.0, 1.4))
                t = end_s + (chance.choice((1, 2, 3, 9, 20)) if watch else 30)

    def footage(self):
        times = (frame / FPS for frame in range(self._length_s * FPS))
        return SOURCE, Drawn(Picture.of(self._draw(t), t) for t in times)

    def judge(self, request):
        there = {it.watch for it in self._there(request.shots[0].t)}
        verdicts = (Verdict(it.watch, it.watch in there) for it in request.questions)
        return Answer(sighting=Sighting(verdicts=tuple(verdicts)))

    def _there(self, t):
        return [it for it in self.things if it.start_s <= t < it.end_s]

    def _draw(self, t):
        pixels = self._walls.astype("f")
        for it in self._there(t):
            x = (it.x + it.speed * round(t * FPS)) % (WIDTH - it.size)
            pixels[it.y : it.y + it.size, x : x + it.size] -= it.contrast
        gain = self._gains[max(since for since in self._gains if since <= t)]
        noise = self._noise[round(t * FPS) % len(self._noise)]
        return (pixels * gain + noise).clip(0, 255).astype(np.uint8)
