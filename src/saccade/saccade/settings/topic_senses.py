"""Settings of ROS topics and bags as sensors."""

from pydantic import Field

from saccade_drivers.settings import Section


class TopicSettings(Section):
    use_sim_time: bool = Field(
        False, description="Take the run's time from `/clock`: a simulator's, or a played bag's."
    )
    topic_silence_s: float = Field(
        4.0, gt=0, description="A topic is named as silent after this long, or later if it is slow."
    )
    topic_gauge_hz: float = Field(
        50.0,
        ge=1,
        description="A faster topic's gauges are thinned to their extremes and their rules' edges.",
    )
    bag_topics: list[str] = Field(
        [], description="If any, the only topics of a bag that give pictures and signal lines."
    )
    depth_range_m: float = Field(
        10.0, gt=0, description="The distance that is white in a depth image; 0 m is black."
    )
