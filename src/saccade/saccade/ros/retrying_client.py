"""A service request that is sent again until it is answered, for what may be asked twice.

A node that is being restarted never hears the first.
"""

import math
import time
from typing import Any

ASK_AGAIN_S = 0.5


class RetryingCall:
    def __init__(self, client: Any, request: Any) -> None:
        self._client, self._request = client, request
        self._calls: list[Any] = []
        self._due = -math.inf

    def poll(self) -> Any:
        """The response, or None so far. It never waits, and the caller sees to the spinning."""
        for call in self._calls:
            if call.done():
                return call.result()
        if (now := time.monotonic()) >= self._due and self._client.service_is_ready():
            self._due = now + ASK_AGAIN_S
            self._calls.append(self._client.call_async(self._request))
        return None
