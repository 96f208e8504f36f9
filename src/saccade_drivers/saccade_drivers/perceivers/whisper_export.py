"""The recipe that puts a Whisper model into CTranslate2's format."""

import shutil
from pathlib import Path

_COPIED = ("tokenizer.json", "preprocessor_config.json")


def export(source: Path, target: Path) -> None:
    for name in ("config.json", "tokenizer.json"):
        if not (source / name).is_file():
            raise ValueError(f"it has no {name}")
    if (source / "model.bin").is_file():
        shutil.copytree(source, target, dirs_exist_ok=True)
        return

    from ctranslate2.converters import TransformersConverter

    copied = [name for name in _COPIED if (source / name).is_file()]
    converter = TransformersConverter(str(source), copy_files=copied)
    converter.convert(str(target), quantization="int8", force=True)
