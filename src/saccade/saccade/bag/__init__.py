"""Recording and replay. The format is described in docs/guides/replay.md."""

FORMAT_VERSION = 2

# MCAP metadata records.
HEADER_RECORD = "saccade"  # marks a file as ours
SETTINGS_RECORD = "saccade.settings"
INCIDENT_RECORD = "saccade.incident"  # the file holds one, or some of a black box
# Each with an incident's id after it, so that a file's index alone tells which it has.
INCIDENT_ID_RECORD = "saccade.incident."
INCIDENT_END_RECORD = "saccade.incident_end."  # its black box is whole, but for what this lists
