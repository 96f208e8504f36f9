"""A player that fills the screen with drawn, moving pictures. Run as a module."""

import contextlib
import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.processes import running
from benchmarks.report import Target
from saccade_core.errors import Unavailable

FPS = 30
SIZE_PX = (1920, 1080)
START_S = 30.0


@contextlib.contextmanager
def playing(display: str, scratch: Path, loads: list[Target]) -> Iterator[None]:
    """It prints the frames of each second, which show afterwards that the load was real."""
    log = scratch / "video.log"

    def rates() -> list[int]:
        return [int(line) for line in log.read_text().splitlines() if line.isdecimal()]

    with running([sys.executable, "-P", "-m", __name__], display, log) as player:
        deadline = time.monotonic() + START_S
        while not rates():
            if player.poll() is not None or time.monotonic() > deadline:
                raise Unavailable(f"the video did not start: {log.read_text()[-200:]}")
            time.sleep(0.1)
        yield
        fps = sum(rates()) / len(rates())
        loads.append(Target(f"the video played at {fps:.0f} of {FPS} fps", fps > 0.8 * FPS))


def _play() -> None:
    os.environ |= {"SDL_VIDEODRIVER": "x11", "SDL_FRAMEBUFFER_ACCELERATION": "0"}
    import cv2
    import numpy as np
    import pygame

    width, height = SIZE_PX
    blobs = np.random.default_rng(0).integers(0, 255, (54, 192, 3), np.uint8)
    pixels = cv2.resize(blobs, (2 * width, height), interpolation=cv2.INTER_CUBIC)
    screen, clock = pygame.display.set_mode(SIZE_PX, pygame.NOFRAME), pygame.time.Clock()
    panorama = pygame.image.frombuffer(pixels.tobytes(), (2 * width, height), "RGB").convert()
    left = 0
    while True:
        frames, second_ends = 0, time.monotonic() + 1
        while time.monotonic() < second_ends:
            left, frames = (left + 16) % width, frames + 1
            screen.blit(panorama, (-left, 0))
            pygame.display.flip()
            pygame.event.clear()
            clock.tick(FPS)
        print(frames, flush=True)


if __name__ == "__main__":
    with contextlib.suppress(KeyboardInterrupt):
        _play()
