"""Recording and replay. The format is described in docs/guides/replay.md."""

FORMAT_VERSION = 2

# MCAP metadata records.
HEADER_RECORD = "saccade"  # marks a file as ours
SETTINGS_RECORD = "saccade.settings"
INCIDENT_RECORD = "saccade.incident"
