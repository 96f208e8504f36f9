"""What the embedded model costs: a glance beside stock transformers, and an agent's memory.

Neither side uses bfloat16, whether or not the processor has it.
"""

import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path

import cv2

from benchmarks.observed_agent import START_S, observed, pss_mb
from benchmarks.processes import last_words
from benchmarks.report import Report, Target, Timing
from saccade_core.errors import Unavailable
from saccade_drivers.backends import local
from saccade_drivers.backends.smolvlm import Scorer
from saccade_drivers.backends.smolvlm_prompt import Prompt
from saccade_drivers.networks.hub import download
from saccade_drivers.networks.store import converted
from saccade_drivers.sensors import stub

WATCHES = ("the lamp is red", "a person is in view", "the door is open", "a hand is in view")
TARGET_SHARE, TARGET_MB = 0.5, 1500
GLANCES = 5  # before the memory is read; by then Focus has used the model too


def run(rounds: int = 5) -> Report:
    folder = converted(local.hub_model(""), local.RECIPE)
    memory, notes = _memory()
    timings, speed = _speed(folder, rounds)
    notes.append("The times are CPU time, on one thread.")
    return Report(f"A glance by {local.DEFAULT_MODEL}", timings, [speed, *memory], notes)


def _speed(folder: Path, rounds: int) -> tuple[list[Timing], Target]:
    one, four = Scorer(folder, threads=1), Scorer(folder, threads=1)  # or they would share scores
    calls: dict[str, Callable[[bytes], object]] = {
        "saccade, one watch": lambda frame: one.score(frame, WATCHES[:1], True),
        "stock transformers in 32 bits, one watch": _stock(),
        "saccade, four watches": lambda frame: four.score(frame, WATCHES, True),
    }
    timings = _cpu_time_in_turns(calls, rounds)
    share = timings[0].median_ms / timings[1].median_ms
    claim = f"a glance takes {share:.2f} of stock's CPU time (target: {TARGET_SHARE})"
    return timings, Target(claim, share <= TARGET_SHARE)


def _stock() -> Callable[[bytes], object]:
    """One forward pass, on the same pixels and tokens."""
    import torch
    from transformers import Idefics3ForConditionalGeneration
    from transformers.utils.logging import disable_progress_bar

    disable_progress_bar()
    torch.set_num_threads(1)
    folder = download(local.hub_model(""))
    prompt = Prompt(folder)
    model = Idefics3ForConditionalGeneration.from_pretrained(folder, dtype=torch.float32).eval()
    image = [model.config.image_token_id] * model.model.image_seq_len
    ids = [*prompt.before_image, *image, *prompt.after_image, *prompt.question(WATCHES[0])]

    def glance(frame: bytes) -> object:
        pixels = torch.from_numpy(prompt.pixels(frame))[None]
        with torch.inference_mode():
            return model(input_ids=torch.tensor([ids]), pixel_values=pixels, logits_to_keep=1)

    return glance


def _cpu_time_in_turns(calls: Mapping[str, Callable[[bytes], object]], rounds: int) -> list[Timing]:
    """Each round has a new frame, so that no score is known. A first round warms up."""
    timings = [Timing(name, []) for name in calls]
    for index in range(rounds + 1):
        frame = cv2.imencode(".jpg", stub.draw(3 * index / (rounds + 1)))[1].tobytes()
        for timing, call in zip(timings, calls.values(), strict=True):
            started = time.process_time()
            call(frame)
            if index:
                timing.samples_ms.append(1000 * (time.process_time() - started))
    return timings


def _memory() -> tuple[list[Target], list[str]]:
    options = ["--sensor", "stub", "--watch", WATCHES[0], "--lockstep"]
    with tempfile.TemporaryDirectory() as scratch, observed(options, "", Path(scratch)) as agent:
        glances, deadline = 0, time.monotonic() + START_S
        while glances < GLANCES:
            if time.monotonic() > deadline:
                raise Unavailable(f"the agent does not glance: {last_words(agent.log)}")
            glances += sum(event["kind"] == "percept" for event in agent.news())
            time.sleep(0.1)
        total_mb = agent.total(pss_mb)
        resident_mb = [it.memory_info().rss / 1e6 for it in agent.processes()]
        has_torch = any("libtorch" in m.path for it in agent.processes() for m in it.memory_maps())
    claim = f"the agent with its model: {total_mb:.0f} MB (PSS; target: under {TARGET_MB} MB)"
    targets = [
        Target(claim, total_mb < TARGET_MB),
        Target(f"PyTorch is {'loaded' if has_torch else 'not loaded'} in it", not has_torch),
    ]
    note = (
        f"The largest process has {max(resident_mb):.0f} MB resident. The {len(resident_mb)} add "
        f"up to {sum(resident_mb):.0f} MB, which counts each shared library several times."
    )
    return targets, [note]
