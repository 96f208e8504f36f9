"""The signal stream and privacy through the whole graph."""

import itertools
import os
import re
from contextlib import closing
from urllib.parse import quote

import cv2
import numpy as np
from mcap.reader import make_reader
from rcl_interfaces.srv import GetParameters
from saccade_msgs.msg import Crops, Frame, Scene, Signal

from saccade.bag.reader import Bag
from saccade.ros import codec
from saccade.ros.endpoints import qos_of
from testbed.canvas import Canvas
from testbed.desktop import Person, eventually, program, text_field, window_manager
from testbed.providers import provider_server
from testbed.rtsp import PASSWORD, rtsp_camera

MAGENTA, GREEN = 0xFF00FF, 0x00FF00


def bag_bytes(bag):
    """All that it holds, decompressed."""
    parts = [(bag / "metadata.yaml").read_bytes()]
    for file in bag.glob("*.mcap"):
        with file.open("rb") as stream:
            reader = make_reader(stream)
            parts += [message.data for _, _, message in reader.iter_messages()]
            parts += [repr(record.metadata).encode() for record in reader.iter_metadata()]
    return b"".join(parts)


def shows(image, colour):
    if isinstance(image, bytes):
        image = cv2.imdecode(np.frombuffer(image, np.uint8), cv2.IMREAD_COLOR)
    wanted = np.array(list(colour.to_bytes(3, "little")))
    return bool((np.abs(image - wanted).max(axis=2) < 60).any())


def bodies(run, tag):
    lines = (re.fullmatch(rf"\[{tag} t=[\d.]+\] (.*)", text) for text in run.texts("signal"))
    return [line[1] for line in lines if line]


def test_key_modes_are_steered_and_the_default_records_no_letters(saccade, display):
    def type_and_save(word):
        for letter in word:
            person.tap(letter)
        person.tap("ctrl", "s")

    def steer(mode):
        answer = saccade("do", f"S key mode {mode}; ? time").finish().out
        assert "[TIME t=" in answer
        return len(bodies(run, "KEY"))

    with text_field(display) as field, Person(display) as person:
        run = saccade("run", "--sensor", "key", "--sensor", "mouse", "--glance", "off").ready()
        type_and_save("qzqzq")
        run.until(lambda: bodies(run, "KEY") == ["k c-s"])
        start = steer("cooked")
        type_and_save("hello")
        run.until(lambda: bodies(run, "KEY")[start:] == ['k "hello"', "k c-s"])
        start = steer("raw")
        type_and_save("hello")
        run.until(lambda: "k u:ctrl" in bodies(run, "KEY")[start:])
        assert bodies(run, "KEY")[start:][:2] == ["k d:h", "k u:h"]

        recorded = bodies(run, "KEY")
        saccade("arm").finish()
        saccade("do", "; ".join([*recorded[1:], "m 5 5; k ret"]), "--arm").finish()
        assert field.text() == "qzqzq" + "hello" * 4
        run.interrupt()
    assert bodies(run, "KEY") == recorded and bodies(run, "MOUSE") == []
    assert not re.search(rb"qzq|[du]:[qz]\0", bag_bytes(run.bag))
    times = [event["t"] for event in run.events("signal")]
    assert times == sorted(times)


