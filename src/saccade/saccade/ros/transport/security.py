"""Whether SROS2 is in force."""

import os

ENCLAVE = "/saccade"


def is_secured() -> bool:
    """With these, ROS refuses to make a node that lacks its keys or a DDS that can use them."""
    wanted = {"ROS_SECURITY_ENABLE": "true", "ROS_SECURITY_STRATEGY": "Enforce"}
    return wanted.items() <= os.environ.items()
