"""What each request of the page is answered from: a home, and its run if that is served too."""

import contextlib
import threading
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from saccade.bag.reader import Bag
from saccade.history.index import History
from saccade.home.folder import Home
from saccade.home.page_token import PageToken
from saccade.settings import Settings
from saccade.web.auth import Auth
from saccade.web.frame_buffer import FrameCache
from saccade.web.indexing import Indexing
from saccade.web.live_run import LiveRun
from saccade_core.errors import BadInput

if TYPE_CHECKING:
    from saccade.history.search.engine import Search

UNLOAD_AFTER_S = 300.0  # of no search


class Site:
    def __init__(self, settings: Settings, port: int, live: LiveRun | None = None) -> None:
        self.settings, self.live = settings, live
        self.home = Path(settings.home)
        self.auth = Auth(settings.web_hosts, PageToken(self.home), port)
        self.history = History(self.home)
        self.indexing = Indexing(self.history, beside_agent=bool(live))
        self.frames = FrameCache()
        self._unloading: threading.Timer | None = None

    def running(self) -> LiveRun:
        if not self.live:
            raise BadInput("no agent is running on this page: start one with `saccade run --web`")
        return self.live

    def live_run(self, run: str) -> LiveRun | None:
        return self.live if self.live and self.live.run_id == run else None

    def bag(self, run: str) -> Bag | None:
        """None if it has been pruned. The run under way may not be in the index yet."""
        folder = Home(self.home).bag(run) if self.live_run(run) else self.history.bag(run)
        return Bag(folder) if folder and any(folder.glob("*.mcap")) else None

    @cached_property
    def search(self) -> "Search":
        from saccade.history.search.engine import Search

        return Search(self.settings)

    @contextlib.contextmanager
    def searching(self) -> Iterator["Search"]:
        """Its model is freed again once nobody searches. One thread at a time."""
        if self._unloading:
            self._unloading.cancel()
        try:
            yield self.search
        finally:
            self._unloading = threading.Timer(UNLOAD_AFTER_S, self.search.unload)
            self._unloading.daemon = True
            self._unloading.start()