def test_what_is_masked_or_excluded_reaches_no_topic_bag_or_model(saccade, display, ros):
    heard = []
    for topic, kind in {
        "crops": Crops,
        "scenes": Scene,
        "frames": Frame,
        "signals": Signal,
    }.items():
        ros.create_subscription(kind, f"/{saccade.namespace}/{topic}", heard.append, qos_of(50))
    rules = saccade.rules(
        '[gauge.dark]\ndark = 9\n[[rule]]\ntrigger = {dark = ">0"}\naction = "look"'
    )
    private = {"SACCADE_MASKS": "0 0 120 120", "SACCADE_EXCLUDED_WINDOWS": "vault"}
    secret = ("zenity", "--info", "--title=My Vault", "--text=swordfish trombone")
    with (
        window_manager(display),
        closing(Canvas(display)) as canvas,
        provider_server() as server,
        program(display, *secret),
    ):
        canvas.paint(MAGENTA, 10, 10, 100, 100)
        canvas.paint(GREEN, 200, 10, 100, 100)
        run = saccade(
            *("run", "--sensor", "screen", "--sensor", "app", "--rules", rules),
            *("--glance", "openai", "--focus", "off", "--senses", "S screen mode full"),
            environment=os.environ | server.environment | private,
        ).ready()
        with program(display, "zenity", "--entry", "--title=Notes", "--text=plain"):
            run.says("signal", 'title="Notes"')
            saccade("do", "? screen ocr").finish()
            run.until(lambda: any("Notes" in " ".join(it.texts) for it in server.requests))
        # Crops go out only when pixels change, and only once DDS has found this reader.
        greys = itertools.cycle((0x202020, 0xE0E0E0))
        run.until(lambda: canvas.paint(next(greys), 320, 10, 60, 60) or Crops in map(type, heard))
        run.interrupt()

    pictures = [image for request in server.requests for image in request.images]
    pictures += [it.payload.image for it in Bag(run.bag).entries({"frames", "snippets", "signals"})]
    for message in heard:
        for part in getattr(message, "crops", [message]):
            raw = getattr(part, "pixels", None)
            pictures.append(codec.pixels_of(raw) if raw else part.image.data.tobytes())
    pictures = [picture for picture in pictures if len(picture)]
    assert {type(message) for message in heard} == {Crops, Scene, Frame, Signal}
    assert any(shows(picture, GREEN) for picture in pictures)
    assert not any(shows(picture, MAGENTA) for picture in pictures)
    texts = [text for request in server.requests for text in request.texts]
    texts += [message.text for message in heard if isinstance(message, Signal)]
    assert not re.search("swordfish|trombone|My Vault", " ".join(texts))
    assert not re.search(b"swordfish|trombone|My Vault", bag_bytes(run.bag))


def test_a_local_only_sensor_reaches_no_hosted_model(saccade, tmp_path):
    for name, colour in (("private.png", (255, 0, 255)), ("public.png", (0, 255, 0))):
        cv2.imwrite(str(tmp_path / name), np.full((90, 160, 3), colour, np.uint8))
    sensors = [f"--sensor=file:{tmp_path}/{name}.png" for name in ("private", "public")]
    with provider_server() as server:
        environment = os.environ | server.environment | {"SACCADE_LOCAL_ONLY": "file_2"}
        models = ("--glance", "stub", "--focus", "anthropic", "--watch", "the lamp is on")
        saccade(
            *("run", "--sensor", "stub", *reversed(sensors), *models),
            *("--lockstep", "--duration", 5),
            environment=environment,
        ).finish()
    images = [image for request in server.requests for image in request.images]
    assert any(shows(image, GREEN) for image in images)
    assert not any(shows(image, MAGENTA) for image in images)
    assert "scripted" not in " ".join(text for it in server.requests for text in it.texts)


def test_a_frozen_camera_is_announced_and_comes_back_and_its_password_is_nowhere(saccade, ros):
    with rtsp_camera() as camera:
        run = saccade("run", "--sensor", camera.url, "--glance", "off").ready()
        client = ros.create_client(GetParameters, f"/{saccade.namespace}/capture/get_parameters")
        eventually(client.service_is_ready)
        parameter = client.call(GetParameters.Request(names=["sensor"])).values[0]
        assert camera.host in parameter.string_array_value[0]
        written = [path.read_text() for path in saccade.home.glob("tmp/*.yaml")]
        written += [" ".join(child.cmdline()) for child in run.process.children(True)]

        camera.freeze()
        run.says("warning", "is being retried")
        run.says("signal", "rtsp is down")
        camera.thaw()
        back = run.says("warning", "is back")
        back_t = next(it["t"] for it in run.events("warning") if it["text"] == back)
        run.until(lambda: any(it.payload.t > back_t for it in Bag(run.bag).entries({"frames"})))
        run.interrupt()
    everything = " ".join([run.out, run.err, repr(run.events()), repr(parameter), *written])
    for form in (PASSWORD[:5], quote(PASSWORD[:5])):
        assert form not in everything and form.encode() not in bag_bytes(run.bag)


def test_a_failed_sensor_can_end_the_run_and_a_black_screen_is_reported(
    saccade, display, microphone
):
    environment = os.environ | {"SACCADE_ON_SENSOR_FAILURE": "end", "SACCADE_SIGNALS": "off"}
    sensors = ("--sensor", "screen", "--sensor", "mic", "--watch", "anything")
    run = saccade("run", *sensors, "--glance", "stub", "--focus", "off", environment=environment)
    run.ready().says("warning", "all black")
    microphone.stop()
    assert "mic" in run.finish(1).texts("warning")[-1]
    assert run.events("model_call") == []


def test_do_answers_a_query_in_a_run_of_its_own(saccade, display):
    with text_field(display):
        assert "Enter new text" in saccade("do", "? screen ocr").finish().out
