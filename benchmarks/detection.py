"""The default detector beside stock transformers, and YOLO11n beside stock ultralytics."""

import subprocess
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from benchmarks import detection_baseline
from benchmarks.report import Report, Target, Timing, time_in_turns
from saccade_core.errors import BadInput, Unavailable
from saccade_core.observations import Region
from saccade_drivers.networks.hub import download
from saccade_drivers.perceivers.detr_model import DETR
from saccade_drivers.perceivers.objects import ObjectDetector
from saccade_drivers.perceivers.yolo_export import exported, offline_environment, ultralytics_python
from saccade_drivers.sensors import Pixels
from saccade_drivers.settings.vision import VisionSettings

SIZE_PX = 320
REGION = Region(0, 0, 640, 640)  # square, so that the model's whole input is used
FRAMES = 8
TARGET_SPEED_UP = 2
AIM_MS = 20
DEFAULT_ROUNDS = 10  # of the default detector, at most
VARIANTS = {  # the first that runs here is the default, and is held to the target
    "saccade on OpenVINO": VisionSettings(yolo_engine="openvino"),
    "saccade on OpenVINO, 32-bit": VisionSettings(yolo_engine="openvino", yolo_full_precision=True),
    "saccade on ONNX Runtime": VisionSettings(yolo_engine="onnxruntime"),
}


def _frames() -> Pixels:
    blotches = np.random.default_rng(0).integers(0, 256, (FRAMES, 16, 16, 3), np.uint8)
    return np.stack([cv2.resize(small, REGION[2:]) for small in blotches]).astype(np.uint8)


@contextmanager
def _stock(python: str, frames: Path, weights: Path) -> Iterator[Callable[[int | None], str]]:
    """Yields a call that sends a frame number, if given one, and returns the next answer."""
    log = frames.with_name("baseline.log")
    with (
        log.open("w") as errors,
        subprocess.Popen(
            [python, "-I", detection_baseline.__file__, frames, weights, str(SIZE_PX)],
            env=offline_environment(frames.parent),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            text=True,
        ) as process,
    ):

        def ask(frame: int | None) -> str:
            assert process.stdin and process.stdout
            if frame is not None:
                print(frame, file=process.stdin, flush=True)
            if not (answer := str(process.stdout.readline())):
                process.wait()
                cause = log.read_text().strip().rpartition("\n")[2]
                raise Unavailable(f"ultralytics does not run in {python}: {cause}")
            return answer

        yield ask


def _detectors(model: Path, notes: list[str]) -> dict[str, ObjectDetector]:
    detectors = {}
    for name, variant in VARIANTS.items():
        settings = variant.model_copy(update={"yolo_model": str(model), "yolo_size_px": SIZE_PX})
        try:
            detectors[name] = ObjectDetector(settings)
        except Unavailable as error:
            notes.append(f"Left out {name}: {error}")
    return detectors


def run(baseline_python: str = "", weights: str = "", rounds: int = 100) -> Report:
    """`baseline_python` has ultralytics. Without `weights` (.pt), the YOLO is untrained."""
    try:
        python = ultralytics_python(baseline_python, "give this benchmark the baseline Python")
    except Unavailable as error:
        if baseline_python or weights:
            raise
        yolo = Report("", [], notes=[f"Left out YOLO: {error}"])
    else:
        yolo = _yolo(python, weights, rounds)
    default = _default(min(rounds, DEFAULT_ROUNDS))
    return Report(
        ", and ".join(filter(None, (default.title, yolo.title))),
        default.timings + yolo.timings,
        default.targets + yolo.targets,
        default.notes + yolo.notes,
    )


def _default(rounds: int) -> Report:
    import torch

    from saccade_drivers.perceivers.detr_export import Detector

    settings, frames = VisionSettings(), _frames()
    detector, model = ObjectDetector(settings), Detector(download(DETR)).eval()
    torch.set_num_threads(settings.vision_threads)

    def look(index: int) -> None:
        detector.look(index, "camera", frames[index % FRAMES], REGION)

    def predict(index: int) -> None:
        with torch.inference_mode():
            model(torch.from_numpy(cv2.dnn.blobFromImage(frames[index % FRAMES], 1 / 255)))

    calls = {"the default detector, with tracking": look, "stock transformers, 32-bit": predict}
    ours, stock = time_in_turns(calls, rounds)
    speed_up = stock.median_ms / ours.median_ms
    claim = f"the default detector: {speed_up:.1f}x faster than stock (target: {TARGET_SPEED_UP}x)"
    title = f"Detection with {DETR.name} at {REGION.width}x{REGION.height}"
    return Report(title, [ours, stock], [Target(claim, speed_up >= TARGET_SPEED_UP)])


def _yolo(python: str, weights: str, rounds: int) -> Report:
    given = Path(weights).expanduser().absolute()
    if weights and not (given.is_file() and given.suffix == ".pt"):
        raise BadInput(f"{weights} is not a .pt file: name YOLO11n's weights, or none")
    notes = [] if weights else ["Untrained weights: the same arithmetic, but no boxes to sort."]
    frames = _frames()
    boxes: Counter[str] = Counter()
    stock_ms: list[float] = []
    with TemporaryDirectory() as folder:
        np.save(saved := Path(folder, "frames.npy"), frames)
        model = given if weights else Path(folder, "untrained.pt")
        with _stock(python, saved, model) as ask:
            stock_threads = int(ask(None))
            detectors = _detectors(exported(model, python, Path(folder)), notes)

            def predict(index: int) -> None:
                milliseconds, found = ask(index % FRAMES).split()
                stock_ms.append(float(milliseconds))
                boxes["stock"] += int(found)

            def detect(name: str, index: int) -> None:
                boxes[name] += len(detectors[name].detect(frames[index % FRAMES], REGION))

            calls: dict[str, Callable[[int], object]] = {
                name: partial(detect, name) for name in detectors
            }
            *ours, _ = time_in_turns(calls | {"stock": predict}, rounds)
    stock = Timing("stock ultralytics", stock_ms[-rounds:])  # by its own clock, without the pipe
    default, *others = ours
    speed_up = stock.median_ms / default.median_ms
    notes += [f"{other.name}: {stock.median_ms / other.median_ms:.1f}x stock." for other in others]
    notes.append(f"Threads: saccade {VisionSettings().vision_threads}, stock {stock_threads}.")
    notes.append("OpenVINO computes in 16 bits where the processor can, unless it says 32-bit.")
    notes.append(f"Boxes found: {'; '.join(f'{name} {count}' for name, count in boxes.items())}.")
    claim = f"{default.name}: {speed_up:.1f}x faster than stock (target: {TARGET_SPEED_UP}x)"
    return Report(
        f"with {given.name if weights else 'YOLO11n'} at {SIZE_PX}x{SIZE_PX}",
        [*ours, stock],
        [
            Target(claim, speed_up >= TARGET_SPEED_UP),
            Target(f"{default.median_ms:.1f} ms (aim: {AIM_MS} ms)", default.median_ms <= AIM_MS),
        ],
        notes,
    )
