"""Runs the same searches on a Dask cluster, whose workers see the recordings at the same paths."""

import logging
from collections.abc import Generator, Iterable

from distributed import Client, as_completed

from saccade.find.query import Query, RecordingResult
from saccade.find.recordings import Recording
from saccade.find.search import search
from saccade_core.errors import BadInput

CONNECT_WITHIN_S = 10

log = logging.getLogger(__name__)


class Cluster:
    def __init__(self, address: str) -> None:
        """Raises `BadInput`."""
        if not address.strip():  # for which Dask would start a cluster of its own
            raise BadInput("--scheduler needs an address, as in tcp://head-node:8786")
        try:
            self._client = Client(address, timeout=CONNECT_WITHIN_S, set_as_default=False)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise BadInput(
                f"no Dask scheduler answers at {address} ({error}): start one with "
                "`dask scheduler`, and pass the address that it prints"
            ) from None
        self.workers: int = sum(self._client.nthreads().values())
        if not self.workers:
            log.warning("the cluster has no worker yet, so the search waits for one")

    def search(
        self, query: Query, recordings: Iterable[Recording]
    ) -> Generator[RecordingResult, None, None]:
        """As they finish."""
        tasks = {self._client.submit(search, query, it, pure=False): it for it in recordings}
        for task in as_completed(tasks, loop=self._client.loop):
            recording = tasks.pop(task)
            try:
                outcome = task.result()
            except Exception as error:  # its workers died of it, or lack saccade
                cause = f"the cluster could not search it ({type(error).__name__}: {error})"
                outcome = RecordingResult(recording, faults=[cause])
            yield outcome

    def close(self) -> None:
        """The scheduler then drops the tasks that have not begun."""
        self._client.close()
