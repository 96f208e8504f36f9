"""What ROS's tools, and `saccade status`, find in a running agent."""

import json
from pathlib import Path

from rcl_interfaces.srv import DescribeParameters, GetParameters, ListParameters, SetParameters
from rclpy.parameter import Parameter
from saccade_msgs.srv import Do, Query
from std_srvs.srv import Trigger

from saccade.settings.nodes import NODES
from testbed.services import call
from tools import draw_graph

PAGE = Path(__file__).parents[3] / "docs" / "architecture.md"
RULES = '[[rule]]\nid = "never"\ntrigger = { nothing = ">0" }\naction = "ros beep"\n'


def test_the_architecture_page_shows_every_link_of_the_topic_table():
    drawn = [line for line in PAGE.read_text().splitlines() if '-->|"' in line]
    between_nodes = [line for line in drawn if draw_graph.OUTSIDE not in line]
    assert between_nodes == draw_graph.arrows(draw_graph.table_links()), draw_graph.__doc__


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

    ours = {link for link in draw_graph.table_links() if "web" not in link[:2]}
    run.until(lambda: draw_graph.live_links(ros, saccade.namespace) >= ours)

    ask("halt", Trigger)
    found = json.loads(saccade("status", "--json", *where).finish().out)
    assert (found["armed"], found["stopped"], found["bag"]["path"]) == (False, True, str(run.bag))
    assert set(found["nodes"]) == set(NODES) - {"web"}
    assert [it["name"] for key in ("sensors", "watches") for it in found[key]] == ["stub", "a door"]
    assert found["rules"][0]["name"] == "never" and found["models"]["glance"]["calls"]
    assert not json.loads(nobody.finish(1).out)["running"] and "no agent runs" in nobody.err

    saccade.replays(run.interrupt())
