"""SmolVLM's architecture with a few random weights, converted as the real model is.

The GPU is faked where PyTorch meets CUDA: it is the processor in 32 bits, and fails when told to.
"""

import shutil
import threading

import cv2
import numpy as np
import pytest

from saccade_core.errors import Unavailable
from saccade_drivers.backends.smolvlm import Scorer
from saccade_drivers.backends.smolvlm_prompt import Prompt
from saccade_drivers.networks.network import Network

pytestmark = [pytest.mark.integration, pytest.mark.filterwarnings("ignore")]  # the exporter's

NO_KERNEL = "CUDA error: no kernel image is available for execution on the device"
WATCHES = ["Yes", "No No", "Yes <image> No"]


def picture(seed):
    pixels = np.random.default_rng(seed).integers(0, 256, (16, 16, 3), np.uint8)
    return cv2.imencode(".png", pixels)[1].tobytes()


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    """As it was downloaded, and converted."""
    import torch
    from tokenizers import Tokenizer, models, pre_tokenizers
    from transformers import Idefics3Config, Idefics3ForConditionalGeneration

    from saccade_drivers.backends.smolvlm_export import export

    source, target = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("target")
    words = ["?", "<image>", "Yes", "No"]
    tokenizer = Tokenizer(models.WordLevel({word: at for at, word in enumerate(words)}, "?"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.add_special_tokens(["<image>"])
    tokenizer.save(str(source / "tokenizer.json"))
    sizes = {"hidden_size": 32, "intermediate_size": 32, "initializer_range": 0.1}
    sizes |= {"num_hidden_layers": 5, "num_attention_heads": 2}  # so that each half has two parts
    text = {"model_type": "llama", "vocab_size": 4, "pad_token_id": 0, "num_key_value_heads": 1}
    config = Idefics3Config(
        vision_config={**sizes, "image_size": 16, "patch_size": 4},
        text_config=sizes | text,
        image_token_id=1,
        pad_token_id=0,
        initializer_range=0.1,
    )
    torch.manual_seed(0)
    Idefics3ForConditionalGeneration(config).save_pretrained(source)
    export(source, target)
    return source, target


@pytest.fixture
def gpu(monkeypatch):
    """Counts what is moved to it, and fails after `moves_that_work`."""
    import torch

    class Gpu:
        moves, moves_that_work = 0, np.inf

    def to_gpu(real):
        def to(self, *given, **named):
            if given[:1] == ("cuda",):
                Gpu.moves += 1
                if Gpu.moves > Gpu.moves_that_work:
                    raise RuntimeError(f"{NO_KERNEL}\nCompile with TORCH_USE_CUDA_DSA")
                given = ("cpu", *given[1:])
            return real(self, *given, **named)

        return to

    tensor = torch.tensor
    monkeypatch.setattr(torch, "tensor", lambda data, device=None, **rest: tensor(data, **rest))
    monkeypatch.setattr(torch.nn.Module, "to", to_gpu(torch.nn.Module.to))
    monkeypatch.setattr(torch.Tensor, "to", to_gpu(torch.Tensor.to))
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda **_: False)
    return Gpu


def test_the_converted_model_scores_as_the_original_does(folders, gpu, caplog):
    source, target = folders
    ours, original = (
        [scorer.score(picture(seed), WATCHES, True) for seed in range(4)]
        for scorer in (Scorer(target, 1), Scorer(target, 1, source))
    )
    assert gpu.moves and not caplog.messages
    assert [it.tokens for it in ours] == [it.tokens for it in original]
    odds, exact = (np.array([it.log_odds for it in scores]) for scores in (ours, original))
    assert np.abs(odds - exact).mean() < 0.2 * exact[:, 0].std()  # which the picture alone makes


def test_a_watch_scores_the_same_beside_any_other_and_is_scored_once(folders):
    together, alone = Scorer(folders[1], 1), Scorer(folders[1], 1)
    scores = together.score(picture(0), WATCHES, True)
    assert scores.log_odds == [alone.score(picture(0), [it], False).log_odds[0] for it in WATCHES]
    again = together.score(picture(0), WATCHES[::-1], False)
    assert (again.log_odds, again.tokens) == (scores.log_odds[::-1], 0)
    with pytest.raises(ValueError, match="no image"):
        together.score(b"junk", WATCHES, True)


def test_a_loaded_model_outlasts_a_cleared_cache(folders, tmp_path):
    scorer = Scorer(shutil.copytree(folders[1], tmp_path / "copy"), 1)
    shutil.rmtree(tmp_path / "copy")
    expected = Scorer(folders[1], 1).score(picture(0), WATCHES, True)
    assert scorer.score(picture(0), WATCHES, True) == expected


def test_an_urgent_call_overtakes_one_that_is_under_way(folders, monkeypatch):
    monkeypatch.setattr("saccade_drivers.backends.smolvlm.PATIENCE_S", 60.0)
    scorer, run, parts = Scorer(folders[1], 1), Network.run, []
    urgent = threading.Thread(target=scorer.score, args=(picture(1), ["No"], True), name="urgent")
    has_begun = threading.Event()

    def noted(network, **inputs):
        parts.append(threading.current_thread() is urgent)
        if len(parts) == 1:
            urgent.start()
            has_begun.wait()
        has_begun.set()
        return run(network, **inputs)

    monkeypatch.setattr(Network, "run", noted)
    scorer.score(picture(0), ["Yes"], False)
    urgent.join()
    assert parts == [False] + [True] * 6 + [False] * 5


@pytest.mark.parametrize("moves_that_work", [0, 1, 2])
def test_it_goes_on_with_the_processor(folders, gpu, caplog, moves_that_work):
    """The GPU fails as the weights move to it, in the first pass, or in a later one."""
    source, target = folders
    gpu.moves_that_work = moves_that_work
    scorer, plain = Scorer(target, 1, source), Scorer(target, 1)
    for watch in WATCHES:
        assert scorer.score(picture(0), [watch], True) == plain.score(picture(0), [watch], True)
    assert [it.endswith(f"processor: {NO_KERNEL}") for it in caplog.messages] == [True]


@pytest.mark.parametrize(
    ("config", "told"), [('{"model_type": "whisper"}', "not whisper"), ("{", "is damaged")]
)
def test_another_kind_of_model_is_named(folders, tmp_path, config, told):
    (tmp_path / "tokenizer.json").symlink_to(folders[0] / "tokenizer.json")
    (tmp_path / "config.json").write_text(config)
    with pytest.raises(Unavailable, match=told):
        Prompt(tmp_path)
