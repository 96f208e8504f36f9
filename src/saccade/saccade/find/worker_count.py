"""How many workers share a search, and what share of the cores and of a rate limit each gets."""

import os
from dataclasses import replace
from pathlib import Path

import psutil

from saccade.find.planning import perceived_kinds
from saccade.find.query import Query

# What a worker is allowed, in bytes: with no model, a rule's, and a watch's.
PLAIN_BYTES, PERCEIVER_BYTES, WATCH_BYTES = 200 << 20, 1 << 30, 2 << 30
_CGROUP = Path("/sys/fs/cgroup")


def local_workers(query: Query, recordings: int, jobs: int | None) -> int:
    """One a core, unless there is not the memory for a model in each."""
    needed = PERCEIVER_BYTES if perceived_kinds(query) else PLAIN_BYTES
    needed += WATCH_BYTES * bool(query.settings.watch)
    return max(1, min(recordings, jobs or min(_cores(), _free_bytes() // needed)))


def shared_among(query: Query, workers: int, *, here: bool) -> Query:
    """Each worker gets its part of a provider's rate limit, and of this machine's cores."""
    settings = query.settings
    update = {}
    if settings.calls_per_minute:
        update["calls_per_minute"] = max(1, settings.calls_per_minute // workers)
    if here and not settings.local_threads:
        update["local_threads"] = max(1, _cores() // workers)
    return replace(query, settings=settings.model_copy(update=update))


def _cores() -> int:
    return len(os.sched_getaffinity(0))


def _free_bytes() -> int:
    """In a container, its own limit counts too."""
    free = int(psutil.virtual_memory().available)
    try:
        return min(free, int((_CGROUP / "memory.max").read_text()))
    except (OSError, ValueError):  # it has none
        return free
