from pathlib import Path
from runpy import run_path

from setuptools import setup

ROOT = Path(__file__).resolve().parents[2]
describe = run_path(str(ROOT / "launcher" / "colcon_package.py"))["describe"]

SHARED = ("launch/*.*", "config/agent.yaml", "bin/saccade", "launcher/*.py", "requirements/*.txt")
SCRIPTS = [
    "saccade = saccade.run.colcon_scripts:command",
    "agent = saccade.run.colcon_scripts:agent",
]

setup(
    **describe("saccade", SHARED, SCRIPTS, programs=["resource/bin/saccade"]),
    project_urls={"Checkout": ROOT.as_uri()},  # which `saccade.run.colcon_scripts` reads
)
