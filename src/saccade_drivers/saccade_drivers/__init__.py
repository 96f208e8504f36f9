"""The outside world: sensors, perceivers, model backends, speakers and effectors."""

import os

# Here, because the libraries read these when they are imported, whichever driver does that first.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")  # a plugin sees all that is validated
