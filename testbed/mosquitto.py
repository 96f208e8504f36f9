"""A real Mosquitto on loopback, with a login, and a client that notes all that it hears."""

import contextlib
import getpass
import json
import socket
import subprocess

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from testbed.desktop import eventually

USER, PASSWORD = "lab", "p@ss/secret:1"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Mosquitto:
    """With a `certificate`, a PEM file that also has the key, `tls_port` is served too."""

    def __init__(self, folder, certificate=None, denied=""):
        self.port, self.tls_port, self.process = free_port(), free_port(), None
        self._config, self._clients = folder / "mosquitto.conf", []
        subprocess.run(
            ["mosquitto_passwd", "-c", "-b", folder / "logins", USER, PASSWORD], check=True
        )
        denial = f"topic deny {denied}\n" if denied else ""
        (folder / "access").write_text(f"user {USER}\n{denial}topic readwrite #\n")
        lines = [f"user {getpass.getuser()}", "log_dest none", f"acl_file {folder}/access"]
        lines += [f"password_file {folder}/logins", f"listener {self.port} 127.0.0.1"]
        if certificate:
            lines += [f"listener {self.tls_port} 127.0.0.1"]
            lines += [f"certfile {certificate}", f"keyfile {certificate}"]
        self._config.write_text("\n".join([*lines, ""]))

    @property
    def environment(self):
        return {
            "SACCADE_MQTT_URL": f"mqtt://127.0.0.1:{self.port}",
            "SACCADE_MQTT_USER": USER,
            "SACCADE_MQTT_PASSWORD": PASSWORD,
        }

    def start(self):
        """It remembers nothing from before."""
        self.process = subprocess.Popen(["/usr/sbin/mosquitto", "-c", self._config])
        eventually(self._listens)
        return self

    def _listens(self):
        with socket.socket() as probe:
            return not probe.connect_ex(("127.0.0.1", self.port))

    def kill(self):
        while self._clients:
            self._clients.pop().close()
        self.process.kill()
        self.process.wait()

    def listener(self):
        self._clients.append(Listener(self.port))
        return self._clients[-1]


class Listener:
    def __init__(self, port):
        self.heard, self.state = [], {}  # `state` has the last payload of each topic, unless empty
        self._client, subscribed = Client(CallbackAPIVersion.VERSION2), []
        self._client.username_pw_set(USER, PASSWORD)
        self._client.on_message = self._on_message
        self._client.on_subscribe = lambda *_: subscribed.append(True)
        self._client.connect("127.0.0.1", port)
        self._client.subscribe("#", 1)
        self._client.loop_start()
        eventually(lambda: subscribed)

    def _on_message(self, _client, _data, message):
        state = self.state | {message.topic: message.payload.decode(errors="replace")}
        self.state = {topic: text for topic, text in state.items() if text}
        self.heard.append((message.topic, message.payload))

    def on(self, topic):
        return [payload for name, payload in self.heard.copy() if name == topic]

    def incidents(self, base="lab"):
        return [json.loads(it) for it in self.on(f"{base}/incident")]

    def shows(self, topic, text):
        eventually(lambda: self.state.get(topic) == text)

    def publish(self, topic, payload, retain=False):
        self._client.publish(topic, payload, 1, retain).wait_for_publish(30)

    def close(self):
        self._client.disconnect()


@contextlib.contextmanager
def mosquitto(folder, **options):
    broker = Mosquitto(folder, **options).start()
    try:
        yield broker
    finally:
        broker.kill()
