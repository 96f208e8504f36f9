"""Each driver's settings. `saccade.settings.Settings` inherits them all.

A field is a ROS parameter and a `SACCADE_` variable, so it is a bool, int, float, str or list of
str, with a description.
"""

from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    # An agent validates only the whole, so a section's own validator is made on first use.
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)
