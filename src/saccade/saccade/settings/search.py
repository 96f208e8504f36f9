"""Settings of the search index."""

from pydantic import Field

from saccade_drivers.settings import Section


class SearchSettings(Section):
    search_cap_gb: float = Field(
        2.0,
        ge=0.001,
        le=1e6,
        description="The most that the search index may take. Its oldest moments are dropped.",
    )
    search_core_share: float = Field(
        0.1,
        ge=0,
        le=1,
        description="The share of one core in which an agent keeps the search index up to date, "
        "once the home has been searched; 0 leaves it to each search.",
    )
