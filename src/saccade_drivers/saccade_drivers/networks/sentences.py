"""Turns a sentence into a vector, so that sentences of like meaning have a large dot product."""

import numpy as np
from numpy.typing import NDArray

from saccade_core.errors import Unavailable
from saccade_drivers import extras
from saccade_drivers.networks.hub import HubModel, download
from saccade_drivers.networks.onnx_sessions import open_session

TOKENIZER, NETWORK = "tokenizer.json", "onnx/model_quantized.onnx"
# Its publisher has converted it already, so it needs no PyTorch.
MODEL = HubModel(
    "Xenova/all-MiniLM-L6-v2",
    revision="751bff37182d3f1213fa05d7196b954e230abad9",
    files=(TOKENIZER, NETWORK),
    weights=NETWORK,
    weights_sha256="afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
)
MOST_TOKENS = 192


class SentenceEncoder:
    """Downloads the model if need be, or raises `Unavailable`. Several threads may call it."""

    def __init__(self) -> None:
        extras.provide("onnx")
        try:
            from tokenizers import Tokenizer

            folder = download(MODEL)
            self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
            self._session = open_session(folder / NETWORK, 1, gpu=False)
        except ImportError as error:
            raise Unavailable(extras.explained(error)) from error
        except Unavailable:
            raise
        except Exception as error:  # neither library has a narrower base
            cause = str(error).strip().partition("\n")[0].rstrip(".")
            raise Unavailable(
                f"cannot load the model {MODEL.name} ({cause}): delete it from the Hugging Face "
                "cache to download it again"
            ) from error
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MOST_TOKENS)

    def __call__(self, text: str) -> NDArray[np.float32]:
        """Of length 1. One at a time, as 8-bit sums would depend on the rest of a batch."""
        whole = text.encode(errors="replace").decode()  # the tokenizer refuses a lone surrogate
        ids = np.array([self._tokenizer.encode(whole).ids], np.int64)
        masks = {"attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        mean = self._session.run(None, {"input_ids": ids, **masks})[0][0].mean(axis=0)
        return np.asarray(mean / np.linalg.norm(mean), np.float32)
