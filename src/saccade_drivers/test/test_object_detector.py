import json
import sys

import numpy as np
import onnx
import pytest

from saccade_core.errors import BadInput, Unavailable
from saccade_core.observations import Kind, Probe, Region
from saccade_drivers.perceivers.objects import ObjectDetector
from saccade_drivers.perceivers.yolo_export import offline_environment
from saccade_drivers.settings.vision import VisionSettings
from testbed import extras
from testbed.shapes import SIZE_PX, scatter

# The first run installs ultralytics and trains a model.
pytestmark = [
    pytest.mark.integration,
    pytest.mark.timeout(1800),
]

ENGINES = ["onnxruntime", "openvino"]
SCENES = [
    scatter(np.random.default_rng(100 + index), width, height)
    for index, (width, height) in enumerate([(640, 400), (333, 517), (96, 96), (70, 50)] * 2)
]
FAINT = 0.02  # low enough for doubtful and overlapping boxes to be compared too

PREDICT = """
import json, sys
import numpy as np
from ultralytics import YOLO

pictures, size, confidence = np.load(sys.argv[1]), int(sys.argv[2]), float(sys.argv[3])
model = YOLO(sys.argv[4])
print(json.dumps({
    name: [
        model.predict(picture, imgsz=size, conf=confidence, rect=rect)[0].boxes.data.tolist()
        for picture in pictures.values()
    ]
    for name, rect in [("dynamic", True), ("fixed", False), ("nms", False)]
}))
"""


@pytest.fixture(scope="module")
def models():
    return extras.shapes_model()


@pytest.fixture(scope="module")
def by_ultralytics(models, tmp_path_factory):
    """Its boxes from the .pt weights, padded as each export pads."""
    folder = tmp_path_factory.mktemp("ultralytics")
    np.savez(folder / "scenes.npz", *(pixels for pixels, _ in SCENES))
    arguments = (folder / "scenes.npz", str(SIZE_PX), str(FAINT), models / "shapes.pt")
    command = (extras.ultralytics_python(), "-c", PREDICT, *arguments)
    return json.loads(extras.call(*command, env=offline_environment(folder)).splitlines()[-1])


def detector(model, **settings):
    return ObjectDetector(VisionSettings(yolo_model=str(model), yolo_size_px=SIZE_PX, **settings))


def whole(pixels, x=0, y=0):
    return Region(x, y, pixels.shape[1], pixels.shape[0])


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("export", ["dynamic", "fixed", "nms"])
def test_boxes_are_those_of_ultralytics(models, by_ultralytics, engine, export):
    ours = detector(models / f"{export}.onnx", yolo_engine=engine, yolo_full_precision=True)
    assert ours.engine == engine
    floor = 0.25 if export == "nms" else FAINT  # that export has its threshold built in
    for (pixels, _), rows in zip(SCENES, by_ultralytics[export], strict=True):
        found = ours.detect(pixels, whole(pixels), floor)
        expected = [row for row in rows if row[4] >= floor]
        assert expected
        for detection, (*corners, confidence, number) in zip(found, expected, strict=True):
            x, y, width, height = detection.box
            assert (x, y, x + width, y + height) == pytest.approx(corners, abs=0.6)
            assert detection.confidence == pytest.approx(confidence, abs=0.001)
            assert detection.name == ["disc", "square"][int(number)]


@pytest.mark.parametrize("engine", ENGINES)
def test_drawn_shapes_are_found_where_they_are(models, engine):
    ours = detector(models / "dynamic.onnx", yolo_engine=engine, yolo_confidence=0.5)
    for pixels, shapes in SCENES:
        view = np.dstack([pixels, pixels[:, :, 0]])[:, :, :3]
        view.flags.writeable = False
        found = ours.detect(view, whole(pixels, 1000, 500))
        assert sorted(one.name for one in found) == sorted(name for name, _ in shapes)
        for name, (x, y, side, _) in shapes:
            box = pytest.approx((1000 + x, 500 + y, side, side), abs=side / 4)
            assert any(one.name == name and one.box == box for one in found)


def test_each_probe_has_its_own_class_and_confidence(models):
    pixels = np.full((200, 300, 3), 60, np.uint8)
    pixels[50:130, 180:260] = (230, 90, 90)
    wanted = [("Square", 0), ("square", 0.9999), ("disc", 0)]
    probes = [Probe(Kind.OBJECT, text=name, level=level) for name, level in wanted]
    ours = detector(models / "fixed.onnx")
    for probe in probes:
        ours.prepare(probe)
    readings = ours.read(pixels, whole(pixels, 10, 20), probes)
    assert [reading.value for reading in readings] == [1, 0, 0]
    assert readings[0].box.centre == pytest.approx((230, 110), abs=8)


@pytest.mark.parametrize("shape", [(1, 1, 3), (1, 900, 3), (200, 300, 3)])
def test_an_empty_picture_has_no_objects(models, shape):
    pixels = np.full(shape, 100, np.uint8)
    assert detector(models / "dynamic.onnx").detect(pixels, whole(pixels)) == []


def test_weights_are_exported_once(models, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    weights, python, (pixels, shapes) = models / "shapes.pt", extras.ultralytics_python(), SCENES[0]
    with pytest.raises(Unavailable, match=r"pip install .*ultralytics\.txt.*yolo_python"):
        detector(weights, yolo_python=str(tmp_path / "no-python"))
    found = detector(weights, yolo_python=str(python)).detect(pixels, whole(pixels), 0.5)
    assert len(found) == len(shapes)
    again = detector(weights, yolo_python=str(tmp_path / "no-python"))
    assert again.detect(pixels, whole(pixels), 0.5) == found


def test_broken_weights_are_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    (tmp_path / "yolo11n.pt").write_text("<html>Not found</html>")
    with pytest.raises(BadInput, match=r"cannot export .*yolo11n\.pt"):
        detector(tmp_path / "yolo11n.pt", yolo_python=str(extras.ultralytics_python()))


def test_an_unknown_class_gets_the_nearest_name(models):
    with pytest.raises(BadInput, match='no class "sqare": did you mean "square"'):
        detector(models / "fixed.onnx").prepare(Probe(Kind.OBJECT, text="sqare"))


def test_openvino_is_the_default_only_where_it_imports(models, monkeypatch):
    assert detector(models / "fixed.onnx").engine == "openvino"
    monkeypatch.setitem(sys.modules, "openvino", None)
    assert detector(models / "fixed.onnx").engine == "onnxruntime"
    with pytest.raises(Unavailable, match=r"pip install .*openvino"):
        detector(models / "fixed.onnx", yolo_engine="openvino")


@pytest.mark.parametrize("path", ["/nowhere/yolo11n.onnx", "yolo11n.pt"])
def test_a_missing_model_is_named_with_how_to_get_one(path):
    with pytest.raises(Unavailable, match="yolo export"):
        detector(path)


def test_other_files_are_refused(models, tmp_path):
    path, model = tmp_path / "model.onnx", onnx.load(models / "fixed.onnx")
    path.write_bytes(model.SerializeToString()[:5000])
    with pytest.raises(BadInput, match="not a whole ONNX model"):
        detector(path)
    for metadata, message in [({"task": "pose"}, "task pose"), ({}, "lacks the metadata")]:
        onnx.helper.set_model_props(model, metadata)
        onnx.save(model, path)
        with pytest.raises(BadInput, match=message):
            detector(path)
