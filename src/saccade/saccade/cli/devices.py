"""`saccade devices`."""

from contextlib import suppress
from shlex import quote

from saccade_core.errors import Unavailable


def devices() -> None:
    """List monitors, cameras, audio devices, gamepads and MIDI ports, with lines to paste.

    saccade devices
    """
    from saccade.cli import attached_devices
    from saccade.cli.setup.env_file import assignment
    from saccade.settings.layers import load
    from saccade_drivers import extras
    from saccade_drivers.speakers.terminal import write_line

    settings = load({})
    with suppress(Unavailable):  # the section of gamepads then says what it lacks
        extras.provide("pad")
    for section in attached_devices.SECTIONS:
        write_line(f"{section}:")
        found, obstacle = attached_devices.find(section, settings)
        if not found:
            write_line(f"  unavailable: {obstacle}" if obstacle else "  none found")
        for device in found:
            write_line(f"  {device.name}")
            if device.spec:
                write_line(f"    --sensor {quote(device.spec)}")
            for name, value in device.variables.items():
                write_line(f"    {assignment(f'SACCADE_{name}', str(value))}")
        write_line("")
