"""The executable behind every process of the graph: `nodes NAME... --ros-args ...`."""

import ctypes
import importlib
import itertools
import os
import signal
import sys
import traceback
from typing import Any, NoReturn

from saccade.graph.lifecycle import RULES_ONLY, STOP_SIGNALS, TERMINATED
from saccade.graph.processes import PROCESSES
from saccade.nodes.heartbeat import Heartbeat
from saccade.nodes.priority import give_way
from saccade.settings.nodes import NODES

PR_SET_PDEATHSIG = 1


def _node_class(name: str) -> Any:
    """A node is a module, or the module `node` of a package."""
    module = importlib.import_module(f"saccade.nodes.{name}")
    if hasattr(module, "__path__"):
        module = importlib.import_module(".node", module.__name__)
    return module.NODE


def names_in(arguments: list[str]) -> tuple[str, ...]:
    return tuple(itertools.takewhile(lambda word: not word.startswith("-"), arguments))


def end_with_parent() -> None:
    """No node outlives whatever started it, however that ends."""
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGTERM)


def main(heartbeat: Heartbeat | None = None, notices: int | None = None) -> NoReturn:
    """The supervisor reads `heartbeat`, and writes its warnings into the pipe `notices`."""
    names = names_in(sys.argv[1:])
    if not names or not set(names) <= set(NODES):
        sys.exit(f"usage: nodes NAME... --ros-args --params-file FILE; names: {', '.join(NODES)}")

    # Until the nodes exist there is nothing to put in order.
    for number in STOP_SIGNALS:
        signal.signal(number, lambda got, _: os._exit(TERMINATED * (got == signal.SIGTERM)))
    end_with_parent()
    signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)

    shapes = [process for process in PROCESSES if set(process.nodes) & set(names)]
    niceness = min(process.niceness for process in shapes)
    if niceness and os.environ.get("SACCADE_NICE") != "False":  # before any parameter can be read
        give_way(niceness)
    try:
        from saccade.nodes.process import host

        classes = [_node_class(name) for name in names]
        # A small agent does without the big segment, and sends a large image in pieces.
        is_small = len(shapes) > 1 or os.environ.get(RULES_ONLY) == "True"
        large = shapes[0].large_messages and not is_small
        shared = any(process.shared_memory for process in shapes)
        heartbeat = heartbeat or Heartbeat()
        code = host(classes, heartbeat, notices, shared_memory=shared, large_messages=large)
    except Exception:
        traceback.print_exc()
        code = 1
    sys.stderr.flush()
    os._exit(code)  # a model may be mid-inference on another thread, which nothing can interrupt


if __name__ == "__main__":
    main()
