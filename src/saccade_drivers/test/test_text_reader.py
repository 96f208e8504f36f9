import json
import math
import os
import subprocess
import sys
from contextlib import contextmanager

import cv2
import mss
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from saccade_core.errors import BadInput, Unavailable
from saccade_core.observations import Kind, Probe, Region
from saccade_drivers.perceivers import text
from saccade_drivers.perceivers.ocr_rapid import RapidEngine
from saccade_drivers.perceivers.text import TextReader
from saccade_drivers.settings.vision import VisionSettings
from testbed import extras
from testbed.desktop import eventually
from testbed.xvfb import xvfb

pytestmark = pytest.mark.integration

SMALL = Region(800, 600, 200, 60)
SCREEN = Region(0, 0, 1920, 1080)
NUMBER = Probe(Kind.NUMBER)


@pytest.fixture(scope="module")
def reader():
    return TextReader(VisionSettings())


def drawn(region, labels, size=16, font="DejaVuSans.ttf", paper="#f0f0f0", ink="#202020"):
    """`labels` maps a position to its text. The pixels are a read-only view with gaps."""
    image = Image.new("RGBA", (region.width, region.height), paper)
    for position, label in labels.items():
        ImageDraw.Draw(image).text(position, label, ink, ImageFont.truetype(font, size))
    return np.asarray(image)[:, :, 2::-1]


def find(reader, pixels, region, phrase):
    (reading,) = reader.read(pixels, region, [Probe(Kind.TEXT, text=phrase)])
    assert reading.value == (reading.box is not None)
    return reading.box


def texts(reader, pixels, region):
    return [line.text for line in reader.lines(pixels, region)]


@pytest.mark.parametrize("word", ["press", "ok", "to go", "ON"])
def test_the_box_is_that_of_the_words(reader, word):
    sentence, font = "Press OK to go on", ImageFont.truetype("DejaVuSans.ttf", 16)
    start = sentence.lower().index(word.lower())
    left, right = (20 + font.getlength(sentence[:end]) for end in (start, start + len(word)))
    box = find(reader, drawn(SMALL, {(20, 20): sentence}), SMALL, word)
    assert box.x - SMALL.x == pytest.approx(left, abs=6)
    assert box.x + box.width - SMALL.x == pytest.approx(right, abs=6)
    assert box.centre[1] - SMALL.y == pytest.approx(30, abs=4)


def test_part_of_a_word_is_no_match(reader):
    pixels = drawn(SMALL, {(10, 20): "BOOK look OKAY"})
    assert find(reader, pixels, SMALL, "look")
    assert not find(reader, pixels, SMALL, "OK")


@pytest.mark.parametrize("font", ["DejaVuSans.ttf", "DejaVuSansMono.ttf"])
@pytest.mark.parametrize("size", [13, 24])
def test_numbers(reader, font, size):
    numbers = {"87%": 87, "-3.5": -3.5, "1,250": 1250, "HP 40/100": 40, "7": 7, "0": 0, "-1": -1}
    pictures = {label: drawn(SMALL, {(20, 10): label}, size, font) for label in numbers}
    read = {label: reader.read(seen, SMALL, [NUMBER])[0].value for label, seen in pictures.items()}
    assert read == numbers


def test_one_read_answers_mixed_probes_in_order(reader):
    probes = [Probe(Kind.TEXT, text="mana"), NUMBER, Probe(Kind.TEXT, text="hp")]
    readings = reader.read(drawn(SMALL, {(20, 20): "HP 40/100"}), SMALL, probes)
    assert [reading.probe for reading in readings] == [probe.key for probe in probes]
    assert [reading.value for reading in readings] == [0, 40, 1]


@pytest.mark.parametrize("shape", [(1, 1), (60, 200), (2, 900), (900, 2), (7, 7)])
def test_pictures_without_text(reader, shape):
    region = Region(0, 0, shape[1], shape[0])
    noise = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    for pixels in (noise, np.zeros_like(noise)):
        assert math.isnan(reader.read(pixels, region, [NUMBER])[0].value)


def test_slanted_text(reader):
    region = Region(0, 0, 420, 200)
    level = np.ascontiguousarray(drawn(region, {(40, 85): "Pressure is too high now"}, 26))
    turn = cv2.getRotationMatrix2D((210, 100), 12, 1)
    slanted = cv2.warpAffine(level, turn, (420, 200), borderMode=cv2.BORDER_REPLICATE)
    expected = turn @ (*find(reader, level, region, "high").centre, 1)
    assert find(reader, slanted, region, "high").centre == pytest.approx(expected, abs=6)


def test_text_follows_changes_in_regions_read_in_turn(reader):
    page = Region(10, 20, 400, 300)
    rows = {(10, 10 + 22 * row): f"Line number {row} of the list" for row in range(10)}
    steps = [
        rows,
        rows | {(10, 98): "Line number 4 has changed"},
        {position: label for position, label in rows.items() if position != (10, 54)},
        rows | {(320, 98): "New"},
        {(200, 270): "Alone"},
        {},
    ]
    buffer = np.empty((300, 400, 3), np.uint8)  # reused, as a sensor may
    for index, labels in enumerate(steps):
        buffer[:] = drawn(page, labels)
        in_order = sorted(labels, key=lambda position: position[::-1])
        assert texts(reader, buffer, page) == [labels[position] for position in in_order]
        assert texts(reader, drawn(SMALL, {(9, 9): f"Step {index}"}), SMALL) == [f"Step {index}"]


