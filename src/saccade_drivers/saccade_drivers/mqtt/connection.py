"""A connection to the broker that comes back by itself. No message has its address or login."""

import logging
import math
import ssl
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from paho.mqtt.client import Client, MQTTMessage, MQTTv5
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.reasoncodes import ReasonCode
from paho.mqtt.subscribeoptions import SubscribeOptions

from saccade_core.errors import BadInput
from saccade_drivers.backends.endpoint import variable

URL, USER, PASSWORD = "SACCADE_MQTT_URL", "SACCADE_MQTT_USER", "SACCADE_MQTT_PASSWORD"
PORTS = {"mqtt": 1883, "mqtts": 8883}
KEEPALIVE_S = 5  # each side notices within twice this that the other has gone
LONGEST_RETRY_S = 4

log = logging.getLogger(__name__)


class Connection:
    """The callbacks come on a thread of its own. With a `client_id`, a new connection ends the
    last one first, whose will could otherwise come after it."""

    def __init__(
        self,
        ca_file: str,
        on_state: Callable[[str], None],
        on_message: Callable[[MQTTMessage], None],
        client_id: str = "",
    ) -> None:
        """`on_state` is given each new `problem`."""
        self.problem = "has not answered yet"  # continues "the MQTT broker"; empty while connected
        self.tried = threading.Event()
        self.returned_at = -math.inf  # after a failure, on the monotonic clock
        self._on_state, self._closed, self._refused = on_state, False, False
        self._topics: dict[str, SubscribeOptions] = {}
        self.client = client = Client(CallbackAPIVersion.VERSION2, client_id, protocol=MQTTv5)
        _address(client, ca_file)
        client.reconnect_delay_set(1, LONGEST_RETRY_S)
        client.on_connect, client.on_connect_fail = self._on_connect, self._on_connect_fail
        client.on_disconnect, client.on_subscribe = self._on_disconnect, self._on_subscribe
        client.on_message = lambda _client, _data, message: on_message(message)

    def start(self) -> None:
        self.client.loop_start()

    def subscribe(self, topic: str, *, marks_retained: bool = False) -> None:
        """A message's `retain` says that it is old. With `marks_retained`, that it is kept."""
        options = SubscribeOptions(qos=1, retainAsPublished=marks_retained)
        self._topics[topic] = options
        if not self.problem:
            self.client.subscribe(topic, options=options)

    def unsubscribe(self, topic: str) -> None:
        del self._topics[topic]
        if not self.problem:
            self.client.unsubscribe(topic)

    def close(self) -> None:
        """It does not block."""
        self._closed = True
        self.client.disconnect(ReasonCode(PacketTypes.DISCONNECT, "Disconnect with will message"))

    def _on_connect(self, client: Client, _data: Any, _flags: Any, code: Any, _more: Any) -> None:
        self._refused = code.is_failure
        if code.is_failure:
            too_old = code == "Unsupported protocol version"
            advice = "it must speak MQTT 5" if too_old else f"check {USER} and {PASSWORD}"
            self._enter(f"refuses the connection ({code}): {advice}")
            return
        if self.tried.is_set():
            self.returned_at = time.monotonic()
        self._enter("")
        for topic, options in self._topics.copy().items():
            client.subscribe(topic, options=options)

    def _on_connect_fail(self, _client: Client, _data: Any) -> None:
        if isinstance(sys.exception(), ssl.SSLCertVerificationError):  # paho passes no cause
            self._enter("has a certificate that is not trusted: check mqtt_ca_file and the clock")
        else:
            self._enter(f"cannot be reached: check the network and {URL}")

    def _on_disconnect(self, _client: Client, _data: Any, _flags: Any, code: Any, _: Any) -> None:
        if code == "Session taken over":
            self._enter("has another agent of this name: give each its own agent_name")
        elif not self._refused:
            self._enter(f"cannot be reached: check the network and {URL}")

    def _on_subscribe(self, _client: Client, _data: Any, _mid: int, codes: Any, _: Any) -> None:
        for code in (it for it in codes if it.is_failure):
            log.warning("the MQTT broker refuses a subscription (%s): check its access list", code)

    def _enter(self, problem: str) -> None:
        before, self.problem = self.problem, problem
        if problem != before and not self._closed:
            self._on_state(problem)
        self.tried.set()


def _address(client: Client, ca_file: str) -> None:
    if not (url := variable(URL)):
        raise BadInput(
            f"MQTT needs {URL}, such as mqtt://HOST: set it in the environment, "
            "or in the home's .env"
        )
    try:
        parts = urlsplit(url)
        host, port = parts.hostname or "", parts.port or PORTS[parts.scheme]
        host.encode("idna")
        if parts.scheme not in PORTS or parts.path.strip("/") or parts.query or parts.fragment:
            raise ValueError
        client.connect_async(host, port, KEEPALIVE_S, clean_start=True)
    except (ValueError, KeyError):
        raise BadInput(
            f"{URL} is no broker's address: write it as mqtt://HOST:PORT or mqtts://HOST:PORT, "
            f"with the login in {USER} and {PASSWORD}"
        ) from None
    user = variable(USER) or unquote(parts.username or "")
    password = variable(PASSWORD) or unquote(parts.password or "")
    if password and not user:
        raise BadInput(f"MQTT has a password and no user: set {USER}")
    if user:
        client.username_pw_set(user, password or None)
    if parts.scheme == "mqtts":
        try:
            authority = Path(ca_file).expanduser() if ca_file else None
            client.tls_set_context(ssl.create_default_context(cafile=authority))
        except OSError as error:
            raise BadInput(f"mqtt_ca_file = {ca_file!r}: {error.strerror}") from None
    elif ca_file:
        raise BadInput(f"mqtt_ca_file is set, and {URL} asks for no TLS: start it with mqtts://")
