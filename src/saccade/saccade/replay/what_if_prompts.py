"""Puts other prompts in place of the recorded ones."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from saccade.home import files
from saccade_core.attention import prompts
from saccade_core.attention.events import Attention, Note
from saccade_core.errors import BadInput


class WhatIfPrompts:
    """Called with each recorded input of a model tier, it gives what that is fed instead."""

    def __init__(self, folder: Path, warn: Callable[[str], None]) -> None:
        known = {
            f"{name}{part}.md": prompts.PLACEHOLDERS[task]
            for task, name in prompts.FILE_OF.items()
            for part in ("", "_request")
        }
        paths = sorted(folder.glob("[!.]*.md"))
        if not any(path.name in known for path in paths):
            raise BadInput(f"{folder}: should be a folder that holds any of {', '.join(known)}")
        self._texts: dict[str, str] = {}
        for path in paths:
            if path.name not in known:
                warn(f"{path}: is not used: the prompts are {', '.join(known)}")
                continue
            self._texts[path.stem] = text = files.read(path)
            if not text.strip():
                raise BadInput(f"{path}:1: is empty: delete the file to use the recorded prompt")
            for name in sorted(set(prompts.PLACEHOLDER.findall(text)) - set(known[path.name])):
                warn(f"{path}: {name} is no placeholder: it has {', '.join(known[path.name])}")

    def __call__(self, recorded: object) -> Iterator[object]:
        yield self.applied(recorded) if isinstance(recorded, Attention) else recorded

    def applied(self, attention: Attention) -> Attention:
        texts = {note.name: note.text for note in attention.prompts} | self._texts
        return replace(attention, prompts=tuple(Note(*item) for item in texts.items()))
