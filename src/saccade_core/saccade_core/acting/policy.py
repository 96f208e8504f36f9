"""What the user allows the actuator to do."""

from dataclasses import dataclass

from saccade_core.acting.ros_outputs import Outlet
from saccade_core.errors import BadInput

_MAX_TAP_S = 10


@dataclass(frozen=True)
class Policy:
    armed: bool = False  # at the start
    model_input: bool = False  # Focus may send input
    verbs: frozenset[str] | None = None  # None: all. `w`, `r` and `j` are always allowed
    windows: tuple[str, ...] = ()  # keys and mouse go only to a window that matches one; (): any
    outputs: frozenset[str] | None = None  # of "desktop", "pad", "midi" and "ros"; None: all
    max_age_s: float = 1.0
    max_commands_per_s: float = 100
    pause_s: float = 1.5  # after the person's last input
    tap_s: float = 0.04
    outlets: tuple[Outlet, ...] = ()  # all that `ros` can drive

    def __post_init__(self) -> None:
        # A bad limit only closes the gate, but a bad tap length would leave a key down.
        if not 0 <= self.tap_s <= _MAX_TAP_S:
            raise BadInput(f"tap_s must be from 0 to {_MAX_TAP_S} seconds, not {self.tap_s}")
