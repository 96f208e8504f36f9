"""Settings of screens, cameras and picture files."""

from pydantic import Field, field_validator

from saccade_drivers.settings import Section


class PictureSettings(Section):
    capture_fps: float = Field(
        default=2.0,
        gt=0,
        le=120,
        description="Whole frames a second for models, and the rate of a folder of images.",
    )
    image_bits: int = Field(
        default=0,
        description="The bits in use in 16-bit pictures, from 8 to 16; 0 finds a scale for each.",
    )
    screen_index: int = Field(
        default=1,
        ge=0,
        description="The monitor of a bare `screen`: 1 is the primary one, 0 the whole desktop.",
    )
    screen_damage: bool = Field(
        default=True,
        description="Let the X server report repaints. Off, the screen is polled.",
    )
    screen_poll_hz: float = Field(
        default=60.0,
        ge=10,
        le=1000,
        description="Looks a second at a screen that does not report its repaints.",
    )
    screen_max_hz: float = Field(
        default=250.0,
        ge=10,
        le=10_000,
        description="Pictures a second of a screen that never stops repainting.",
    )
    screen_wayland_hz: float = Field(
        default=10.0, ge=1, le=60, description="Looks a second at a Wayland screen."
    )
    webcam_index: int = Field(
        default=0, ge=0, description="The camera of a bare `webcam`: N stands for /dev/videoN."
    )
    webcam_width: int = Field(
        default=0, ge=0, description="Width to ask of a webcam, in pixels; 0 asks for no size."
    )
    webcam_height: int = Field(
        default=0, ge=0, description="Height to ask of a webcam, in pixels; 0 asks for no size."
    )
    rtsp_host: str = Field(default="", description="HOST or HOST:PORT of a bare `rtsp`'s camera.")
    rtsp_path: str = Field(default="", description="The path of that camera's stream.")
    rtsp_user: str = Field(
        default="", description="Its user. The password is the variable SACCADE_RTSP_PASSWORD."
    )
    replay_dir: str = Field(default="", description="The folder of images that `replay` plays.")

    @field_validator("image_bits")
    @classmethod
    def _check_bits(cls, bits: int) -> int:
        if bits and not 8 <= bits <= 16:
            raise ValueError("give 8 to 16, or 0 to have the scale found")
        return bits
