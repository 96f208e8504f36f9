"""Settings of the signal stream."""

from typing import Literal

from pydantic import Field

from saccade_drivers.settings import Section


class SenseSettings(Section):
    token_budget: float = Field(
        default=500.0,
        ge=20,
        description="Tokens a second that the signal stream may cost, over any 10 seconds.",
    )
    senses: str = Field(
        default="",
        description="`S` statements to start with, such as `S midi on; S key mode cooked`.",
    )
    ceilings: str = Field(
        default="",
        description="`S` statements that say how far a sense may be raised, such as `S key off`.",
    )
    signals: Literal["auto", "on", "off"] = Field(
        default="auto",
        description="Whether the signal stream runs. With `auto`, pictures and speech are "
        "described only while a model or a subscriber reads it. The event log gets pictures too, "
        "and speech if `stt` is set or an `S voice` statement asks for it.",
    )
