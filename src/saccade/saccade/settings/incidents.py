"""Settings of incidents and their black box."""

from pydantic import Field, field_validator

from saccade_core.topic_probes import is_topic
from saccade_drivers.settings import Section


class IncidentSettings(Section):
    agent_name: str = Field("", description="Names this agent in incidents; empty: its namespace.")
    pose_topic: str = Field("", description="A topic with the robot's pose, for each incident.")
    black_box_topics: list[str] = Field(
        [], description="Topics to keep round each incident, beside /tf and those that rules name."
    )
    black_box_before_s: float = Field(
        20.0, ge=0, le=3600, description="How much of them is kept before an incident."
    )
    black_box_after_s: float = Field(10.0, ge=0, le=3600, description="And how much after it.")
    black_box_mb: float = Field(
        200.0, ge=0, le=1e6, description="The most memory for the black box; 0 turns it off."
    )

    @field_validator("pose_topic", "black_box_topics")
    @classmethod
    def _check_topics(cls, given: str | list[str]) -> str | list[str]:
        for name in given if isinstance(given, list) else filter(None, [given]):
            if not is_topic(name):
                raise ValueError(
                    f'"{name}" names no ROS topic: write it as in /robot1/odom, with letters, '
                    "digits and _ between the slashes"
                )
        return given
