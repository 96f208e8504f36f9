"""Stock ultralytics, as a script for a Python that has it and need not have saccade.

Arguments: FRAMES.npy WEIGHTS.pt SIZE. Absent weights are made, untrained. It prints its thread
count when ready, then answers each frame number on standard input with `MILLISECONDS BOXES`.
"""

import sys
import time
from pathlib import Path


def serve(frames_file: str, weights: str, size_px: str) -> None:
    answers, sys.stdout = sys.stdout, sys.stderr  # ultralytics logs to standard output
    import numpy as np
    import torch
    from ultralytics import YOLO

    if not Path(weights).exists():
        torch.manual_seed(0)
        YOLO("yolo11n.yaml").save(weights)
    model, frames = YOLO(weights), np.load(frames_file)

    def count_boxes(index: int) -> int:
        (result,) = model.predict(frames[index], imgsz=int(size_px), device="cpu", verbose=False)
        return len(result.boxes)

    count_boxes(-1)
    print(torch.get_num_threads(), file=answers, flush=True)
    for line in sys.stdin:
        started = time.perf_counter()
        boxes = count_boxes(int(line))
        print((time.perf_counter() - started) * 1000, boxes, file=answers, flush=True)


if __name__ == "__main__":
    serve(*sys.argv[1:])
