"""Gets a model's calls out of the bag as files: the very images and words, and the reply."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from saccade.bag.reader import Bag
from saccade.replay.why.evidence import AFTER_S, Evidence
from saccade.replay.why.watches import Call
from saccade_core.attention.events import ModelRequest, Shot, digest_of
from saccade_core.errors import BadInput

_PNG = b"\x89PNG"


def save(calls: list[Call], evidence: Evidence, bag: Bag, folder: Path) -> Iterator[str]:
    """Yields a line on each call."""
    frames = _frames({shot.digest for it, _ in calls for shot in it.shots}, evidence.t, bag)
    for request, reply in calls:
        files = {"system.txt": request.system.encode(), "prompt.txt": request.prompt.encode()}
        asked = [question.text or question.watch for question in request.questions]
        files["watches.txt"] = "\n".join(asked).encode()
        if reply:
            files["reply.json"] = json.dumps(asdict(reply), indent=2, ensure_ascii=False).encode()
        images = [_shown(request, it, evidence) or frames.get(it.digest) for it in request.shots]
        for number, image in enumerate(images, 1):
            if image:
                files[f"image-{number}.{'png' if image.startswith(_PNG) else 'jpg'}"] = image
        target = folder / f"{request.role}-{request.number}"
        try:
            target.mkdir(parents=True, exist_ok=True)
            for name, data in files.items():
                if data:
                    (target / name).write_bytes(data)
        except OSError as error:
            raise BadInput(f"{target}: cannot be written: {error.strerror}") from None
        lacking = "" if all(images) else ", but for the images that the bag no longer holds"
        yield f"Saved {request.role}'s call of {request.t:.2f} s in {target}{lacking}."


def _shown(request: ModelRequest, shot: Shot, evidence: Evidence) -> bytes | None:
    """If the model got a crop or a smaller copy of the frame."""
    wanted = request.t, shot.source, shot.digest, shot.region
    shown = evidence.of("shown", request.role)
    return next(
        (it.image for it in shown if (it.t, it.source, it.digest, it.region) == wanted), None
    )


def _frames(digests: set[str], t: float, bag: Bag) -> dict[str, bytes]:
    """A goal's pictures come with its signal lines."""
    found: dict[str, bytes] = {}
    for entry in bag.entries({"frames", "signals"}):
        if len(found) == len(digests) or entry.payload.t > t + AFTER_S:
            break
        if (digest := digest_of(entry.payload.image)) in digests:
            found[digest] = entry.payload.image
    return found
