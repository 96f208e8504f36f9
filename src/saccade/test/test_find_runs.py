"""`saccade find` as a command: beside a lockstep run, and on a Dask cluster."""

import json
from contextlib import closing

import pytest

from saccade.find.planning import query_of
from saccade.find.recordings import recordings_in
from saccade.find.search import search
from saccade.find.window import TimeWindow
from saccade.settings import Settings
from testbed.finding import RED, TRIAGE, field_day, found, write_video
from testbed.robot_bags import write_bag

BOTH = (
    'gauge.red = { color = "#ff0000" }\n'
    + TRIAGE.removesuffix("]\n")
    + """{ id = "red", trigger = "red > 0.6", hold = "300ms", action = 'v "{red}"' }]"""
)


def test_it_agrees_with_a_lockstep_run_and_goes_on_past_damage(saccade, tmp_path):
    (fleet := tmp_path / "fleet").mkdir()
    bag = write_bag(fleet / "day", field_day(2, 12, fast_hz=80))
    (fleet / "torn.mcap").write_bytes(b"\x89MCAP0\r\n\x01")
    (config := tmp_path / "robot.yaml").write_text(
        "/**:\n  ros__parameters:\n    pose_topic: /odom"
    )
    alike = "--rules", saccade.rules(BOTH), "--config", config
    search = saccade("find", fleet, *alike, "--json", "--home", saccade.home).finish(1)
    assert "torn.mcap" in search.err
    assert not saccade.home.exists()
    quiet = "--glance", "off", "--focus", "off", "--reflect", "off", "--compact"
    run = saccade("run", "--sensor", f"bag:{bag}", "--lockstep", *alike, *quiet).finish()

    def told(incidents):
        keys = "t", "time", "rule", "text", "values"
        return sorted(repr([it[key] for key in keys]) for it in incidents if it["rule"] != "guard")

    incidents = json.loads(search.out)["incidents"]
    assert told(incidents) == told(run.events("incident"))
    assert len({it["rule"] for it in incidents}) == 8
    poses = {it["t"]: it["pose"] for it in run.events("incident")}
    assert all(it["pose"] == poses[it["t"]] for it in incidents if it["rule"] == "fast")

    own = found(run.bag, RED)
    assert ([it.rule for it in own.findings], own.faults) == (["red"], [])


@pytest.mark.integration
def test_a_cluster_gives_the_same_outcomes(tmp_path):
    from distributed import LocalCluster

    from saccade.find.cluster import Cluster

    write_video(tmp_path / "a.mp4", 6, {1, 4})
    write_bag(tmp_path / "b", field_day(3, 7, fast_hz=20))
    (tmp_path / "c.bag").write_text("no bag")
    (tmp_path / "rules.toml").write_text(RED)
    query, _ = query_of(Settings(rules=str(tmp_path / "rules.toml")), TimeWindow(), None)
    recordings, _ = recordings_in([tmp_path])
    shape = {"n_workers": 1, "threads_per_worker": 2, "local_directory": tmp_path / ".dask"}
    shape["scheduler_kwargs"] = {"dashboard_address": "127.0.0.1:0"}  # it serves HTTP even so
    with (
        LocalCluster(host="127.0.0.1", dashboard_address=None, **shape) as local,
        closing(Cluster(local.scheduler_address)) as cluster,
    ):
        outcomes = {it.recording: it for it in cluster.search(query, recordings)}
    assert outcomes == {it: search(query, it) for it in recordings}
    assert [(len(outcomes[it].findings), len(outcomes[it].faults)) for it in recordings] == [
        (0, 1),
        (2, 0),
        (1, 0),
    ]
