"""Records the bag that replay is tested on: `bin/saccade exec python -m testbed.regression_bag`.

It is a live run on the drawn scene and a blank X screen, with a slow model, a hot reload and the
loss of the screen. Record it anew only when a core is meant to decide or word things otherwise.
"""

import contextlib
import os
import shutil
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np

from saccade.bag import FORMAT_VERSION
from saccade.bag.part import Part, summary_of
from saccade.bag.storage import metadata
from testbed.agent import Saccade
from testbed.providers import provider_server, quiet_answer
from testbed.xvfb import xvfb

BAG = Path(__file__).parent / "regression"
KINDS = ("command", "percept", "decision", "utterance")
WATCH = "the lamp is red"
ALERT = "The lamp has turned red."
LATENCY_S = 1.2
RULES = """
[gauge.coolant]
source = "stub"
region = [120, 400, 400, 30]
color = "#2070d0"

[[rule]]
id = "low"
trigger = { coolant = "<0.3" }
action = "k left"
"""
RELOADED = f"""{RULES}
[[rule]]
id = "refilled"
trigger = {{ coolant = ">0.8" }}
action = "k right"
hold = "200ms"
"""


def answer(request):
    """Scripted, at the wire: it goes by the colour at the middle of the lamp."""
    time.sleep(LATENCY_S)
    if request.task == "judge":
        return {"speak": True, "text": ALERT, "reason": "it was grey before"}
    pictures = (cv2.imdecode(np.frombuffer(it, np.uint8), 1) for it in request.images)
    middles = (it[len(it) * 2 // 5, it.shape[1] // 2] for it in pictures)
    red = any(r > 200 and b < 100 for b, _, r in middles)
    seen = {"summary": f"a {'red' if red else 'grey'} lamp", "salience": 0.9 if red else 0.1}
    quiet = quiet_answer(request)
    watches = [it | {"met": red} for it in quiet["watches"]]
    return quiet | seen | {"watches": watches, "next_look_s": 1}


def record(saccade):
    with provider_server() as server, contextlib.ExitStack() as screen:
        server.answer = answer
        small = {"JPEG_QUALITY": "30", "GLANCE_MAX_DIM": "160", "SNIPPET_KB_PER_S": "0"}
        environment = {f"SACCADE_{name}": value for name, value in small.items()}
        environment |= {"DISPLAY": screen.enter_context(xvfb(160, 120, "-wr"))}
        run = saccade(
            *("run", "--sensor", "stub", "--sensor", "screen", "--watch", WATCH),
            *("--glance", "ollama:scripted", "--focus", "ollama:scripted", "--duration", 12),
            *("--rules", saccade.rules(RULES)),
            environment=os.environ | server.environment | environment | {"WAYLAND_DISPLAY": ""},
        )
        run.ready().says("command", "k left")
        saccade.rules(RELOADED)
        run.says("utterance", ALERT)
        screen.close()
        run.says("warning", "is being retried")
        return run.finish()


def main():
    with tempfile.TemporaryDirectory() as folder:
        saccade = Saccade(Path(folder))
        saccade.namespace = "regression"
        run = record(saccade)
        saccade.replays(run)
        shutil.rmtree(BAG, ignore_errors=True)
        shutil.copytree(run.bag, BAG)
        lines = (Path(folder) / "command-0" / "events").read_text().splitlines(keepends=True)
        kept = (line for line in lines if any(f'"kind": "{kind}"' in line for kind in KINDS))
        (BAG / "events.jsonl").write_text("".join(kept))
    (part,) = BAG.glob("*.mcap")
    Part(part).rewrite(lambda topic: True)  # in large chunks, which pack better
    metadata.write(BAG, [summary_of(part)], str(FORMAT_VERSION), finished=True)
    print(f"{BAG}: {part.stat().st_size:,} bytes")


if __name__ == "__main__":
    main()
