"""Settings of the bags, the history and the event log."""

from pydantic import Field

from saccade_drivers.settings import Section


class RecordingSettings(Section):
    bag_cap_gb: float = Field(
        20.0, ge=0, le=1e9, description="The most that the home's own bags may take; 0 is no cap."
    )
    bag_min_free_gb: float = Field(
        -1.0,
        ge=-1,
        le=1e9,
        description="Disk space to leave free: bags are pruned for it, and then recording stops. "
        "-1 is 1 GB, or a twentieth of a small disk.",
    )
    bag_split_mb: float = Field(
        256.0, ge=0.01, le=1e6, description="A bag starts a new file at this size, and each hour."
    )
    history_cap_gb: float = Field(
        2.0,
        ge=0,
        le=1e9,
        description="The most that the history's entries and pictures may take, beside the bags; "
        "0 is no cap.",
    )
    events_max_mb: float = Field(
        50.0, ge=0, le=1e6, description="The event log is rotated at this size; 0 is no limit."
    )
