"""A real Prometheus on loopback, with the shipped config and alerts."""

import contextlib
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

import httpx

from testbed.served_page import free_port

CONFIG = Path(__file__).parents[1] / "config"


@contextlib.contextmanager
def prometheus(folder: Path, metrics_port: int, period_s: int) -> Iterator[httpx.Client]:
    """Gives a client of its API, which takes a moment to come up."""
    shutil.copy(CONFIG / "prometheus_alerts.yml", folder)
    config = (CONFIG / "prometheus.yml").read_text().replace("9464", str(metrics_port))
    (folder / "prometheus.yml").write_text(config.replace("15s", f"{period_s}s"))
    address = f"127.0.0.1:{free_port()}"
    words = ["prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=data"]
    words += [f"--web.listen-address={address}", "--log.level=error"]
    with (
        subprocess.Popen(words, cwd=folder) as server,
        httpx.Client(base_url=f"http://{address}/api/v1", trust_env=False) as client,
    ):
        try:
            yield client
        finally:
            server.terminate()


def asked(client: httpx.Client, query: str) -> list[float]:
    found = client.get("query", params={"query": query}).raise_for_status().json()
    return [float(it["value"][1]) for it in found["data"]["result"]]
