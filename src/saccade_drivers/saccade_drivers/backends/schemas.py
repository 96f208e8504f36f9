"""The JSON that each task asks of a model: its schema going out, its validation coming back."""

from collections import Counter
from typing import Any, Literal

from pydantic import Field, ValidationError

from saccade_core.attention.events import (
    Answer,
    Judgement,
    ModelRequest,
    Sighting,
    Step,
    Task,
    Verdict,
)
from saccade_drivers.backends.reflection import WORD_CHARACTERS, ReflectReply
from saccade_drivers.backends.replies import (
    CLX_CHARACTERS,
    PROSE_CHARACTERS,
    BadReply,
    Prose,
    Strict,
)
from saccade_drivers.backends.unwrapping import unwrapped

Schema = dict[str, Any]


class WatchReply(Strict):
    number: float  # Gemini Live has one type of number, so 1 may come as 1.0
    met: bool


class GlanceReply(Strict):
    summary: Prose
    salience: float = Field(ge=0, le=1)
    escalate: bool
    watches: list[WatchReply]
    next_look_s: float = Field(ge=0)

    def answer(self, request: ModelRequest) -> Answer:
        asked = range(1, len(request.questions) + 1)
        if asked and Counter(watch.number for watch in self.watches) != Counter(asked):
            raise BadReply("it does not answer each watch exactly once")
        met = {watch.number: watch.met for watch in self.watches}
        verdicts = tuple(
            Verdict(question.watch, met[number], float(met[number]))
            for number, question in enumerate(request.questions, 1)
        )
        sighting = Sighting(self.summary, self.salience, self.escalate, verdicts, self.next_look_s)
        return Answer(sighting=sighting)


class JudgeReply(Strict):
    speak: bool
    text: Prose
    reason: Prose
    preference: Prose = ""

    def answer(self, request: ModelRequest) -> Answer:
        if self.speak and not self.text:
            raise BadReply("it chooses to speak, but gives no text")
        return Answer(judgement=Judgement(self.speak, self.text, self.reason, self.preference))


class GoalReply(Strict):
    # Never shortened as prose is: half a script would do something else.
    clx: str = Field(max_length=CLX_CHARACTERS, pattern=r"^[^\x00]*$")
    status: Literal["working", "done", "stuck"]
    reason: Prose

    def answer(self, request: ModelRequest) -> Answer:
        return Answer(step=Step(self.clx, self.status, self.reason))


REPLIES: dict[Task, type[GlanceReply | JudgeReply | GoalReply | ReflectReply]] = {
    Task.GLANCE: GlanceReply,
    Task.JUDGE: JudgeReply,
    Task.GOAL: GoalReply,
    Task.REFLECT: ReflectReply,
}


def parse(request: ModelRequest, text: str) -> Answer:
    """The answer in a reply's JSON. Raises `BadReply`."""
    try:
        return REPLIES[request.task].model_validate_json(unwrapped(text)).answer(request)
    except ValidationError as error:
        first = error.errors()[0]
        if not first["loc"]:
            raise BadReply("it is not a JSON object") from None
        field = ".".join(part for part in first["loc"] if isinstance(part, str))
        raise BadReply(f"{field}: {first['msg'][0].lower()}{first['msg'][1:]}") from None


def schema_of(request: ModelRequest) -> Schema:
    """What every provider can enforce: closed objects, all fields required, enums, no bounds."""
    declared = _DECLARED[request.task]
    schema = _safe(declared, declared.get("$defs", {}), ("type", "enum"))
    if request.task is Task.GLANCE:
        schema["properties"]["watches"]["items"] = _watch([*range(1, len(request.questions) + 1)])
    return schema


def grammar_schema_of(request: ModelRequest) -> Schema:
    """For Ollama, whose grammar can also hold a small model to counts, lengths and ranges."""
    schema = schema_of(request)
    if request.task is Task.REFLECT:
        declared = _DECLARED[request.task]
        schema = _safe(declared, declared["$defs"], ("type", "enum", "maxItems"))
        _shorten(schema)
    fields = schema["properties"]
    for name in fields.keys() & {"summary", "text", "reason", "preference"}:
        fields[name]["maxLength"] = PROSE_CHARACTERS
    if request.task is Task.GLANCE:
        # A grammar bounds only whole numbers, so the steps of the scale are listed.
        fields["salience"]["enum"] = [step / 20 for step in range(21)]
        fields["next_look_s"] = {"type": "integer", "minimum": 0, "maximum": 3600}
        count = len(request.questions)
        each = [_watch([number]) for number in range(1, count + 1)]
        listed = {"prefixItems": each} if each else {"items": _watch([])}
        fields["watches"] = {"type": "array", "minItems": count, "maxItems": count, **listed}
    return schema


def _safe(declared: Schema, named: dict[str, Schema], keys: tuple[str, ...]) -> Schema:
    """With its references written out, and no keywords but `keys`."""
    declared = named.get(declared.get("$ref", "").rpartition("/")[2], declared)
    if "properties" in declared:
        return _closed({k: _safe(it, named, keys) for k, it in declared["properties"].items()})
    items = {"items": _safe(declared["items"], named, keys)} if "items" in declared else {}
    return {key: declared[key] for key in keys if key in declared} | items


def _shorten(schema: Schema) -> None:
    if schema["type"] == "string" and "enum" not in schema:
        schema["maxLength"] = WORD_CHARACTERS
    for inner in (*schema.get("properties", {}).values(), *filter(None, [schema.get("items")])):
        _shorten(inner)


def _watch(numbers: list[int]) -> Schema:
    number = {"type": "integer", "enum": numbers} if numbers else {"type": "integer"}
    return _closed({"number": number, "met": {"type": "boolean"}})


def _closed(fields: dict[str, Schema]) -> Schema:
    return {
        "type": "object",
        "properties": fields,
        "required": list(fields),
        "additionalProperties": False,
    }


_DECLARED = {task: reply.model_json_schema() for task, reply in REPLIES.items()}
