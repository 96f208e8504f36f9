"""Counts a hosted voice's tokens towards the daily cap."""

import logging
from pathlib import Path

from saccade.home import spending
from saccade.settings import Settings
from saccade_core.errors import BadInput

ROLE = "voice"
log = logging.getLogger(__name__)


class VoiceMeter:
    def __init__(self, name: str, settings: Settings) -> None:
        self._home = Path(settings.home)
        self._cap = spending.cap_of(settings, name, hosted=True)
        self._was_reached = bool(spending.refusal(self._home, self._cap))

    def refusal(self) -> str:
        """One call may pass the cap, so that the alert whose judging has reached it is spoken."""
        cause = spending.refusal(self._home, self._cap)
        refused, self._was_reached = self._was_reached, bool(cause)
        return cause if refused else ""

    def add(self, tokens: int) -> None:
        if self._cap and tokens:
            try:
                spending.add(self._home, ROLE, tokens)
            except BadInput as error:
                log.warning("%s (until then, a restart forgets the tokens that were spent)", error)
