"""Settings of Glance and Focus."""

from pydantic import Field, field_validator

from saccade_core.attention.duplicate_watches import wording_key
from saccade_drivers.settings import Section

MAX_WATCH_LENGTH = 500
MAX_GOAL_LENGTH = 8000


class AttentionSettings(Section):
    watch: list[str] = Field([], description="Standing wishes in plain words, for this run.")
    goal: str = Field("", description="A task for Focus to carry out in CLX.")
    goal_steps: int = Field(30, ge=1, le=10_000, description="The most steps that a goal may take.")
    glance_backend: str = Field("local", description="Glance's backend, as NAME[:MODEL], or `off`.")
    glance_model: str = Field("", description="Glance's model, if its backend names none.")
    focus_backend: str = Field("local", description="Focus's backend, as NAME[:MODEL], or `off`.")
    focus_model: str = Field("", description="Focus's model, if its backend names none.")
    glance_fps: float = Field(1.0, ge=0, description="Glances a second at most; 0 is every frame.")
    adaptive_cadence: bool = Field(True, description="Let Glance rest while nothing changes.")
    glance_max_interval: float = Field(60.0, gt=0, description="The longest such rest, seconds.")
    glance_max_dim: int = Field(
        768,
        ge=0,
        description="The longer side of Glance's and Reflect's images, in pixels; 0 is their own.",
    )
    frozen_after_s: float = Field(
        10.0,
        ge=0,
        description="A camera whose picture stays the very same for this long shows no absence; "
        "0 is never, for a simulator.",
    )
    calls_per_minute: int = Field(
        0, ge=0, le=10**6, description="Model calls a minute at most, for each role; 0 is no limit."
    )
    daily_token_cap: int = Field(
        -1,
        ge=-1,
        le=10**15,
        description="Tokens a day, for all roles together; 0 is no cap. -1 is ten million for "
        "hosted models, and no cap for others. `local` and `stub` never count.",
    )

    @field_validator("goal")
    @classmethod
    def _check_goal(cls, goal: str) -> str:
        if goal and not 0 < len(goal.strip()) <= MAX_GOAL_LENGTH:
            raise ValueError(f"a goal is 1 to {MAX_GOAL_LENGTH} characters")
        return goal.strip()

    @field_validator("watch")
    @classmethod
    def _tidy_watches(cls, watches: list[str]) -> list[str]:
        tidy = [" ".join(watch.split()) for watch in watches]
        if not all(0 < len(watch) <= MAX_WATCH_LENGTH for watch in tidy):
            raise ValueError(
                f'a watch is 1 to {MAX_WATCH_LENGTH} characters, such as "a person is in view"'
            )
        first: dict[str, str] = {}
        for watch in tidy:
            first.setdefault(wording_key(watch), watch)
        return list(first.values())

    def backend_of(self, role: str) -> tuple[str, str]:
        """The backend's name and its model, for "glance", "focus" or "reflect"."""
        name, _, model = getattr(self, f"{role}_backend").partition(":")
        return name, model or getattr(self, f"{role}_model")
