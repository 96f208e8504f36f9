"""Settings of the metrics for Prometheus."""

import ipaddress

from pydantic import Field, field_validator

from saccade_drivers.settings import Section


class MetricsSettings(Section):
    metrics_port: int = Field(
        0, ge=0, le=65535, description="The port of `/metrics`, for Prometheus; 0 is none."
    )
    metrics_host: str = Field(
        "127.0.0.1", description="The address that it listens on. `0.0.0.0` opens it to all hosts."
    )

    @field_validator("metrics_host")
    @classmethod
    def _check_host(cls, host: str) -> str:
        try:
            return str(ipaddress.ip_address(host.strip("[] ").replace("localhost", "127.0.0.1")))
        except ValueError:
            raise ValueError(
                "give an IP address of this machine with no port, or 0.0.0.0 for all of them"
            ) from None
