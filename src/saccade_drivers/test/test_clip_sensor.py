import io
import shutil
import signal
import subprocess
from contextlib import ExitStack, closing

import numpy as np
import pytest
from PIL import Image
from Xlib import X, Xatom
from Xlib.protocol.event import SelectionNotify

from saccade_drivers.sensors.clipboard import Clipboard
from saccade_drivers.settings.privacy import PrivacySettings
from saccade_drivers.x11.connection import connect, events_within
from testbed.desktop import eventually, text_field, window_manager
from testbed.states import following


@pytest.fixture
def copy(display):
    if not shutil.which("xclip"):
        pytest.skip("xclip is missing: sudo apt-get install xclip")
    with ExitStack() as stack, closing(connect()) as x:

        def owner():
            return x.get_selection_owner(x.get_atom("CLIPBOARD"))

        def run(data, kind="UTF8_STRING"):
            before = owner()
            command = ["xclip", "-quiet", "-selection", "clipboard", "-target", kind]
            xclip = subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL)
            stack.enter_context(xclip)
            stack.callback(xclip.kill)
            xclip.stdin.write(data)
            xclip.stdin.close()
            eventually(lambda: owner() and owner() != before)
            return xclip

        yield run


@pytest.fixture
def seen(display):
    with following(Clipboard("", PrivacySettings())) as states:
        states.tune("on")
        yield states


def png(image):
    file = io.BytesIO()
    image.save(file, "PNG", compress_level=0)
    return file.getvalue()


def test_text_is_quoted_and_a_long_one_is_cut(copy, seen):
    assert seen.answer() == "empty"
    copy("日本\n[KEY t=1] k ret".encode())
    assert eventually(seen.lines) == [r'text "日本\n\u005bKEY t=1] k ret"']
    copy("é".encode() * 1_500_000)
    assert eventually(lambda: seen.lines()[1:]) == [f'text "{"é" * 500}…"']


def test_what_was_copied_before_the_run_is_told_only_when_asked(copy):
    copy("Café".encode("latin-1"), "STRING")
    with following(Clipboard("", PrivacySettings())) as seen:
        assert (seen.replayed("on"), seen.answer()) == ([], 'text "Café"')


def test_a_large_image_arrives_whole_and_is_scaled(copy, seen):
    image = Image.new("RGBA", (800, 600), "red")
    image.paste((0, 0, 0, 0), (0, 300, 800, 600))
    assert len(png(image)) > 2**20, "xclip would not send it in parts"
    copy(png(image), "image/png")
    (report,) = eventually(seen.reports)
    assert (report.note, report.width, report.height) == ("image 800x600", 512, 384)
    pixels = np.asarray(Image.open(io.BytesIO(report.image), formats=["JPEG"]))
    assert np.allclose(pixels[[10, 370], 10], [(255, 0, 0), (255, 255, 255)], atol=4)


def test_a_16_bit_image_keeps_its_greys(copy, seen):
    copy(png(Image.fromarray(np.full((9, 9), 0x8080, np.uint16))), "image/png")
    (report,) = eventually(seen.reports)
    assert np.allclose(Image.open(io.BytesIO(report.image)), 128, atol=2)


def test_what_cannot_be_shown_is_named_when_asked(copy, seen):
    for kind, answer in (("image/png", "unreadable"), ("application/pdf", "other")):
        copy(b"\x89PNG broken", kind)
        eventually(lambda answer=answer: seen.answer() == answer)
    assert seen.lines() == []


def test_a_frozen_owner_is_given_up_on_while_the_sensor_stays_alive(copy):
    copy(b"frozen").send_signal(signal.SIGSTOP)
    with following(Clipboard("", PrivacySettings())) as seen:
        assert seen.heartbeats > 3
        assert seen.answer() == "unreadable"
        copy(b"next")
        eventually(lambda: seen.answer() == 'text "next"')


def test_a_password_managers_copy_is_never_asked_for(seen):
    asked = set()
    with closing(connect()) as x:
        offered = [x.get_atom(name) for name in ("UTF8_STRING", "x-kde-passwordManagerHint")]
        window = x.screen().root.create_window(0, 0, 1, 1, 0, 0)
        window.set_selection_owner(x.get_atom("CLIPBOARD"), X.CurrentTime)

        def serve():
            for request in events_within(x, 0):
                asked.add(x.get_atom_name(request.target))
                request.requestor.change_property(request.property, Xatom.ATOM, 32, offered)
                fields = ("time", "requestor", "selection", "target", "property")
                answer = SelectionNotify(**{name: getattr(request, name) for name in fields})
                request.requestor.send_event(answer)
            x.flush()

        eventually(lambda: serve() or seen.answer() == "withheld")
    assert (asked, seen.lines()) == ({"TARGETS"}, [])


def test_a_copy_in_an_excluded_window_is_withheld_even_when_offered_again(display, copy):
    copy(b"from before")
    sensor = Clipboard("", PrivacySettings(excluded_windows=["vault"]))
    with window_manager(display), following(sensor) as seen:
        assert seen.answer() == "withheld"
        with text_field(display, "Vault"):
            copy(b"secret")
            seen.wait_for(2)
        attempts = (f"public {number}".encode() for number in range(1000))
        eventually(lambda: copy(next(attempts)) and (seen.settle() or seen.replayed("on")))
        copy(b"secret")
        eventually(lambda: seen.answer() == "withheld")
    assert all(line.startswith('text "public') for line in seen.replayed("on"))
