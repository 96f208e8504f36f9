"""A real `ollama serve` with a real small model, installed on first use and kept.

`python -m testbed.ollama` serves it until Ctrl-C, and prints its address.
"""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from testbed.extras import cached, call

VERSION = "0.24.0"
SOURCE = "HuggingFaceTB/SmolLM2-135M-Instruct"
MODEL = "smollm2"  # it reads only text
# Greedy by top_k, as the OpenAI route overrides a temperature with its own default.
MODELFILE = """FROM {folder}
TEMPLATE \"\"\"{{{{ range .Messages }}}}<|im_start|>{{{{ .Role }}}}
{{{{ .Content }}}}<|im_end|>
{{{{ end }}}}<|im_start|>assistant
\"\"\"
PARAMETER stop <|im_end|>
PARAMETER top_k 1
PARAMETER num_thread 1
"""
SOURCE_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")


def installable() -> bool:
    return shutil.which("micromamba") is not None


def _install(prefix: Path) -> None:
    from huggingface_hub import hf_hub_download

    call(
        *("micromamba", "create", "--yes", "--prefix", prefix),
        *("--override-channels", "--channel", "conda-forge", f"ollama={VERSION}=cpu*"),
    )
    with tempfile.TemporaryDirectory() as name, _serve(prefix) as env:
        folder = Path(name)
        for file in SOURCE_FILES:  # copied, as Ollama follows no link out of the folder
            shutil.copyfile(hf_hub_download(SOURCE, file), folder / file)
        (folder / "Modelfile").write_text(MODELFILE.format(folder=folder))
        call(prefix / "bin" / "ollama", "create", MODEL, "--file", folder / "Modelfile", env=env)


@contextmanager
def _serve(prefix: Path) -> Iterator[dict[str, str]]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = free.getsockname()
    with tempfile.TemporaryDirectory() as home, (Path(home) / "log").open("w+") as log:
        env = {
            "PATH": os.defpath,
            "HOME": home,
            "OLLAMA_HOST": "{}:{}".format(*address),
            "OLLAMA_MODELS": str(prefix / "models"),
            "OLLAMA_NO_CLOUD": "1",  # update checks belong to the desktop app, not to `serve`
        }
        command = [prefix / "bin" / "ollama", "serve"]
        server = subprocess.Popen(command, env=env, stdout=log, stderr=log, start_new_session=True)
        try:
            deadline = time.monotonic() + 60
            while not _listening(address):
                running = server.poll() is None and time.monotonic() < deadline
                assert running, f"ollama did not start:\n{Path(log.name).read_text()[-2000:]}"
                time.sleep(0.05)
            yield env
        finally:
            with suppress(ProcessLookupError):
                os.killpg(server.pid, signal.SIGKILL)  # its model runners too
            server.wait()


def _listening(address: tuple[str, int]) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(address) == 0


@contextmanager
def ollama_server() -> Iterator[dict[str, str]]:
    """The variables that point the `ollama` and `openai` backends at it."""
    with _serve(cached("ollama", [Path(__file__)], _install)) as env:
        host = env["OLLAMA_HOST"]
        yield {"OLLAMA_HOST": host, "OPENAI_BASE_URL": f"http://{host}/v1"}


if __name__ == "__main__":
    with ollama_server() as variables, suppress(KeyboardInterrupt):
        print(*(f"{name}={value}" for name, value in variables.items()), sep="\n", flush=True)
        signal.pause()
