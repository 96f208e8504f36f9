"""Fills in the prompt files. What comes from the world or a model is quoted, so it stays data."""

import re
from collections.abc import Iterable
from dataclasses import replace

from saccade_core.attention.events import (
    Attention,
    ModelRequest,
    Moment,
    Note,
    Question,
    Shot,
    Task,
)
from saccade_core.attention.plan import duration_text
from saccade_core.senses.events import Signal, quoted

PLACEHOLDER = re.compile(r"\{\{ *(\w+) *\}\}")
NONE = "(none)"

# NAME.md is a request's `system`, and NAME_request.md its `prompt`.
FILE_OF = {Task.GLANCE: "glance", Task.JUDGE: "focus", Task.GOAL: "goal", Task.REFLECT: "reflect"}
_COMMON = ("t", "preferences", "images", "sound", "signals")
PLACEHOLDERS = {
    Task.GLANCE: (*_COMMON, "watches", "history", "tripwires", "min_look_s", "max_look_s"),
    Task.JUDGE: (*_COMMON, "memory", "watch", "glanced_t", "summary", "utterances"),
    Task.GOAL: (*_COMMON, "memory", "goal", "sensors", "ros_outputs", "steps", "steps_left"),
    Task.REFLECT: (
        *(*_COMMON, "memory", "cause", "sensors", "watches"),
        *("rules", "gauges", "log", "feedback", "strategy"),
    ),
}
_MOMENTS = {Moment.BEFORE: ", before the glance", Moment.GLANCED: "", Moment.AFTER: ", after it"}


def worded(
    request: ModelRequest, settings: Attention, lines: Iterable[Signal], **values: str
) -> ModelRequest:
    """The request with its `system` and `prompt`. Braces within a value are left as they are."""
    values |= {
        "t": f"{request.t:.1f}",
        "preferences": settings.preferences,
        "images": listed(_image(number, shot) for number, shot in enumerate(request.shots, 1)),
        "sound": "The newest sound clip is attached." if request.sounds else "",
        "signals": listed(line.text for line in lines),
    }
    templates = {note.name: note.text for note in settings.prompts}

    def filled(name: str) -> str:
        text = templates.get(name, "")
        return PLACEHOLDER.sub(lambda found: values.get(found[1], found[0]) or NONE, text).strip()

    name = FILE_OF[request.task]
    return replace(request, system=filled(name), prompt=filled(f"{name}_request"))


def listed(lines: Iterable[str]) -> str:
    return "\n".join(lines)


def memory(settings: Attention, recalled: tuple[Note, ...] = ()) -> str:
    notes = recalled or settings.memory
    return "\n\n".join(f"From {note.name}.md:\n{note.text}" for note in notes)


def watches(request: ModelRequest) -> str:
    numbered = enumerate(request.questions, 1)
    return listed(f"{number}. {_watch(question, request)}" for number, question in numbered)


def watch(question: Question) -> str:
    """The user's own words, and what of them is not the model's to judge."""
    words, plan = quoted(question.text or question.watch), question.plan
    if plan.stated:
        words += f" (it means {quoted(plan.condition)})"
    if plan.lasting_s:
        length = duration_text(plan.lasting_s)
        words += f" (its {length} are timed for you: judge only whether it holds at this moment)"
    return words


def _watch(question: Question, request: ModelRequest) -> str:
    words = watch(question)
    if question.shots and len(question.shots) < len(request.shots):
        words += f" (judge it on image {', '.join(str(at + 1) for at in question.shots)} only)"
    elif question.sensor:
        words += f" (judge it on the sensor {question.sensor} only)"
    return words


def _image(number: int, shot: Shot) -> str:
    part = f", its region {' '.join(map(str, shot.region))}" if shot.region else ""
    part += ", with all but one part of it greyed out" * bool(shot.polygon)
    return f"{number}. {shot.source}{part}, at t={shot.t:.1f}{_MOMENTS[shot.moment]}"
