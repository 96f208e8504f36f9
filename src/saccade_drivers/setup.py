from pathlib import Path
from runpy import run_path

from setuptools import setup

ROOT = Path(__file__).resolve().parents[2]
describe = run_path(str(ROOT / "launcher" / "colcon_package.py"))["describe"]

PINS = ("requirements/paddleocr.txt", "requirements/ultralytics.txt")

setup(**describe("saccade_drivers", PINS))
