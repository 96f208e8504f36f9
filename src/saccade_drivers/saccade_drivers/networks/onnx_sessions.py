"""ONNX Runtime sessions that leave the other cores to the reflexes, and report to nobody."""

from functools import cache
from pathlib import Path
from typing import Any

from saccade_drivers import extras
from saccade_drivers.gpu import warn_of_fallback

GPU, PROCESSOR = "CUDAExecutionProvider", "CPUExecutionProvider"  # the first needs onnxruntime-gpu


def import_onnxruntime() -> Any:
    """With its telemetry off."""
    extras.provide("onnx")
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    return onnxruntime


def open_session(model: Path, threads: int, *, gpu: bool = True, shared: bool = False) -> Any:
    """`shared` sessions take their working memory from one pool, as suits those run in turn."""
    onnxruntime = import_onnxruntime()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.inter_op_num_threads = 1
    options.log_severity_level = 3
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    if shared:
        _make_shared_pool()
        options.add_session_config_entry("session.use_env_allocators", "1")
        options.enable_mem_pattern = False  # which asks for a new block for each size of input

    def on_processor() -> Any:
        return onnxruntime.InferenceSession(str(model), options, providers=[PROCESSOR])

    if not gpu or GPU not in onnxruntime.get_available_providers():
        return on_processor()
    cause: Exception | str
    try:
        session = _gpu_session_type(onnxruntime)(
            str(model), options, providers=[GPU, PROCESSOR], enable_fallback=False
        )
    except Exception as error:  # ONNX Runtime's errors share no narrower base
        session, cause = on_processor(), error  # a damaged model fails here too, and is no GPU's
    else:
        if GPU in session.get_providers():
            return session
        cause = "its CUDA and cuDNN libraries cannot be loaded"
    warn_of_fallback("ONNX Runtime", cause)
    return session


@cache
def _make_shared_pool() -> None:
    onnxruntime = import_onnxruntime()
    memory = onnxruntime.OrtMemoryInfo(
        "Cpu", onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, onnxruntime.OrtMemType.DEFAULT
    )
    as_needed = onnxruntime.OrtArenaCfg({"arena_extend_strategy": 1})  # rather than by doubling
    onnxruntime.create_and_register_allocator(memory, as_needed)


def _gpu_session_type(onnxruntime: Any) -> Any:
    """A missing kernel shows only in a run, and as an error that the library's own fallback lets
    through. It is a subclass because RapidOCR takes nothing else."""

    class GpuSession(onnxruntime.InferenceSession):  # type: ignore[misc]
        def run(self, *arguments: Any, **named: Any) -> Any:
            if GPU in self.get_providers():
                try:
                    return super().run(*arguments, **named)
                except Exception as error:
                    warn_of_fallback("ONNX Runtime", error)
                    self.set_providers([PROCESSOR])
            return super().run(*arguments, **named)

    return GpuSession