def test_the_models_see_only_what_is_new(monkeypatch):
    located, transcribed = [], []

    class Watched(RapidEngine):
        def locate(self, pixels):
            located.append(pixels.shape[0] * pixels.shape[1])
            return super().locate(pixels)

        def transcribe(self, strip):
            transcribed.append(strip)
            return super().transcribe(strip)

    monkeypatch.setitem(text.ENGINES, "rapidocr", Watched)
    reader = TextReader(VisionSettings())
    assert texts(reader, drawn(SCREEN, {}), SCREEN) == []
    assert not located

    for label, x in [("Ready", 100), ("Steady", 100), ("Ready", 1500)]:
        pixels = drawn(SCREEN, {(30, 30): "Title", (x, 900): label})
        assert texts(reader, pixels, SCREEN) == ["Title", label]
    assert len(transcribed) == 3
    assert max(located) <= 128 * 64


@contextmanager
def question(theme):
    """A real dialog with two buttons; yields its process, environment and a screenshot call."""
    with xvfb(SCREEN.width, SCREEN.height) as display, mss.MSS(display=display) as screen:
        env = os.environ | {"DISPLAY": display, "GTK_THEME": theme, "GDK_BACKEND": "x11"}
        env |= {"NO_AT_BRIDGE": "1", "DBUS_SESSION_BUS_ADDRESS": "disabled:", "LC_ALL": "C.UTF-8"}
        command = ["zenity", "--question", "--text=Press OK to book a look, or Cancel to leave."]
        command += ["--ok-label=OK", "--cancel-label=Cancel", "--width=200"]
        with subprocess.Popen(command, env=env, stderr=subprocess.DEVNULL) as dialog:
            try:
                yield dialog, env, lambda: np.asarray(screen.grab(screen.monitors[1]))[:, :, :3]
            finally:
                dialog.terminate()


@pytest.mark.parametrize("theme", ["Adwaita", "Adwaita:dark"])
@pytest.mark.parametrize(("label", "exit_code"), [("ok", 0), ("cancel", 1)])
def test_a_click_lands_on_the_right_button_of_a_real_dialog(reader, theme, label, exit_code):
    with question(theme) as (dialog, env, screenshot):
        eventually(lambda: {"Cancel", "OK"} <= set(texts(reader, screenshot(), SCREEN)))
        pixels = screenshot()
        on_screen = find(reader, pixels, SCREEN, label).centre
        ok, cancel = (find(reader, pixels, SCREEN, name).centre for name in ("OK", "Cancel"))
        region = Region((ok[0] + cancel[0]) // 2 - 110, ok[1] - 30, 200, 60)
        crop = pixels[region.y : region.y + 60, region.x : region.x + 200]
        x, y = find(reader, crop, region, label).centre
        assert (x, y) == pytest.approx(on_screen, abs=5)
        subprocess.run(["xdotool", "mousemove", str(x), str(y), "click", "1"], env=env, check=True)
        assert dialog.wait(30) == exit_code


def test_a_phrase_that_can_never_be_read_is_refused(reader):
    reader.prepare(NUMBER)
    reader.prepare(Probe(Kind.TEXT, text="Größe: 5 € – señor’s 日本 です…"))
    with pytest.raises(BadInput, match='cannot read the "Ж"'):
        reader.prepare(Probe(Kind.TEXT, text="OK Жук"))
    with pytest.raises(BadInput, match="no text to look for"):
        reader.prepare(Probe(Kind.TEXT, text=" "))


def test_a_missing_paddleocr_is_named_with_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "paddleocr", None)
    with pytest.raises(Unavailable, match=r"pip install .*paddleocr\.txt"):
        TextReader(VisionSettings(ocr_engine="paddleocr"))


READ_WITH_PADDLEOCR = """
import json, sys
import numpy as np
from saccade_core.observations import Region
from saccade_drivers.perceivers.text import TextReader, VisionSettings

reader = TextReader(VisionSettings(ocr_engine="paddleocr"))
lines = reader.lines(np.load(sys.argv[1]), Region(*json.loads(sys.argv[2])))
assert "paddleocr" in sys.modules and "rapidocr" not in sys.modules
print(json.dumps([(line.text, line.box) for line in lines]))
"""


@pytest.mark.timeout(1200)  # the first run installs the extra
def test_paddleocr_reads_what_rapidocr_reads(reader, tmp_path):
    region = Region(50, 70, 300, 100)
    pixels = drawn(region, {(10, 10): "HP 40/100, -3.5%", (20, 60): "Cancel", (200, 60): "OK"})
    np.save(tmp_path / "pixels.npy", pixels)
    path = os.pathsep.join([str(extras.paddleocr_folder()), os.environ.get("PYTHONPATH", "")])
    env = os.environ | {"PYTHONPATH": path, "PADDLE_PDX_CACHE_HOME": str(tmp_path)}
    script = (READ_WITH_PADDLEOCR, tmp_path / "pixels.npy", json.dumps(region))
    read = json.loads(extras.call(sys.executable, "-c", *script, env=env))
    assert [label for label, _ in read] == ["HP 40/100, -3.5%", "Cancel", "OK"]
    for (_, box), line in zip(read, reader.lines(pixels, region), strict=True):
        assert box == pytest.approx(line.box, abs=5)
