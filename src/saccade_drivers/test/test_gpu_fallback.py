"""A GPU that is found and then fails. It is faked where each library meets CUDA."""

import cv2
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


@pytest.fixture(scope="module")
def tiny_model(tmp_path_factory):
    """SmolVLM's architecture, with a few random weights."""
    from tokenizers import Tokenizer, models, pre_tokenizers
    from transformers import Idefics3Config, Idefics3ForConditionalGeneration

    folder = tmp_path_factory.mktemp("model")
    words = ["?", "<image>", "Yes", "No"]
    tokenizer = Tokenizer(models.WordLevel({word: at for at, word in enumerate(words)}, "?"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.add_special_tokens(["<image>"])
    tokenizer.save(str(folder / "tokenizer.json"))
    sizes = {"hidden_size": 8, "intermediate_size": 8}
    sizes |= {"num_hidden_layers": 1, "num_attention_heads": 1}
    config = Idefics3Config(
        vision_config={**sizes, "image_size": 16, "patch_size": 4},
        text_config={**sizes, "model_type": "llama", "vocab_size": 4, "pad_token_id": 0},
        image_token_id=1,
        pad_token_id=0,
    )
    Idefics3ForConditionalGeneration(config).save_pretrained(folder)
    return folder


@pytest.mark.integration
@pytest.mark.parametrize("calls_that_work", [0, 1, 2, None])
def test_the_embedded_model_goes_on_with_the_processor(
    tiny_model, monkeypatch, caplog, calls_that_work
):
    """The GPU fails as the weights move to it, in the first pass, in a later one, or never."""
    import torch

    from saccade_drivers.backends.smolvlm import Scorer

    image = cv2.imencode(".jpg", np.full((16, 16, 3), 200, np.uint8))[1].tobytes()
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    plain = Scorer(tiny_model, 0)
    calls = []

    def to_gpu(real):
        def to(self, device, *more):
            if device == "cuda":
                calls.append(device)
                if calls_that_work is not None and len(calls) > calls_that_work:
                    raise RuntimeError(f"{NO_KERNEL}\nCompile with TORCH_USE_CUDA_DSA")
            return real(self, "cpu" if device == "cuda" else device, *more)

        return lambda self, *given, **named: (
            to(self, *given) if given and not named else real(self, *given, **named)
        )

    tensor = torch.tensor
    monkeypatch.setattr(torch, "tensor", lambda data, device=None, **rest: tensor(data, **rest))
    monkeypatch.setattr(torch.nn.Module, "to", to_gpu(torch.nn.Module.to))
    monkeypatch.setattr(torch.Tensor, "to", to_gpu(torch.Tensor.to))
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda **_: plain._dtype == torch.bfloat16)
    scorer = Scorer(tiny_model, 0)
    for watch in ("Yes", "No"):
        assert scorer.score(image, [watch], True) == plain.score(image, [watch], True)
    with pytest.raises(ValueError, match="no image"):
        scorer.score(b"junk", ["Yes"], True)
    assert calls
    said = [it.endswith(NO_KERNEL) for it in fallbacks(caplog)]
    assert said == ([] if calls_that_work is None else [True])
