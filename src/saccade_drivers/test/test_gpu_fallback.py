"""A GPU that is found and then fails. It is faked where ONNX Runtime meets CUDA."""

import numpy as np
import pytest

from saccade_drivers.networks.onnx_sessions import (
    GPU,
    PROCESSOR,
    import_onnxruntime,
    open_session,
)
from saccade_drivers.perceivers.ocr_models import model_file

NO_KERNEL = "CUDA error: no kernel image is available for execution on the device"


def fallbacks(caplog):
    return [it for it in caplog.messages if "goes on with the processor" in it]


def fake_onnx_gpu(monkeypatch, fails_at):
    onnxruntime = import_onnxruntime()

    class Session(onnxruntime.InferenceSession):
        def _create_inference_session(self, providers, *_):
            super()._create_inference_session([PROCESSOR], None)
            if GPU in providers and fails_at == "opening":
                raise RuntimeError(NO_KERNEL)
            if fails_at != "libraries":
                self._providers = providers

        def run(self, *arguments):
            if GPU in self.get_providers() and fails_at == "running":
                raise onnxruntime.capi.onnxruntime_pybind11_state.Fail(NO_KERNEL)
            return super().run(*arguments)

    monkeypatch.setattr(onnxruntime, "InferenceSession", Session)
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [GPU, PROCESSOR])
    return onnxruntime


@pytest.mark.parametrize(
    ("fails_at", "cause"),
    [("libraries", "cuDNN"), ("opening", NO_KERNEL), ("running", NO_KERNEL), ("never", None)],
)
def test_onnx_runtime_goes_on_with_the_processor(monkeypatch, caplog, fails_at, cause):
    onnxruntime = fake_onnx_gpu(monkeypatch, fails_at)
    session = open_session(model_file("det"), 1)
    picture = {session.get_inputs()[0].name: np.zeros((1, 3, 32, 32), np.float32)}
    for _ in range(2):
        assert session.run(None, picture)[0].shape == (1, 1, 32, 32)
    assert isinstance(session, onnxruntime.InferenceSession)  # which RapidOCR insists on
    assert (GPU in session.get_providers()) == (cause is None)
    assert [cause in it for it in fallbacks(caplog)] == ([True] if cause else [])


def test_a_damaged_model_is_not_blamed_on_the_gpu(monkeypatch, caplog, tmp_path):
    fake_onnx_gpu(monkeypatch, "never")
    (tmp_path / "half.onnx").write_bytes(b"half")
    with pytest.raises(Exception, match="PROTOBUF"):
        open_session(tmp_path / "half.onnx", 1)
    assert not fallbacks(caplog)
