"""What ROS's tools, and `saccade status`, find in a running agent."""

import json
import time

from rcl_interfaces.msg import Log
from rcl_interfaces.srv import DescribeParameters, GetParameters, ListParameters, SetParameters
from rclpy.parameter import Parameter
from saccade_msgs.msg import Result, Signal
from saccade_msgs.srv import Do, Query
from sensor_msgs.msg import CompressedImage, Image
from std_srvs.srv import Trigger

from saccade.graph.topics import TOPICS
from saccade.ros.endpoints import qos_of
from saccade.settings import Settings
from saccade.settings.nodes import NODES
from testbed.services import call

RULES = '[[rule]]\nid = "never"\ntrigger = { nothing = ">0" }\naction = "ros beep"\n'


def test_parameters_services_diagnostics_and_status(saccade, ros, monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.setenv("SACCADE_REMAP", "actuator:stop:=halt")
    where = ("--home", saccade.home, "--namespace", saccade.namespace)
    nobody = saccade(
        "status", "--json", "--home", saccade.home, "--namespace", f"{saccade.namespace}_b"
    )
    models = ("--glance", "stub", "--focus", "stub", "--watch", "a lamp")
    run = saccade("run", "--sensor", "stub", "--rules", saccade.rules(RULES), *models).ready()
    run.says("warning", 'rules.toml:4: rule never cannot act: there is no ROS output "beep"')

    def ask(name, service, **request):
        return call(ros, f"/{saccade.namespace}/{name}", service, **request)

    def refusal(node, name, value):
        wish = Parameter(name, value=value).to_parameter_msg()
        (result,) = ask(f"{node}/set_parameters", SetParameters, parameters=[wish]).results
        assert result.successful != bool(result.reason)
        return result.reason

    names = ask("actuator/list_parameters", ListParameters).result.names
    assert len(ask("actuator/get_parameters", GetParameters, names=names).values) == len(names)
    assert "tap_s" in names and "glance_fps" not in names
    assert set(ask("recorder/list_parameters", ListParameters).result.names) > set(
        Settings.model_fields
    ) - {"ros_outputs"}
    tap, arm = ask(
        "actuator/describe_parameters", DescribeParameters, names=["tap_s", "arm"]
    ).descriptors
    assert (tap.floating_point_range[0].to_value, tap.read_only, arm.read_only) == (1, False, True)
    assert "call the services" in refusal("actuator", "arm", True)
    assert "fixed for the run" in refusal("actuator", "model_input", True)
    assert f"/{saccade.namespace}/glance" in refusal("capture", "glance_fps", 2.0)
    assert "greater than 0" in refusal("actuator", "max_age_s", 0.0)
    assert "finite" in refusal("actuator", "max_age_s", float("nan"))

    assert refusal("actuator", "max_commands_per_s", 0.001) == ""
    ask("do", Do, clx="look"), ask("do", Do, clx="look")
    run.says("warning", "max_commands_per_s is 0.001")
    run.until(lambda: run.events("percept"))
    assert refusal("glance", "glance_fps", 4) == refusal("glance", "watch", ["a door"]) == ""
    run.until(lambda: "a door" in str(run.events("percept")[-1]["watches"]))

    answer = ask("query", Query, clx="? time; ? stub")
    assert (answer.error, [line.split()[0] for line in answer.lines]) == ("", ["[TIME", "[CAMERA"])
    assert "mouse" in ask("query", Query, clx="? mouse").error
    assert "? statements alone" in ask("query", Query, clx="? time; k a").error

    ours = {f"/{saccade.namespace}/{it.ros_name}" for it in TOPICS.values()}
    run.until(lambda: ours <= dict(ros.get_topic_names_and_types()).keys())

    ask("halt", Trigger)
    found = json.loads(saccade("status", "--json", *where).finish().out)
    assert (found["armed"], found["stopped"], found["bag"]["path"]) == (False, True, str(run.bag))
    assert set(found["nodes"]) == set(NODES) - {"web"}
    assert [it["name"] for key in ("sensors", "watches") for it in found[key]] == ["stub", "a door"]
    assert found["rules"][0]["name"] == "never" and found["models"]["glance"]["calls"]
    assert not json.loads(nobody.finish(1).out)["running"] and "no agent runs" in nobody.err

    saccade.replays(run.interrupt())


def test_public_messages_keep_the_capture_stamp_and_warnings_reach_rosout(saccade, ros):
    here, heard = f"/{saccade.namespace}", {it: [] for it in (CompressedImage, Signal, Result, Log)}
    ros.create_subscription(
        CompressedImage, f"{here}/view/topic/compressed", heard[CompressedImage].append, 5
    )
    for kind, topic in ((Signal, f"{here}/signals"), (Result, f"{here}/results"), (Log, "/rosout")):
        ros.create_subscription(kind, topic, heard[kind].append, qos_of(100))
    image = Image(height=48, width=64, encoding="mono8", step=64, data=bytes(range(64)) * 48)
    image.header.frame_id, image.header.stamp.sec, image.header.stamp.nanosec = "optical", 1234, 56
    camera = ros.create_publisher(Image, f"{here}/image", 1)
    timer = ros.create_timer(0.1, lambda: camera.publish(image))
    echo = '[[rule]]\nid = "echo"\ntrigger = { rosout = "warn" }\naction = \'v "heard"\'\n'
    rules = saccade.rules(RULES + echo)
    run = saccade("run", "--sensor", f"topic:{here}/image", "--rules", rules, "--glance", "off")
    run.ready().until(lambda: ros.count_subscribers("/rosout") > 1)

    before_s = time.time()
    call(ros, f"{here}/do", Do, clx="? topic")
    (result,) = run.until(lambda: heard[Result])
    assert before_s - 60 < result.header.stamp.sec <= time.time()
    line = run.until(lambda: [it for it in heard[Signal] if it.sense == Signal.SENSE_CAMERA])[0]
    assert line.header == image.header and line.tag == "CAMERA"
    assert run.until(lambda: heard[CompressedImage])[0].header == image.header

    wish = Parameter("tap_s", value=0.05).to_parameter_msg()
    call(ros, f"{here}/actuator/set_parameters", SetParameters, parameters=[wish])
    (logged,) = run.until(lambda: [it for it in heard[Log] if "tap_s was set" in it.msg])
    assert (logged.name, logged.level) == (f"{saccade.namespace}.actuator", Log.WARN)
    timer.cancel()
    assert not run.interrupt().events("utterance")  # its own warnings fire no rule
